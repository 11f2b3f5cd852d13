# Matches the rows of an input to target CpGs by ID, by genomic position or by row order.

# Returns `input` restricted to `targetIds`, which are `targetCount` unique IDs without suffixes, or
# NULL. `targetLabel` identifies their source in messages, and `positions()` returns their positions
# lazily.
matchCpgs <- function(input, targetIds, targetCount, targetLabel, positions = returnNull) {
  reader <- input$reader
  resolvePositions <- makeLazy(positions() %||% findPositions(targetIds))
  if (isMatchedByPosition(reader, targetIds, resolvePositions)) {
    return(applyCpgMatches(
      input,
      matchSites(input, reader$positions(), resolvePositions(), targetLabel),
      targetIds,
      targetCount
    ))
  }
  if (is.null(targetIds) || is.null(reader$ids) || identical(reader$ids, targetIds)) {
    return(matchByOrder(input, targetIds, targetCount, targetLabel))
  }
  matches <- matchIds(reader$ids, targetIds)
  if (length(matches$rows) == 0) {
    if (input$allowTranspose && any(targetIds %in% reader$samples)) {
      return(matchCpgs(transposeInput(input), targetIds, targetCount, targetLabel))
    }
    matches <- matchWithoutCommonIds(input, targetIds, targetLabel, positions)
  }
  applyCpgMatches(input, matches, targetIds, targetCount)
}

# Fallback when no ID matches: matches by position if the rows have positions or the targets are
# regions.
matchWithoutCommonIds <- function(input, targetIds, targetLabel, positions) {
  targetPositions <- positions() %||% if (hasSiteNames(targetIds)) parseSiteNames(targetIds)
  ids <- input$reader$ids
  hasPositions <- !is.null(targetPositions) &&
    !hasProbeIds(ids) &&
    !is.null(input$reader$positions())
  if (!areRegions(targetPositions) && !hasSiteNames(ids) && !hasPositions) {
    stopNoCommonCpgs(input$arg, ids, targetLabel, targetIds)
  }
  matchSites(
    input,
    requireRowPositions(input),
    targetPositions %||% findPositions(targetIds),
    targetLabel
  )
}

applyCpgMatches <- function(input, matches, targetIds, targetCount) {
  isMatched <- tabulate(matches$targets, targetCount) > 0
  cpg <- cumsum(isMatched)[matches$targets]
  applyCpgMap(
    input,
    newCpgMap(targetIds[isMatched], sum(isMatched), matches$rows, cpg, which(isMatched))
  )
}

# Returns TRUE if `reader` is matched by genomic position: read counts without probe IDs, or betas
# without row names or with site names when `resolvePositions()` returns positions.
isMatchedByPosition <- function(reader, targetIds, resolvePositions) {
  lacksProbeIds <- if (reader$hasReads) {
    !hasProbeIds(reader$ids)
  } else {
    is.null(reader$ids) || hasSiteNames(reader$ids)
  }
  if (!lacksProbeIds || is.null(reader$positions())) {
    return(FALSE)
  }
  reader$hasReads ||
    tryCatch(!is.null(resolvePositions()), methprism_error_genome = function(error) FALSE)
}

requireRowPositions <- function(input) {
  ids <- input$reader$ids
  input$reader$positions() %||%
    (if (hasSiteNames(ids)) parseSiteNames(ids)) %||%
    stopWith(
      "genome",
      sprintf(
        "Regions are matched by position, but the rows of `%s` have no positions.",
        input$arg
      ),
      i = "Use sequencing data, or a container with positions such as a `GenomicRatioSet`."
    )
}

# Matches row i of `input` to target i. If `rows` is not NULL, only those rows are used.
matchByOrder <- function(input, targetIds, targetCount, targetLabel, rows = NULL) {
  if (input$reader$nrow != targetCount) {
    stopWith(
      "match",
      sprintf(
        "`%s` has %s and %s has %s.",
        input$arg,
        formatCount(input$reader$nrow, "row"),
        targetLabel,
        formatNumber(targetCount)
      ),
      i = "Set CpG IDs as the row names of both, so that rows can be matched by ID."
    )
  }
  cpgNames <- targetIds %||% input$reader$ids
  indices <- seq_len(if (is.null(rows)) targetCount else length(rows))
  setCpgMap(
    input,
    newCpgMap(cpgNames[rows %||% indices], length(indices), rows, indices, targetIndices = indices)
  )
}

stopNoCommonCpgs <- function(arg, ids, targetLabel, targetIds) {
  stopWith(
    "match",
    sprintf("`%s` and %s have no CpG in common.", arg, targetLabel),
    i = sprintf("The IDs of `%s` include %s.", arg, formatNames(ids, 3)),
    i = sprintf("The IDs of %s include %s.", targetLabel, formatNames(targetIds, 3)),
    i = "Both must use the same type of ID. If you filtered your CpGs, use the unfiltered data."
  )
}

# Returns the rows of the user's matrix `values` for the CpGs `cpgIndices` of `input`, with NA for
# absent CpGs.
alignMatrixToCpgs <- function(values, input, cpgIndices, arg) {
  values <- if (isS3Class(values, c("CellLibrary", "CellHierarchy"))) as.matrix(values) else values
  valuesInput <- openInput(values, arg, limits = finiteLimits)
  map <- input$cpgs
  targetLabel <- sprintf("`%s`", input$arg)
  if (
    is.null(valuesInput$cpgs$names) ||
      is.null(map$names) ||
      identical(valuesInput$cpgs$names, map$names)
  ) {
    hasAllCpgs <- valuesInput$cpgs$count == map$count
    values <- readBetaMatrix(matchByOrder(
      valuesInput,
      NULL,
      if (hasAllCpgs) map$count else length(cpgIndices),
      targetLabel
    ))
    return(if (hasAllCpgs) values[cpgIndices, , drop = FALSE] else values)
  }
  targetIds <- stripProbeSuffixes(map$names[cpgIndices])
  valuesInput <- matchCpgs(valuesInput, unique(targetIds), length(unique(targetIds)), targetLabel)
  readBetaMatrix(valuesInput)[match(targetIds, valuesInput$cpgs$names), , drop = FALSE]
}
