#' CpGs that discriminate the components, and their enrichment
#'
#' [factorize()] splits samples into *components* without a library, and does not say what those
#' components are. These functions help you to find out, by looking at the CpGs at which the
#' components differ. If those CpGs include many known markers of white blood cells, for example,
#' some components probably stand for white blood cells.
#'
#' `discriminatingCpgs()` finds the CpGs. Following Houseman et al. (2016), a CpG is
#' *discriminating* if its beta value varies more between the components than that of 75% of the
#' CpGs.
#'
#' `cpgEnrichment()` asks whether each of your sets of CpGs holds more discriminating CpGs than
#' chance would give, using Fisher's exact test.
#'
#' @param fit A result of [factorize()], [chooseK()] or [RefFreeCellMix()], or a matrix of beta
#'   values with CpGs in rows and components in columns.
#' @param quantile The fraction of CpGs that a CpG must exceed in variance to count as
#'   discriminating. The default, 0.75, takes the top quarter.
#' @param sets A named list, in which each element is a vector of CpG IDs.
#' @return `discriminatingCpgs()` gives a data frame with each `cpg`, its `variance` between the
#'   components, and whether it is `discriminating`.
#'
#'   `cpgEnrichment()` gives a data frame with a row for each `set`, and these columns:
#'   * `size`: how many of the set's CpGs are in the fit.
#'   * `discriminating`: how many of those are discriminating.
#'   * `oddsRatio`: the odds of being discriminating inside the set, divided by the odds outside it.
#'     Above 1, the set is enriched; below 1, it is depleted.
#'   * `lower` and `upper`: the 95% confidence limits of the odds ratio.
#'   * `pValue` and `fdr`: the two-sided p-value, and the false discovery rate over your sets.
#'
#'   The test is `NA` for a set that has none of the fit's CpGs, or all of them.
#' @inherit factorize references
#' @seealso [plotCpgEnrichment()]
#' @examples
#' # Simulated mixtures of three cell types.
#' sorted <- simulatePurified(cpgs = 2000, cellTypes = 3)
#' fit <- factorize(simulateMixtures(sorted$methylomes, samples = 40)$betas, k = 3)
#' head(discriminatingCpgs(fit))
#'
#' # The types' markers are enriched, and an arbitrary set should not be.
#' markers <- rownames(selectGap(sorted$betas, sorted$cellType, size = 60))
#' cpgEnrichment(fit, list(markers = markers, first = rownames(sorted$betas)[1:200]))
#' @export
discriminatingCpgs <- function(fit, quantile = 0.75) {
  checkRequired(fit)
  methylomes <- getFittedMethylomes(fit)
  if (ncol(methylomes) < 2) {
    stopWith(
      "argument",
      "`fit` has only one component, so no CpG can differ between components.",
      i = "Use a fit with a `k` of 2 or more."
    )
  }
  variance <- describeCpgs(newMatrixBlock(methylomes))$variance
  list2DF(list(
    cpg = rownames(methylomes) %||% as.character(seq_along(variance)),
    variance = variance,
    discriminating = variance >
      stats::quantile(variance, checkNumber(quantile, 0, 1), names = FALSE, na.rm = TRUE)
  ))
}

getFittedMethylomes <- function(fit) {
  fit <- getSelectedFit(fit)
  if (isS3Class(fit, c("Factorization", "RefFreeCellMix"))) {
    fit <- fit$methylomes %||% fit$Mu
  }
  readBetaMatrix(indexAllCpgs(openInput(fit, "fit"), mergeReplicates = FALSE))
}

#' @rdname discriminatingCpgs
#' @export
cpgEnrichment <- function(fit, sets, quantile = 0.75) {
  checkRequired(fit, sets)
  if (!rlang::is_bare_list(sets) || !rlang::is_named(sets)) {
    stopInvalidArgument("sets", "a named list of CpG IDs", sets)
  }
  flags <- stats::na.omit(discriminatingCpgs(fit, quantile))
  tests <- vapply(
    unname(sets),
    function(set) {
      rows <- matchIds(flags$cpg, if (length(set) > 0) checkIds(set, "sets") else character())$rows
      countsInSet <- c(sum(flags$discriminating[rows]), sum(!flags$discriminating[rows]))
      countsOutsideSet <- c(sum(flags$discriminating), sum(!flags$discriminating)) - countsInSet
      test <- if (sum(countsInSet) > 0 && sum(countsOutsideSet) > 0) {
        stats::fisher.test(cbind(countsInSet, countsOutsideSet))
      }
      c(length(rows), countsInSet[1], c(test$estimate, test$conf.int, test$p.value) %||% rep(NA, 4))
    },
    c(size = 0, discriminating = 0, oddsRatio = 0, lower = 0, upper = 0, pValue = 0)
  )
  if (all(tests["size", ] == 0)) {
    stopNoCommonCpgs("fit", flags$cpg, "`sets`", unlist(sets))
  }
  data.frame(
    set = names(sets),
    t(tests),
    fdr = stats::p.adjust(tests["pValue", ], "BH"),
    row.names = NULL
  )
}
