# Coerces a `reference` argument (object, matrix, name or path) to a library or a hierarchy.

# Coerces `reference` to a library or a hierarchy. For a matrix, `...` is passed to `openInput()`.
asReference <- function(reference, arg = "reference", ...) {
  if (isS3Class(reference, "CellLibrary")) {
    return(checkLibrary(reference, arg))
  }
  if (isHierarchy(reference)) {
    checkResult(reference, "CellHierarchy", "`cellHierarchy()`", arg)
    checkLevel <- function(level) {
      if (isHierarchy(level)) asReference(level, arg) else checkLibrary(level, arg)
    }
    reference$library <- checkLevel(reference$library)
    reference$splits <- lapply(reference$splits, checkLevel)
    reference$formatVersion <- formatVersion
    return(reference)
  }
  if (!rlang::is_string(reference)) {
    return(buildLibraryFromMeans(reference, arg, ...))
  }
  if (reference %in% names(catalogue)) {
    return(bundledLibrary(reference))
  }
  if (!file.exists(reference)) {
    stopInvalidArgument(
      arg,
      "a library, the path of one, or a name in `listLibraries()`",
      reference
    )
  }
  if (isSavedObject(reference)) {
    asReference(readSavedObject(reference), arg)
  } else {
    readReference(reference)
  }
}

asLibrary <- function(reference, arg = "reference", ...) {
  reference <- asReference(reference, arg, ...)
  if (isHierarchy(reference)) flattenHierarchy(reference, arg) else reference
}

buildLibraryFromMeans <- function(means, arg, ..., method = "a matrix", parameters = list()) {
  input <- indexAllCpgs(openInput(means, arg, ...))
  checkLimit(input$samples$count, "cell types")
  types <- checkTypeNames(input$samples$names %||% paste0("C", input$columns), arg)
  means <- readBetaMatrix(input)
  if (is.null(colnames(means))) {
    colnames(means) <- types
  }
  positions <- if (!is.null(rownames(means))) {
    subsetPositions(input$reader$positions(), getFirstRows(input$cpgs))
  }
  dropIncompleteCpgs(newLibrary(means, method, parameters, positions = positions), arg)
}
