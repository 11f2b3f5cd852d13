#' Exchange libraries as files
#'
#' `writeLibrary()` saves a library as a table that other people and programs can open.
#' `readLibrary()` reads such a table, or a published atlas of cell types' methylation, so that you
#' can use it in [deconvolve()].
#'
#' The table has a column `cpg` of IDs, and a column of mean beta values for each cell type. If the
#' positions are known, it also has `chr`, `pos` and `genome`, and for regions `end`. The libraries
#' of a [cellHierarchy()] are written one below another, with a column `splits` that names the type
#' which each one splits.
#'
#' A table does not hold the library's individual sorted samples, which improve the estimates and
#' their intervals. To keep everything, write an `.rds` file instead. The libraries `"blood"` and
#' `"blood12"`, which combine several tables, can be written only to such a file.
#'
#' A file is written completely or not at all, so if the disk fills up, an earlier file of that name
#' is unharmed. A name that a spreadsheet would run as a formula, such as `-x`, is written with an
#' apostrophe before it, which `readLibrary()` removes.
#'
#' An atlas of regions needs the columns `chr`, `start` and `end`, and for each cell type either
#' beta values or a pair of read counts; see [sumRegions()]. Atlases made for the tool UXM are
#' refused, because they hold the fraction of entire reads that are unmethylated, which is not a
#' beta value.
#'
#' @param library The library to save: a [CellLibrary], a matrix with CpGs in rows and cell types in
#'   columns, a name in [listLibraries()], or a [cellHierarchy()].
#' @param path The path of the file. When writing, its extension sets the format: `.csv` is
#'   separated by commas, `.tsv` and `.txt` by tabs, `.xlsx` is an Excel workbook, and `.rds` is an
#'   R object. Add `.gz` to compress a text file.
#' @param genome The genome build of the positions in the file, such as `"hg38"`. Give it if the
#'   file does not say.
#' @return `readLibrary()` gives a [CellLibrary] or a hierarchy. `writeLibrary()` gives `path`,
#'   invisibly.
#' @examples
#' path <- writeLibrary("bloodEPIC", tempfile(fileext = ".csv"))
#' readLibrary(path)
#' @export
writeLibrary <- function(library, path) {
  checkRequired(library, path)
  library <- asReference(library, "library")
  if (!rlang::is_string(path) || !nzchar(path)) {
    stopInvalidArgument("path", "the path of a file", path)
  }
  if (
    matchesPattern(path, "\\.(xls|ods|rda|rdata|bed|json|h5|parquet|zip|bz2|xz|(rds|xlsx)\\.gz)$")
  ) {
    stopWith(
      "file",
      sprintf("`path` %s has an unsupported file extension.", formatNames(path)),
      i = "Use the extension .csv, .tsv, .xlsx or .rds."
    )
  }
  hasTables <- vapply(listHierarchyLevels(library), function(level) length(level$tables) > 0, TRUE)
  if (any(hasTables) && !isSavedObject(path)) {
    stopWith(
      "file",
      sprintf(
        "`library` combines several tables, but the format of `path` %s stores only one.",
        formatNames(path)
      ),
      i = "Write an .rds file, or write one of its tables, such as \"blood12EPIC\"."
    )
  }
  writeAtomically(path, function(tempPath) {
    if (isSavedObject(tempPath)) {
      saveRDS(library, tempPath)
      readRDS(tempPath)
    } else {
      writeTable(convertLibraryToTable(library), tempPath)
      verifyWrittenLibrary(library, tempPath, path)
    }
  })
}

# Matches a prefix that spreadsheets evaluate as a formula, after any escaping apostrophes.
formulaPrefixPattern <- "('*[-=+@\t\r])"

writeTable <- function(table, path) {
  if (isWorkbook(path)) {
    requirePackage("openxlsx", "to write a spreadsheet")
  }
  escapeFormula <- function(text) sub(paste0("^", formulaPrefixPattern), "'\\1", text)
  columns <- lapply(table, function(column) {
    if (is.numeric(column)) column else escapeFormula(column)
  })
  names(columns) <- escapeFormula(names(table))
  if (isWorkbook(path)) {
    return(openxlsx::write.xlsx(list2DF(columns), path))
  }
  # 17 significant digits round-trip every double.
  isDouble <- vapply(columns, is.double, TRUE)
  columns[isDouble] <- lapply(columns[isDouble], sprintf, fmt = "%.17g")
  quoteFields <- function(text) {
    ifelse(grepl("[,;\t\" ]", text), paste0("\"", gsub("\"", "\"\"", text), "\""), text)
  }
  columns[!isDouble] <- lapply(columns[!isDouble], quoteFields)
  names(columns) <- quoteFields(names(columns))
  delimiter <- if (matchesPattern(path, "\\.(tsv|txt|tab)(\\.gz)?$")) "\t" else ","
  data.table::fwrite(
    lapply(columns, function(x) enc2utf8(as.character(x))),
    path,
    sep = delimiter,
    na = "NA",
    quote = FALSE,
    compress = if (matchesPattern(path, "\\.gz$")) "gzip" else "none"
  )
}

convertLibraryToTable <- function(reference) {
  levels <- listHierarchyLevels(reference)
  if (anyDuplicated(names(levels))) {
    stopWith(
      "reference",
      sprintf(
        "`library` has duplicate splits named %s, which a table cannot represent.",
        formatNames(unique(names(levels)[duplicated(names(levels))]))
      ),
      i = "Write an .rds file instead."
    )
  }
  buildColumns <- function(library, split) {
    if (is.null(rownames(library))) {
      stopWith("match", "`library` has no CpG IDs to write.", i = "Write an .rds file.")
    }
    metadataColumns <- list(
      cpg = rownames(library),
      splits = if (length(levels) > 1) replace(split, !nzchar(split), NA),
      chr = as.character(library$positions$chr),
      pos = library$positions$pos,
      end = library$positions$end,
      genome = attr(library$positions, "genome")
    )
    c(Filter(length, metadataColumns), as.data.frame(library))
  }
  data.table::rbindlist(Map(buildColumns, levels, names(levels)), fill = TRUE)
}

# Verifies that `tempPath` parses to the means of `library`. A full disk can truncate a file without
# an error, and a cell type name can be parsed as a metadata column.
verifyWrittenLibrary <- function(library, tempPath, path) {
  extractMeans <- function(reference) {
    lapply(listHierarchyLevels(reference), function(level) {
      level$means[, order(colnames(level)), drop = FALSE]
    })
  }
  parsedMeans <- tryCatch(
    extractMeans(suppressPackageMessages(readReference(tempPath))),
    methprism_error = function(error) NULL
  )
  if (!isTRUE(all.equal(parsedMeans, extractMeans(library), tolerance = 1e-12))) {
    stopWith(
      "file",
      sprintf(
        "`path` %s was not written: the table does not read back equal to `library`.",
        formatNames(path)
      ),
      i = "The disk may be full, or a cell type or CpG name may be parsed incorrectly.",
      i = "An .rds file can store any name."
    )
  }
}

#' @rdname writeLibrary
#' @export
readLibrary <- function(path, genome = NULL) {
  checkRequired(path)
  if (!rlang::is_string(path)) {
    stopInvalidArgument("path", "the path of a file", path)
  }
  reference <- if (isSavedObject(path)) {
    asReference(readSavedObject(path), basename(path))
  } else {
    readReference(path, genome)
  }
  lapply(listHierarchyLevels(reference), checkDistinctTypes, basename(path))
  setReferenceGenome(reference, genome, path)
}

setReferenceGenome <- function(reference, genome, path) {
  if (!isHierarchy(reference)) {
    return(setGenomeBuild(reference, genome, path))
  }
  reference$library <- setGenomeBuild(reference$library, genome, path)
  reference$splits[] <- lapply(reference$splits, setReferenceGenome, genome, path)
  reference
}

readReference <- function(path, genome = NULL) {
  source <- openFileSource(path)
  unescapeFormula <- function(text) {
    if (!is.null(text)) sub(paste0("^'", formulaPrefixPattern), "\\1", text)
  }
  levels <- lapply(callCore(core_read_library, source), function(dataset) {
    means <- setGenomeBuild(convertDataset(dataset, source), genome, path)
    sampleNames <- colnames(means$betas %||% means$coverage)
    means <- renameSamples(
      means,
      unescapeFormula(sampleNames),
      unescapeFormula(rownames(means$betas))
    )
    fileName <- basename(path)
    buildLibraryFromMeans(means, fileName, method = "a file", parameters = list(file = fileName))
  })
  names(levels) <- unescapeFormula(names(levels))
  Reduce(function(tree, i) cellHierarchy(tree, levels[i]), seq_along(levels)[-1], levels[[1]])
}
