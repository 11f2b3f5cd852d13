#' @rdname simulateFalsePositives
#' @param proportions The samples' cell proportions, in any form that [ewas()] takes.
#' @export
estimatePrecision <- function(x, proportions, BPPARAM = NULL, assay = NULL) {
  checkRequired(x, proportions)
  table <- asProportionTable(proportions, "proportions")
  study <- alignStudy(openInput(x, "x", assay), ~1, NULL, list(table))
  summaries <- mapCpgs(
    study$input,
    computeBlockFitAndMeans,
    buildCompositionModels(study),
    BPPARAM = BPPARAM
  )
  fit <- summaries$fit
  meanBeta <- summaries$mean
  # The mean over samples of mu (1 - mu), where mu is a sample's fitted value.
  binomialVariance <- meanBeta * (1 - meanBeta) - fit$testedSs / (fit$df + fit$testedDf + 1)
  precision <- binomialVariance / (fit$rss / fit$df) - 1
  stats::setNames(
    replace(precision, !(is.finite(precision) & precision > 0), NA),
    getCpgLabels(study$input$cpgs)
  )
}

computeBlockFitAndMeans <- function(block, models) {
  list(fit = regressBlock(block, models)[[1]], mean = describeCpgs(block)$means[, 1])
}
