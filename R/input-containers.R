# Readers for Bioconductor containers. Each container is first converted to a common list of
# components: `assays`, row `ids`, `samples`, and getters for `phenotypes` and `positions`.

newContainerComponents <- function(
  assays,
  ids,
  samples,
  phenotypes,
  positions = returnNull,
  isTrusted = FALSE
) {
  list(
    assays = assays,
    ids = ids,
    samples = samples,
    phenotypes = phenotypes,
    positions = positions,
    isTrusted = isTrusted
  )
}

getClassPackage <- function(x) {
  attr(class(x), "package")
}

isS4Class <- function(x, classes) {
  if (!isS4(x) || isUnloadedMinfiObject(x) || is.null(getClassPackage(x))) {
    return(FALSE)
  }
  if (getClassPackage(x) != ".GlobalEnv" && !isNamespaceLoaded(getClassPackage(x))) {
    requirePackage(
      getClassPackage(x),
      sprintf("to read an object of class <%s>", class(x)),
      advice = sprintf(
        "If the package is on CRAN or Bioconductor, install it with %s.",
        formatInstallCall(getClassPackage(x))
      )
    )
  }
  inherits(x, classes)
}

isExperiment <- function(x) {
  isUnloadedMinfiObject(x) || isS4Class(x, "SummarizedExperiment")
}

newContainerReader <- function(components, arg, assay) {
  selected <- chooseAssays(components$assays, assay, arg, components$isTrusted)
  ids <- components$ids %||% rownames(selected$assays[[1]])
  # Counts are sequencing reads if the rows have positions and no probe IDs.
  isSequencing <- selected$encoding %in%
    c("signals", "betasWithCoverage") &&
    !hasProbeIds(ids) &&
    !is.null(components$positions())
  newAssayReader(
    selected$assays,
    selected$encoding,
    ids,
    components$samples,
    components$phenotypes,
    components$positions,
    hasReads = isSequencing || selected$encoding == "reads"
  )
}

getExperimentComponents <- function(x) {
  if (isUnloadedMinfiObject(x)) {
    return(getMinfiSlotComponents(x))
  }
  ranges <- SummarizedExperiment::rowRanges(x)
  ids <- names(if (is.null(ranges)) x else ranges)
  columnData <- SummarizedExperiment::colData(x)
  isMinfi <- identical(getClassPackage(x), "minfi")
  newContainerComponents(
    as.list(SummarizedExperiment::assays(x, withDimnames = FALSE)),
    ids,
    rownames(columnData),
    phenotypes = makeLazy(asBaseDataFrame(columnData)),
    positions = makeLazy(
      getRangePositions(ranges, ids) %||%
        getRowDataPositions(x, ids) %||%
        if (isMinfi) findMinfiPositions(minfi::annotation(x), ids)
    ),
    isTrusted = isMinfi
  )
}

# methrix stores positions in `rowData()`, and the genome build in `metadata()`.
getRowDataPositions <- function(x, ids) {
  genome <- S4Vectors::metadata(x)[["genome"]]
  table <- asBaseDataFrame(SummarizedExperiment::rowData(x, use.names = FALSE))
  getColumnPositions(structure(table, genome = if (rlang::is_string(genome)) genome), ids)
}

getExpressionSetComponents <- function(x) {
  newContainerComponents(
    as.list(as.environment(Biobase::assayData(x)), sorted = TRUE),
    Biobase::featureNames(x),
    Biobase::sampleNames(x),
    phenotypes = function() Biobase::pData(x)
  )
}

# Converts the atomic columns of a `DataFrame` to a base data frame.
asBaseDataFrame <- function(frame) {
  if (!isS4(frame)) {
    return(frame)
  }
  # Load the namespace first, or R attaches S4Vectors, with startup messages, to resolve the class
  # of a deserialised `DataFrame`.
  requirePackage("S4Vectors", "to read a DataFrame")
  columns <- lapply(as.list(frame), function(x) {
    if (isS4Class(x, "Rle")) S4Vectors::decode(x) else x
  })
  buildAtomicFrame(columns, nrow(frame), rownames(frame))
}

buildAtomicFrame <- function(columns, rowCount, rowNames) {
  frame <- list2DF(Filter(function(x) is.atomic(x) && is.null(dim(x)), columns), rowCount)
  if (!anyDuplicated(rowNames)) {
    rownames(frame) <- rowNames
  }
  frame
}
