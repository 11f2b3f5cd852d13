# Converts objects that store sequencing data as a table with one row per site.

# methylKit objects are data frames, or lists of data frames, so reading them does not require
# methylKit.
isMethylKit <- function(x) {
  isS4(x) && class(x)[1] %in% c("methylRaw", "methylBase", "methylRawList")
}

convertMethylKit <- function(x, arg) {
  objects <- if (identical(class(x)[1], "methylRawList")) x@.Data else list(x)
  label <- sprintf("`%s`", arg)
  datasets <- lapply(objects, function(object) {
    columns <- stats::setNames(object@.Data, attr(object, "names"))
    # The parser treats `start` as 1-based if a `width` column is present.
    columns$width <- columns$end - columns$start + 1
    isUsed <- grepl("^(chr|start|end|strand|width|num[CT]s[0-9]*)$", names(columns))
    reads <- setGenomeBuild(
      readMethylationFrame(list2DF(columns[isUsed]), label),
      getAssembly(object),
      arg
    )
    renameSamples(reads, attr(object, "sample.ids") %||% attr(object, "sample.id"))
  })
  joinDatasets(unname(datasets), rep(label, length(datasets)))
}

getAssembly <- function(object) {
  Find(function(name) isTRUE(nzchar(trimws(name), keepNA = TRUE)), attr(object, "assembly"))
}

# Converts `ranges` whose metadata columns are either one beta column per sample or read counts.
convertGenomicRanges <- function(ranges, arg) {
  positions <- getRangePositions(ranges, names(ranges))
  values <- asBaseDataFrame(S4Vectors::mcols(ranges, use.names = FALSE))
  frame <- list2DF(c(if (!is.null(names(ranges))) list(id = names(ranges)), positions, values))
  data <- readMethylationFrame(frame, sprintf("`%s`", arg))
  setGenomeBuild(data, attr(positions, "genome"), arg)
}
