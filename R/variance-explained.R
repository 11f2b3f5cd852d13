#' Variance that cell composition explains at each CpG
#'
#' Says how much of each CpG's variation between samples is due to cell composition. Use it to check
#' whether a CpG of interest mostly reflects cell proportions. The measure is R-squared, from a
#' regression of the CpG's beta values on the proportions.
#'
#' It can also compare two libraries when you do not know the true composition, as the RESET paper
#' does (Bell-Glenn et al. 2022). Deconvolve your samples with each, and pass one result as
#' `proportions` and the other as `versus`. The better library's proportions should explain more at
#' most CpGs. Compare only libraries with the same number of cell types, since more types explain
#' more by chance alone.
#'
#' @inheritParams ewas
#' @param proportions The samples' cell proportions, such as a result of [deconvolve()].
#' @param versus A second set of proportions for the same samples, to compare with the first. By
#'   default, no comparison is made.
#' @return A data frame with a row for each `cpg`. Its column `rSquared` runs from 0, where
#'   composition explains nothing, to 1, where it explains everything. It is `NA` for a CpG that is
#'   the same in all samples.
#'
#'   With `versus`, there are two more columns: `rSquaredVersus`, for the second set, and
#'   `difference`, which is the first minus the second. `attr(result, "shareGreater")` is the
#'   fraction of CpGs at which `proportions` explains more. A value above 0.5 favours `proportions`.
#' @inherit selectReset references
#' @examples
#' # In a simulated study, we compare the true proportions with estimates from a poor library.
#' study <- simulateStudy(cpgs = 2000)
#' rough <- deconvolve(study$betas, study$methylomes[1:200, ])
#' explained <- varianceExplained(study$betas, study$proportions, versus = rough)
#' attr(explained, "shareGreater")
#' @export
varianceExplained <- function(x, proportions, versus = NULL, BPPARAM = NULL, assay = NULL) {
  checkRequired(x, proportions)
  tables <- list(
    asProportionTable(proportions, "proportions"),
    asOptionalProportionTable(versus, "versus")
  )
  study <- alignStudy(openInput(x, "x", assay), ~1, NULL, Filter(Negate(is.null), tables))
  rSquared <- lapply(
    regressCpgs(study$input, buildCompositionModels(study), BPPARAM),
    function(fit) {
      replaceNanWithNa(replace(fit$testedSs / (fit$testedSs + fit$rss), fit$df == 0, NA))
    }
  )
  result <- list2DF(list(cpg = getCpgLabels(study$input$cpgs), rSquared = rSquared[[1]]))
  if (!is.null(versus)) {
    result$rSquaredVersus <- rSquared[[2]]
    result$difference <- rSquared[[1]] - rSquared[[2]]
    attr(result, "shareGreater") <- replaceNanWithNa(mean(result$difference > 0, na.rm = TRUE))
  }
  result
}
