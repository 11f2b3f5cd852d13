# The candidates, settings and result of the stochastic search that RESET and IDOL use.

# Returns the settings of the RESET or IDOL search, in the core's format.
newSearchSettings <- function(size, iterations) {
  list(minSize = min(size), maxSize = max(size), iterations = iterations, seed = drawSeed())
}

selectCandidateCpgs <- function(cells, candidates, BPPARAM) {
  unique(selectTopCpgsByType(cells, checkCount(candidates, 2), "t", BPPARAM)$cpg)
}

buildLibraryFromSearch <- function(cells, pool, betas, searchResult, method, parameters) {
  logWeights <- searchResult$logWeights - max(searchResult$logWeights)
  logWeights <- stats::setNames(logWeights - log(sum(exp(logWeights))), rownames(betas))
  trace <- list2DF(searchResult$trace)
  buildLibraryAtIndices(
    cells,
    pool[searchResult$members],
    method,
    parameters,
    score = trace$best[nrow(trace)],
    trace = trace,
    weights = exp(logWeights),
    logWeights = logWeights,
    replicates = betas[searchResult$members, , drop = FALSE]
  )
}
