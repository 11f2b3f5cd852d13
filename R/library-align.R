# Aligns the CpGs of a library with the rows of an input.

# Returns a list of `input` at the CpGs of the library, the `fullLibrary`, the indices of its `rows`
# that `input` has, the `library` at those rows, and the `groups` by which to sum estimates (or
# NULL). `arg` names the library in messages. A multi-table library is reduced to its first table
# unless `estimator` can fit several.
alignReference <- function(input, library, arg, positions = NULL, estimator = NULL) {
  # Rows without IDs or positions can only be matched by the row order of `library$means`.
  if (is.null(library$tables) || is.null(input$reader$ids %||% input$reader$positions())) {
    library <- updateLibrary(library, tables = NULL, subtypes = NULL)
    return(alignLibrary(input, checkDistinctTypes(library, arg), arg, positions))
  }
  if (!is.null(estimator) && !isTRUE(estimator$entry$fitsSeveralTables)) {
    library <- updateLibrary(library, tables = library$tables[1])
  }
  alignLibrary(input, stackLibraryTables(library), arg, positions, library$subtypes)
}

# Like `alignReference()`, but does not require linearly independent cell types.
alignLibrary <- function(input, library, arg, positions = NULL, groups = NULL) {
  buildAlignment <- function(input, rows = seq_len(cpgCount)) {
    list(
      input = input,
      library = if (length(rows) < cpgCount) subsetLibrary(library, rows) else library,
      fullLibrary = library,
      rows = rows,
      groups = groups
    )
  }
  cpgs <- rownames(library$means)
  cpgCount <- nrow(library$means)
  libraryLabel <- sprintf("`%s`", arg)
  if (!is.null(library$unnamedRows)) {
    rows <- library$unnamedRows
    return(buildAlignment(matchByOrder(input, NULL, length(rows), libraryLabel, which(rows))))
  }
  input <- matchCpgs(
    input,
    cpgs,
    cpgCount,
    libraryLabel,
    makeLazy(resolveLibraryPositions(library, positions))
  )
  matchedRows <- input$cpgs$targetIndices
  if (length(matchedRows) == cpgCount) {
    return(buildAlignment(input))
  }
  overlapText <- sprintf(
    "`%s` has %s of the %s of %s",
    input$arg,
    formatNumber(length(matchedRows)),
    formatCount(cpgCount, "CpG"),
    libraryLabel
  )
  sumMatrix <- buildSumMatrix(colnames(library), groups)
  unidentifiableTypes <- colnames(sumMatrix)[unwrapCoreResult(core_find_inestimable_types(
    library$means,
    sumMatrix,
    seq_len(cpgCount)[-matchedRows]
  ))]
  if (length(unidentifiableTypes) > 0) {
    stopWith(
      "match",
      sprintf(
        "%s, at which the cell types %s are not identifiable.",
        overlapText,
        formatNames(unidentifiableTypes, 20)
      ),
      i = "Use a library for this array, or select one with `cpgs = rownames(x)`."
    )
  }
  informWith(
    "absent",
    sprintf("%s; %s absent.", overlapText, formatNumber(cpgCount - length(matchedRows)))
  )
  buildAlignment(input, matchedRows)
}
