#' Relate components to known cell types
#'
#' The components that [factorize()] finds have no names, and are often blends of several cell
#' types. If you have a library for some or all of the types, `mixingMatrix()` says which types each
#' component is made of. `remixProportions()` uses that to turn each sample's components into
#' proportions of the known types.
#'
#' Each component is deconvolved as if it were a sample, with `method = "qp"` of [deconvolve()]. The
#' resulting table of components by cell types is the *mixing matrix* \eqn{\Psi} of Houseman et al.
#' (2016). With \eqn{\Omega} for the samples' proportions of the components, their proportions of
#' the known types are \eqn{\Omega \Psi}.
#'
#' @inheritParams discriminatingCpgs
#' @inheritParams deconvolve
#' @return `mixingMatrix()` gives a data frame with a row for each `component`, and these columns:
#'   * `label`: the cell type with the largest proportion in the component.
#'   * `entropy`: how mixed the component is, from 0 for one pure type to 1 for an even mixture of
#'     all. The higher it is, the less the label means. The definition is this package's own: the
#'     Shannon entropy of the component's proportions, after they are rescaled to sum to 1, divided
#'     by its greatest possible value.
#'   * A column for each cell type, with its proportion in the component.
#'
#'   `remixProportions()` gives a data frame with a row for each sample and a column for each cell
#'   type. It needs a fit, not just a matrix of components.
#' @inherit factorize references
#' @examples
#' # Simulated blood, in which neutrophils dominate every sample, as they do in real blood.
#' set.seed(1)
#' typical <- c(CD8T = 0.1, CD4T = 0.15, NK = 0.05, Bcell = 0.05, Mono = 0.1, Neu = 0.55)
#' mixtures <- simulateMixtures("blood450k", samples = 100, concentration = 50 * typical)
#' fit <- factorize(mixtures$betas, k = 6)
#'
#' # Another study's library shows that the components are blends of cell types.
#' mixingMatrix(fit, "bloodEPIC")
#' head(remixProportions(fit, "bloodEPIC"))
#' @export
mixingMatrix <- function(fit, reference) {
  checkRequired(fit, reference)
  mixing <- estimateMixingMatrix(fit, reference)
  fractions <- mixing / rowSums(mixing)
  entropy <- -rowSums(ifelse(fractions > 0, fractions * log(fractions), 0)) /
    log(max(ncol(fractions), 2))
  componentColumns <- list(
    component = rownames(mixing) %||% paste0("C", seq_len(nrow(mixing))),
    label = colnames(mixing)[max.col(fractions, "first")],
    entropy = unname(entropy)
  )
  list2DF(c(componentColumns, asDataFrame(mixing, NULL)))
}

estimateMixingMatrix <- function(fit, reference) {
  estimateProportions(
    openInput(getFittedMethylomes(fit), "fit"),
    asReference(reference),
    newEstimator("qp"),
    "reference",
    checkFit = TRUE
  )
}

#' @rdname mixingMatrix
#' @export
remixProportions <- function(fit, reference) {
  checkRequired(fit, reference)
  if (!isS3Class(fit, c("Factorization", "RefFreeCellMix", "KChoice"))) {
    stopInvalidArgument("fit", "a result of `factorize()`", fit)
  }
  asDataFrame(asProportionMatrix(fit, "fit") %*% estimateMixingMatrix(fit, reference))
}
