# Builds a library from sorted cells at given CpGs.

# Builds the library of `cells` at the IDs `cpgs`, or at all CpGs if `cpgs` is NULL.
buildLibraryAtIds <- function(cells, cpgs, BPPARAM = NULL) {
  cpgIndices <- NULL
  if (!is.null(cpgs)) {
    availableIds <- cells$input$cpgs$names
    matchedIndices <- which(flagRequestedCpgs(availableIds, cpgs, cells$input$arg))
    requestedIds <- unique(stripProbeSuffixes(as.character(cpgs)))
    cpgIndices <- matchedIndices[order(match(availableIds[matchedIndices], requestedIds))]
    if (length(cpgIndices) < length(requestedIds)) {
      informWith(
        "absent",
        sprintf(
          "`%s` lacks %s of the %s in `cpgs`.",
          cells$input$arg,
          formatNumber(length(requestedIds) - length(cpgIndices)),
          formatCount(length(requestedIds), "CpG")
        )
      )
    }
  }
  buildLibraryAtIndices(cells, cpgIndices, "given CpGs", list(), BPPARAM = BPPARAM)
}

maxReplicateValues <- 2e7

# Builds the library of `cells` at `cpgIndices`, or at all CpGs if NULL. `...` sets other fields.
buildLibraryAtIndices <- function(
  cells,
  cpgIndices,
  method,
  parameters,
  ...,
  replicates = NULL,
  BPPARAM = NULL
) {
  input <- cells$input
  groups <- cells$groups
  if (is.null(cpgIndices) && as.double(input$cpgs$count) * length(groups) > maxReplicateValues) {
    means <- mapCpgs(input, computeGroupMeans, groups, BPPARAM = BPPARAM)
  } else {
    replicates <- replicates %||% readBetaMatrix(input, cpgIndices)
    means <- computeGroupMeans(newMatrixBlock(replicates), groups)
  }
  cpgIndices <- cpgIndices %||% seq_len(input$cpgs$count)
  dimnames(means) <- list(input$cpgs$names[cpgIndices], cells$types)
  library <- newLibrary(
    means,
    method,
    parameters,
    replicates = replicates,
    cellType = if (!is.null(replicates)) cells$types[groups],
    positions = subsetPositions(input$reader$positions(), getFirstRows(input$cpgs, cpgIndices)),
    ...
  )
  dropIncompleteCpgs(library, input$arg)
}
