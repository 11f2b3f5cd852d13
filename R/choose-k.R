#' Choose the number of components
#'
#' Estimates how many cell types vary among your samples, which is the `k` that [factorize()] needs.
#' That number is called K here.
#'
#' More components always fit the same samples better, so each K is judged on samples that it has
#' not seen (Houseman et al. 2016). The samples are drawn at random with replacement, which is
#' called a
#' *bootstrap* and leaves out about a third of them. The components are refitted to those drawn, and
#' the *deviance* measures how badly they fit those left out. Lower is better. This is repeated many
#' times, with the same draws for every K. Failed arrays are set aside first, as in [factorize()].
#'
#' @section How K is chosen:
#' Adding a real cell type lowers the deviance a lot. Adding a spurious one lowers it a little,
#' because donors differ and because any component fits some noise. The `"published"` rule takes the
#' lowest deviance, and so tends to choose too many. The default `"elbow"` rule picks the K at which
#' large drops give way to small ones. It finds the types that vary most, and may merge close
#' relatives. In samples of a single cell type, it counts groups of donors.
#'
#' In detail, let \eqn{d_K} be the drop in deviance from \eqn{K - 1} to \eqn{K}, and \eqn{D} the
#' whole drop from the first K to the lowest. The rule takes the K with the largest
#' \eqn{d_K / \max(0.03 D, d_{K + 1}, d_{K + 2}, \ldots)}.
#'
#' A drop counts only if noise alone would not give it. To find what noise gives, each CpG's values
#' are shuffled among the samples, and the first drops are measured again. A real drop must be at
#' least twice the largest of those, and at least 2. If there is none, the first K is chosen.
#'
#' No K above half the number of samples is tried, since a bootstrap would hold too few to fit it.
#'
#' @section If the choice is weak:
#' A message tells you when the bootstraps disagree. Look at `plot()` of the result, and check that
#' your findings hold at the other values of K that have some support. [testComposition()] and
#' [mediationByK()] take the whole result and use every K, so they need no choice.
#'
#' The chosen K counts the cell types that stand out. To adjust an association study you also need
#' to capture the rarer ones, so try larger values too.
#'
#' @inheritParams factorize
#' @param k The numbers of components to compare.
#' @param bootstraps How many times to draw the samples.
#' @param rule How to choose: `"elbow"` or `"published"`.
#' @param iterations How many alternations (see [factorize()]) refit the components to each draw.
#' @return A list of class `KChoice`:
#'   * `k`: the chosen number of components.
#'   * `support`: how often the same K is chosen when the rule is applied to a single bootstrap.
#'     Below about 0.7, treat the choice as uncertain.
#'   * `deviances`: a data frame with a row for each `k`. It has the `deviance`, averaged over the
#'     middle half of the bootstraps, its `lower` and `upper` quartiles, and that K's `support`.
#'   * `bootstraps`: every deviance, with a row for each bootstrap and a column for each K.
#'   * `fits`: the result of [factorize()] for each K, named by K.
#'   * `noise`: the smallest drop in deviance that the elbow rule counted as real.
#'   * `rule`: the rule that was used.
#'   * `formatVersion`: lets later versions of the package read a saved result.
#' @inherit factorize references
#' @seealso [plot.KChoice()], [testComposition()], [mediationByK()]
#' @examples
#' # Simulated mixtures of three cell types. In real tissues the drops are less clear.
#' sorted <- simulatePurified(cpgs = 2000, cellTypes = 3)
#' betas <- simulateMixtures(sorted$methylomes, samples = 40)$betas
#' choice <- chooseK(betas, k = 1:5, bootstraps = 10)
#' choice
#' choice$fits[[as.character(choice$k)]]
#' @export
chooseK <- function(
  x,
  k = 1:10,
  bootstraps = 100,
  rule = "elbow",
  iterations = 10,
  cpgs = 10000,
  confounders = NULL,
  data = NULL,
  allProbes = FALSE,
  positions = NULL,
  BPPARAM = NULL,
  assay = NULL,
  screen = TRUE
) {
  checkRequired(x)
  k <- sort(unique(checkCounts(k)))
  checkLimit(max(k), "components")
  bootstraps <- checkReplicates(bootstraps)
  checkChoice(rule, c("elbow", "published"))
  refitSettings <- newFactorizeSettings(iterations, 0)
  request <- newCpgRequest(cpgs, allProbes, positions, screen)
  input <- indexAllCpgs(openInput(x, "x", assay), mergeReplicates = FALSE)
  workingSet <- loadWorkingSet(input, request, confounders, data, max(k), BPPARAM)
  k <- keepFeasibleK(k, workingSet$block)
  draws <- drawBootstrapIndices(countBlockColumns(workingSet$block), bootstraps)

  # The elbow rule needs the deviance drop at `k[1]`, so `k[1] - 1` is fitted too.
  kValues <- c(if (rule == "elbow" && k[1] > 1) k[1] - 1L, k)
  defaultSettings <- newFactorizeSettings(
    formals(factorize)$iterations,
    formals(factorize)$tolerance
  )
  comparison <- computeDeviancesByK(
    workingSet$block,
    kValues,
    draws,
    defaultSettings,
    refitSettings,
    BPPARAM
  )
  deviances <- comparison$deviances
  if (nrow(deviances) == 0) {
    stopWith(
      "argument",
      sprintf("With `bootstraps = %s`, no bootstrap has an out-of-bag sample.", bootstraps),
      i = "Increase `bootstraps`."
    )
  }
  minDrop <- if (rule == "elbow") estimateNullDevianceDrop(workingSet$block, draws, refitSettings)
  findBestIndex <- if (rule == "elbow") {
    function(values) findElbowIndex(values, minDrop)
  } else {
    which.min
  }
  selectK <- function(values) max(kValues[findBestIndex(values)], k[1])
  trimmedMeans <- unname(apply(deviances, 2, mean, trim = 0.25))
  isRequested <- kValues %in% k
  quartiles <- unname(apply(
    deviances[, isRequested, drop = FALSE],
    2,
    stats::quantile,
    c(0.25, 0.75)
  ))
  support <- tabulate(match(apply(deviances, 1, selectK), k), length(k)) / nrow(deviances)
  choice <- list(
    formatVersion = formatVersion,
    k = selectK(trimmedMeans),
    support = support[k == selectK(trimmedMeans)],
    rule = rule,
    noise = minDrop,
    deviances = data.frame(
      k = k,
      deviance = trimmedMeans[isRequested],
      lower = quartiles[1, ],
      upper = quartiles[2, ],
      support = support
    ),
    bootstraps = deviances[, isRequested, drop = FALSE],
    fits = stats::setNames(
      buildFactorizations(workingSet, comparison$runs[isRequested], NULL, BPPARAM),
      k
    )
  )
  reportKChoice(structure(choice, class = "KChoice"), defaultSettings)
}

keepFeasibleK <- function(k, block) {
  sampleCount <- countBlockColumns(block)
  if (sampleCount < 3) {
    stopWith(
      "argument",
      sprintf("Choosing K needs at least three samples, but `x` has %s.", sampleCount)
    )
  }
  maxK <- min(max(2, sampleCount %/% 2), nrow(block$values))
  limitMessage <- sprintf(
    "With %s and %s, K can be at most %s.",
    formatCount(sampleCount, "sample"),
    formatCount(nrow(block$values), "CpG"),
    maxK
  )
  if (k[1] > maxK) {
    stopWith(
      "argument",
      limitMessage,
      i = sprintf("Use smaller values in `k`, whose minimum is %s.", k[1])
    )
  }
  if (max(k) > maxK) {
    informWith("boundary", paste(limitMessage, "Larger values of `k` are skipped."))
  }
  k[k <= maxK]
}

# Returns the `runs` for each of `kValues`, and their `deviances` for each of `draws` that has an
# out-of-bag sample.
computeDeviancesByK <- function(block, kValues, draws, settings, refitSettings, BPPARAM = NULL) {
  subsample <- subsampleForInitialization(block)
  starts <- lapply(
    kValues,
    computeClusterMeans,
    block = subsample,
    tree = clusterSamples(subsample, "ward.D")
  )
  runs <- do.call(c, mapParallel(starts, fitStarts, BPPARAM, block, settings))
  methylomes <- lapply(runs, `[[`, "methylomes")
  deviances <- do.call(
    rbind,
    mapParallel(
      draws,
      computeBootstrapDeviances,
      BPPARAM,
      block,
      methylomes,
      refitSettings,
      minResidualSumOfSquares
    )
  )
  list(
    runs = runs,
    deviances = setDimnames(deviances[is.finite(rowSums(deviances)), , drop = FALSE], NULL, kValues)
  )
}

# Returns the minimum deviance drop that noise with the dimensions of `block` would not produce. A
# redundant component fits about one degree of freedom per sample, and more for the samples from
# which it was estimated.
estimateNullDevianceDrop <- function(block, draws, refitSettings) {
  shuffled <- newMatrixBlock(callCore(core_shuffle_rows, block, drawSeed()))
  deviances <- computeDeviancesByK(
    shuffled,
    1:3,
    utils::head(draws, 10),
    newFactorizeSettings(100, 1e-6),
    refitSettings
  )$deviances
  2 * max(1, -diff(apply(deviances, 2, mean, trim = 0.25)), na.rm = TRUE)
}

findElbowIndex <- function(deviances, minDrop) {
  drops <- -diff(deviances)
  # A deviance drop is an improvement only if it reaches a new minimum, not if it reverses an
  # earlier increase.
  isImprovement <- cummin(deviances)[-length(deviances)] > deviances[-1] & drops > minDrop
  if (!any(isImprovement)) {
    return(1L)
  }
  maxLaterDrop <- c(rev(cummax(rev(drops)))[-1], 0)
  1L + which.max(isImprovement * drops / pmax(maxLaterDrop, 0.03 * (deviances[1] - min(deviances))))
}

reportKChoice <- function(choice, settings) {
  if (choice$k == max(choice$deviances$k) && nrow(choice$deviances) > 1) {
    informWith(
      "boundary",
      sprintf("K = %s is the largest `k` evaluated; a larger value may fit better.", choice$k)
    )
  }
  if (choice$support < 0.7) {
    alternativeK <- choice$deviances$k[choice$deviances$support >= 0.1]
    informWith(
      "weak",
      sprintf(
        "The choice of K = %s has low support: only %.0f%% of the bootstraps select it.",
        choice$k,
        100 * choice$support
      ),
      i = sprintf(
        "Inspect `plot()` of the result, and repeat your analysis at K = %s.",
        toString(sort(union(alternativeK, choice$k)))
      ),
      i = "`testComposition()` and `mediationByK()` use every K, so they are unaffected."
    )
  }
  reportFitDiagnostics(choice$fits[[as.character(choice$k)]], settings)
  choice
}

#' @export
print.KChoice <- function(x, ...) {
  writeLines(sprintf(
    "<KChoice> K = %s by the %s rule, as in %.0f%% of %s",
    x$k,
    x$rule,
    100 * x$support,
    formatCount(nrow(x$bootstraps), "bootstrap")
  ))
  print(x$deviances, row.names = FALSE)
  invisible(x)
}
