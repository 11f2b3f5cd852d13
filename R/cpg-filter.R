# Selects the CpGs that a method may use.

# Returns whether each of `ids`, the CpG IDs of argument `arg`, is in the user's `cpgs`.
flagRequestedCpgs <- function(ids, cpgs, arg) {
  cpgs <- checkIds(cpgs)
  if (is.null(ids)) {
    stopWith("match", sprintf("`%s` has no CpG IDs to match against `cpgs`.", arg))
  }
  isRequested <- replace(logical(length(ids)), matchIds(ids, cpgs)$rows, TRUE)
  if (!any(isRequested)) {
    stopNoCommonCpgs(arg, ids, "`cpgs`", cpgs)
  }
  isRequested
}

# Returns whether each CpG is eligible for training, or NULL if all are. Genotyping, X and Y probes
# are excluded unless `allProbes` is TRUE.
flagEligibleCpgs <- function(input, cpgs, allProbes, positions = NULL) {
  map <- input$cpgs
  isEligible <- if (!is.null(cpgs)) flagRequestedCpgs(map$names, cpgs, input$arg)
  if (checkFlag(allProbes)) {
    return(isEligible)
  }
  useInputPositions <- is.null(positions) || input$reader$hasReads
  chromosomes <- (if (useInputPositions) {
    input$reader$positions() %||%
      if (hasSiteNames(input$reader$ids)) parseSiteNames(input$reader$ids)
  } else {
    findPositions(input$reader$ids, positions)
  })$chr
  sexRows <- which((normalizeChromosomeNames(levels(chromosomes)) %in% c("X", "Y"))[chromosomes])
  if (length(chromosomes) == 0 || anyNA(chromosomes)) {
    sexRows <- union(sexRows, findSexChromosomeProbes(input$reader$ids))
  }
  excluded <- lapply(list(genotyping = map$genotyping, `X and Y` = sexRows), function(rows) {
    indices <- if (is.null(map$rows)) rows else which(map$rows %in% rows)
    if (is.null(isEligible)) indices else indices[isEligible[indices]]
  })
  counts <- Filter(function(n) n > 0, lengths(excluded))
  if (length(counts) == 0) {
    return(isEligible)
  }
  informWith(
    "probes",
    sprintf(
      "Excluding %s; `allProbes = TRUE` keeps them.",
      paste(mapply(formatCount, counts, paste(names(counts), "probe")), collapse = " and ")
    )
  )
  replace(isEligible %||% rep(TRUE, map$count), unlist(excluded), FALSE)
}
