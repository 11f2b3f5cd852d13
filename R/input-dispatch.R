# Selects the reader for each supported type of input.

# The first entry whose `accepts()` returns TRUE opens the data. `assay` is passed only to entries
# with `hasAssays`, and `rowFilter` only to entries with `supportsRowFilter`.
readerTypes <- list(
  matrix = list(
    accepts = function(x) isNumericMatrix(x),
    open = function(x, arg) newAssayReader(list(x))
  ),
  methylKit = list(
    accepts = function(x) isMethylKit(x),
    open = function(x, arg) newMethylationReader(convertMethylKit(x, arg))
  ),
  # The `methrix` class adds no slots to SummarizedExperiment, so methrix need not be installed.
  methrix = list(
    accepts = function(x) isS4(x) && identical(getClassPackage(x), "methrix"),
    open = function(x, arg, assay) {
      attr(x, "class") <- structure("SummarizedExperiment", package = "SummarizedExperiment")
      openReader(x, arg, assay)
    },
    hasAssays = TRUE
  ),
  oldRawArrays = list(
    accepts = function(x) isLegacyRgChannelSet(x),
    open = function(x, arg) {
      stopWith(
        "argument",
        sprintf("`%s` is an RGChannelSet in the obsolete format of minfi before 2016.", arg),
        i = "Update it with `BiocGenerics::updateObject()` while minfi is loaded."
      )
    }
  ),
  rawArrays = list(
    accepts = function(x) areRawArrays(x),
    open = function(x, arg) newArraysReader(planPreprocessing(list(openArrays(x, arg)))[[1]])
  ),
  experiment = list(
    accepts = function(x) isExperiment(x),
    open = function(x, arg, assay) newContainerReader(getExperimentComponents(x), arg, assay),
    hasAssays = TRUE
  ),
  expressionSet = list(
    accepts = function(x) isS4Class(x, "eSet"),
    open = function(x, arg, assay) newContainerReader(getExpressionSetComponents(x), arg, assay),
    hasAssays = TRUE
  ),
  otherMatrix = list(
    accepts = function(x) isS4Class(x, c("DelayedArray", "Matrix")),
    open = function(x, arg) newAssayReader(list(coerceAssay(x, arg)))
  ),
  table = list(
    accepts = function(x) isS3Class(x, "data.frame") || isS4Class(x, "DataFrame"),
    open = function(x, arg) {
      newMethylationReader(readMethylationFrame(asBaseDataFrame(x), sprintf("`%s`", arg)))
    }
  ),
  ranges = list(
    accepts = function(x) isS4Class(x, "GenomicRanges"),
    open = function(x, arg) newMethylationReader(convertGenomicRanges(x, arg))
  ),
  methylation = list(
    accepts = function(x) isS3Class(x, "Methylation"),
    open = function(x, arg) {
      newMethylationReader(checkResult(x, "Methylation", "`readMethylation()`", arg))
    }
  ),
  vector = list(
    accepts = function(x) !isS4(x) && is.numeric(x) && length(dim(x)) < 2,
    open = function(x, arg) {
      newAssayReader(list(matrix(as.double(x), dimnames = list(names(x), NULL))))
    }
  ),
  hdf5Directory = list(
    accepts = function(x) arePaths(x) && length(listHdf5MetadataFiles(x)) > 0,
    open = function(x, arg, assay) newContainerReader(readHdf5Components(x), arg, assay),
    hasAssays = TRUE
  ),
  savedObject = list(
    accepts = function(x) arePaths(x) && isSavedObject(x),
    open = function(x, arg, assay) openReader(readSavedObject(x), arg, assay),
    hasAssays = TRUE
  ),
  files = list(
    accepts = function(x) arePaths(x),
    open = function(x, arg, rowFilter) newMethylationReader(readMethylationFiles(x, rowFilter)),
    supportsRowFilter = TRUE
  )
)

openReader <- function(x, arg, assay = NULL, rowFilter = NULL) {
  readerType <- detectReaderType(x, arg)
  if (isTRUE(readerType$hasAssays)) {
    return(readerType$open(x, arg, assay))
  }
  if (!is.null(assay)) {
    stopWith("argument", sprintf("`assay` must be NULL, because `%s` has no assays.", arg))
  }
  if (isTRUE(readerType$supportsRowFilter)) {
    readerType$open(x, arg, rowFilter)
  } else {
    readerType$open(x, arg)
  }
}

detectReaderType <- function(x, arg) {
  for (readerType in readerTypes) {
    if (readerType$accepts(x)) {
      return(readerType)
    }
  }
  stopUnsupportedInput(x, arg)
}

isNumericMatrix <- function(x) {
  !isS4(x) && is.matrix(x) && (is.numeric(x) || all(is.na(x)))
}

asDoubles <- function(values) {
  if (!is.double(values)) {
    storage.mode(values) <- "double"
  }
  values
}

arePaths <- function(x) {
  !isS4(x) && is.character(x) && is.null(dim(x)) && length(x) > 0
}

stopUnsupportedInput <- function(x, arg) {
  stopInvalidArgument(
    arg,
    "a numeric matrix, data frame, minfi object, SummarizedExperiment or path",
    x,
    i = "See `?methprism-inputs`."
  )
}
