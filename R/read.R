#' Read methylation data from files
#'
#' Reads the files in which methylation data are shared, from both arrays and sequencing, such as a
#' table from GEO or the output of Bismark. The format is recognised from the file's content. If a
#' file fits no known format, you get an error, and can then say what it holds with `format` or
#' `columns`. For raw IDAT files, use [readIdats()] instead.
#'
#' You need not read a file before you use it, because its path works wherever a matrix does.
#' Passing the path is also much faster. [deconvolve()] and its relatives then read only the rows of
#' the library's CpGs, so a file of any size needs little memory.
#'
#' @section Tables from arrays:
#' These hold beta values (the fraction of the DNA that is methylated at each CpG), or the signals
#' from which beta values are worked out.
#'
#' | `format` | The file |
#' |---|---|
#' | `"table"` | Any table with a header; see below |
#' | `"seriesMatrix"` | A GEO series matrix. Its sample characteristics become phenotypes |
#' | `"genomeStudio"` | A GenomeStudio report. The `AVG_Beta` columns are read |
#' | `"gdc"` | The GDC's `level3betas.txt`: probe IDs and betas, with no header |
#' | `"gdcAnnotated"` | The GDC's older files, with `Composite Element REF` and `Beta_value` |
#' | `"tcga"` | TCGA's and Firehose's tables with two header rows |
#' | `"methylprep"` | A `*_processed.csv`. Its `beta_value` is read, whatever the p-value |
#' | `"sigdf"` | sesame's `SigDF` table. Betas are as from `getBetas()`, so `NA` where masked |
#'
#' A general table may have its samples in columns or in rows. Its CpGs may be named by probe IDs,
#' by columns such as `chr` and `pos`, or by `chr`, `start` and `end`. Each sample may be one column
#' of beta values, a pair of columns of methylated and unmethylated signals, or a pair of columns of
#' read counts, such as `liver_meth` and `liver_depth`. Columns of row numbers, detection p-values
#' and annotation are left out, and a message lists them.
#'
#' A *long* table has a row for each sample and CpG, with one column of values or one pair of them.
#' It gives a sample for each name in its column `sample`. That column may have another name if
#' it is the only one that tells the rows of a CpG apart.
#'
#' Some programs number a chromosome's first base 1, and others 0. A column `pos`, or a `start` with
#' no `end`, is taken to count from 1. A `start` that is smaller than its `end` is taken to count
#' from 0, as in a BED file, unless there is also a column `width`, as in Bioconductor's tables.
#'
#' @section Files from sequencing:
#' Many of these formats give the same information twice, for example as a percentage and as counts
#' of reads. The last column says what is compared, to make sure that the file is being read
#' correctly. *Coverage* is the number of reads at a site.
#'
#' | `format` | The file | What must agree |
#' |---|---|---|
#' | `"bismark"` | Bismark's coverage, MethylDackel's bedGraph | Percentage and counts |
#' | `"bismarkZeroBased"` | The same, if you know that it counts from 0 | The same |
#' | `"cytosineReport"` | The cytosine report of either | |
#' | `"bedGraph"` | Four columns, with percentages or fractions | |
#' | `"modkit"` | bedMethyl with 18 columns | Percentage, counts and coverage |
#' | `"modbam2bed"` | bedMethyl, extended or not | Percentage and counts |
#' | `"bedMethyl"` | ENCODE's and gemBS's bedMethyl | |
#' | `"pbCpgTools"` | pb-CpG-tools, in either mode | Score, counts and coverage |
#' | `"biscuit"` | biscuit's BED, and modkit's bedGraph | |
#' | `"wgbstools"` | The output of `beta2bed` and `view` | |
#' | `"methylKit"` | methylKit's text | The two percentages |
#' | `"rastair"` | rastair's BED of CpG sites | `beta_est` and counts, in most rows |
#' | `"nanopolish"` | nanopolish's frequencies | Frequency, counts and group size |
#' | `"allc"` | methylpy's and ALLCools' allc, unless from NOMe-seq | |
#' | `"cgmap"` | BS-Seeker2's CGmap | Fraction and counts |
#' | `"dnmtools"` | The output of `dnmtools counts` | Fraction and coverage give an integer count |
#' | `"counts"` | Column names such as `chr`, `pos`, `methylated`, `coverage` | Any that repeat |
#'
#' A CpG has a cytosine on each strand, one base apart. If the file gives the strand, or has already
#' merged the strands, each site is placed at the C of the forward strand, counted from 1. Otherwise
#' both cytosines are kept, and are merged when they are used.
#'
#' In modkit's files, the calls of methylation (5mC) and hydroxymethylation (5hmC) are added
#' together, since arrays do not tell them apart. Rows about other modifications, or about cytosines
#' outside CpGs, are left out with a message.
#'
#' rastair corrects `beta_est` for the genotype, so it is used where it differs from the counts. A
#' site with no `beta_est` has no coverage. dnmtools' sites flagged as mutated (`CpGx`) are kept.
#'
#' nanopolish calls nearby CpGs as one group. Each CpG in a group gets the group's reads, at the
#' position that `group_sequence` gives. These files are always read in full, even with `cpgs`.
#'
#' A Bismark file whose `start` and `end` are one apart is ambiguous, because Bismark writes that
#' both with `--zero_based` and with `--merge_CpG`. Such a file is taken to count from 0 if it has
#' rows for neighbouring bases, or if its name or a `track` line says so. Failing that, the
#' positions of the library that you use it with decide. With no library, it is taken to be merged,
#' and a message says so.
#'
#' @section How a file may be saved:
#' A file may be plain text, text that is compressed with gzip, bzip2 or xz, or an Excel workbook,
#' of which the first sheet is read.
#' Text must be encoded as UTF-8. Fields may be separated by tabs, commas, semicolons or spaces, and
#' numbers may have decimal commas. Titles above the table and empty rows do no harm. `NA`, `NaN`,
#' `null` and empty cells are read as missing values.
#'
#' You get an error that gives the location if there is text where a number should be, if a row
#' has too few or too many fields, if there is a second header, or if the file is truncated. A line
#' may be up to 64 MB long. Unpack a zip archive first.
#'
#' @param path The path of a file, or the paths of several files to be joined into one cohort. If a
#'   file holds one sample, the sample is named after the file. To choose the names yourself, name
#'   the paths, as in `c(liver = "a.cov", lung = "b.cov")`.
#' @param cpgs The IDs of the CpGs to keep or, for sequencing, their names, such as `"chr1:10469"`.
#'   By default, all are kept.
#' @param genome The genome build of the file's positions, such as `"hg38"`. If you give it, using
#'   the data with a library on another build is an error.
#' @param format The file's format, from the tables below. By default, it is recognised from the
#'   content.
#' @param columns What the columns hold, for a layout that is not recognised. Refer to them by
#'   number or by name, as in `c(chr = 1, pos = 2, methylated = 3, unmethylated = 4)`.
#'   * To say which CpG a row is, give either `id`, or `chr` with `pos` (counted from 1) or `start`
#'     (counted from 0). You may add `end` and `strand`.
#'   * To say where the values are, give either `betas`, or enough of `methylated`, `unmethylated`,
#'     `coverage`, `percent` and `fraction` to work them out. For several columns of beta values,
#'     use a list, as in `list(id = 1, betas = 2:5)`.
#' @return A [Methylation] object, which you can pass to any function that takes methylation data.
#' @seealso [methprism-inputs], [readLibrary()], [sumRegions()]
#' @examples
#' # A table of two real profiles of whole blood.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' head(readMethylation(path))
#'
#' # There is no need to read it first.
#' deconvolve(path, "blood")
#'
#' # Nothing in this file says what its numbers count, so we do.
#' counts <- tempfile(fileext = ".txt")
#' writeLines(c("chr1 10469 7 1", "chr1 10471 2 6"), counts)
#' readMethylation(counts, columns = c(chr = 1, pos = 2, methylated = 3, unmethylated = 4))
#' @export
readMethylation <- function(path, cpgs = NULL, genome = NULL, format = NULL, columns = NULL) {
  checkRequired(path)
  rowFilter <- if (!is.null(cpgs)) newRowFilter(checkIds(cpgs))
  data <- setGenomeBuild(readMethylationFiles(path, rowFilter, format, columns), genome, path)
  arg <- basename(path[1])
  if (nrow(data) == 0) {
    stopWith("file", sprintf("%s contains no CpG methylation rows.", formatNames(path)))
  }
  if (!is.null(data$betas)) {
    data$betas <- openInput(data$betas, arg)$reader$betas
  }
  if (!is.null(cpgs)) {
    data <- data[flagRequestedCpgs(rownames(data), cpgs, arg), ]
  }
  if (!is.null(data$betas)) {
    checkBlock(loadBlock(openInput(data$betas, arg, allowTranspose = FALSE)))
  }
  data
}

# With `rowFilter`, rows that do not pass the filter may be absent from the result.
readMethylationFiles <- function(path, rowFilter = NULL, format = NULL, columns = NULL) {
  checkTablePaths(path)
  format <- if (!is.null(format)) checkChoice(format, names(unwrapCoreResult(core_list_formats())))
  columns <- if (!is.null(columns)) checkColumnRoles(columns)
  # The core keeps every file of a batch in memory, in addition to the results.
  batches <- splitIntoChunks(path, if (is.null(rowFilter)) getThreadCount() else length(path))
  readBatch <- function(paths) {
    readSources(lapply(paths, openFileSource), formatNames(path, 1), rowFilter, format, columns)
  }
  datasets <- withUniqueMessages(do.call(c, lapply(batches, readBatch)))
  datasets <- Map(renameSingleSample, unname(datasets), names(path) %||% "")
  joinDatasets(datasets, vapply(path, formatNames, ""))
}

readMethylationFrame <- function(frame, label) {
  readSources(list(openFrameSource(frame, label)), label)[[1]]
}

renameSingleSample <- function(data, name) {
  if (isTRUE(nzchar(name, keepNA = TRUE)) && ncol(data) == 1) renameSamples(data, name) else data
}

checkColumnRoles <- function(columns) {
  if (!rlang::is_named(columns) || anyDuplicated(names(columns))) {
    stopInvalidArgument("columns", "a vector or list with unique column roles as names", columns)
  }
  roles <- c("id", "chr", "pos", "start", "end", "strand", "width", "genome")
  roles <- c(roles, "methylated", "unmethylated", "coverage", "percent", "fraction")
  columns <- as.list(columns)
  isValid <- vapply(columns, \(x) (is.character(x) && !anyNA(x)) || areCounts(x, 1), TRUE)
  isKnown <- names(columns) == "betas" | (names(columns) %in% roles & lengths(columns) == 1)
  if (!all(isValid, isKnown, lengths(columns) > 0)) {
    stopWith(
      "argument",
      sprintf("The names in `columns` must be \"betas\" or among %s.", formatNames(roles, 20)),
      i = "Each element must be one column index or name. Only \"betas\" may have several."
    )
  }
  columns
}

checkTablePaths <- function(path) {
  if (rlang::is_string(path) && isSavedObject(path)) {
    stopWith(
      "file",
      sprintf("%s is a saved R object, not a table.", formatNames(path)),
      i = "Pass the path directly as the data argument of a function such as `deconvolve()`."
    )
  }
  if (areIdatPaths(path)) {
    stopWith(
      "file",
      sprintf("%s is a directory or an IDAT file, not a table.", formatNames(path)),
      i = "For raw arrays, use `readIdats()`. For a directory of tables, pass the file paths."
    )
  }
  checkPaths(path)
}
