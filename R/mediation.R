#' How much of an association runs through cell composition
#'
#' A phenotype can be linked to methylation in two ways: it may change which cells a sample holds,
#' or change methylation within the cells. The first is called *mediation* by cell composition. Both
#' of these functions measure it by running [ewas()] with and without adjusting for the proportions,
#' on the same samples.
#'
#' `mediationByK()` looks at the study as a whole, as Houseman et al. (2016) do. It estimates the
#' fraction of CpGs that have no association with the phenotype, called \eqn{\pi_0}. It does so with
#' no adjustment, and then after adjusting for each fit from [factorize()]. If that fraction rises
#' with adjustment, cell composition accounted for some of the associations.
#'
#' Components are learnt from the data, so they can also absorb a strong direct effect of the
#' phenotype. Adjusting for them may then create false associations, and lower that fraction. If
#' your tissue has a library, use proportions from [deconvolve()] instead.
#'
#' `mediationByCpg()` looks at each CpG, and is this package's own addition. It splits the
#' phenotype's *total* effect into a *direct* effect, which is what is left after adjusting, and an
#' *indirect* effect, which is the difference. You can read the indirect effect as caused by cell
#' composition only if nothing else, such as age, affects both composition and methylation without
#' being in your `design`. It is underestimated if the proportions are noisy.
#'
#' @inheritParams ewas
#' @param proportions The samples' cell proportions, such as a result of [deconvolve()] or
#'   [factorize()].
#' @param coef The name of the term in `design` to test. You can leave it out if there is only one.
#'   `mediationByCpg()` needs a single coefficient, so for a factor with three or more levels, name
#'   one column of the design matrix.
#' @param fits The fits to use: a result of [chooseK()], which holds a fit for each number of
#'   components; one result of [factorize()]; or a list of fits or of tables of proportions.
#' @return `mediationByCpg()` gives a data frame with a row for each `cpg`, and these columns:
#'   * `total` and `direct`: the effect before and after adjusting, on the scale that was tested.
#'     For arrays, that is M-values by default.
#'   * `indirect`: `total` minus `direct`. Where it is close to `total`, cell composition explains
#'     the association.
#'   * `totalPValue` and `directPValue`: the p-values before and after adjusting.
#'   * `contrast` and `baseline`: what was compared with what, as in [ewas()].
#'   * `scale`: whether the effects are `"M"` values or `"beta"` values.
#'
#'   `mediationByK()` gives a data frame with a row for each fit, and these columns:
#'   * `k`: the number of components adjusted for. The first row, with a `k` of 1, is unadjusted.
#'   * `pi0`: the estimated fraction of CpGs with no association.
#'   * `inflation`: the inflation factor, as in [summarizeEwas()]. It falls towards 1 as confounding
#'     is removed.
#'   * `contrast`: what was tested.
#' @inherit factorize references
#' @examples
#' # A simulated study, in which every association comes from cell composition.
#' set.seed(1)
#' study <- simulateStudy(cpgs = 2000, changed = 0)
#' fits <- lapply(c(3, 6), factorize, x = study$betas)
#' mediationByK(study$betas, ~disease, study$phenotypes, fits)
#'
#' # Here 20 CpGs also change directly. The true proportions remove the other associations,
#' # but the components absorb those effects, and the inflation stays.
#' study <- simulateStudy(cpgs = 2000)
#' mediationByK(study$betas, ~disease, study$phenotypes, study$proportions)
#' mediationByK(study$betas, ~disease, study$phenotypes, factorize(study$betas, 6))
#' head(mediationByCpg(study$betas, ~disease, study$phenotypes, study$proportions))
#' @export
mediationByCpg <- function(
  x,
  design,
  data = NULL,
  proportions,
  coef = NULL,
  scale = "auto",
  BPPARAM = NULL,
  assay = NULL,
  standardError = "auto",
  values = "betas"
) {
  checkRequired(x, design, proportions)
  study <- alignStudy(
    openInputAsBetas(x, assay, values),
    design,
    data,
    list(asProportionTable(proportions, "proportions"))
  )
  contrasts <- selectContrasts(study$design, coef)
  if (ncol(contrasts$tested) > 1) {
    stopWith(
      "design",
      sprintf(
        "`coef` must select a single coefficient. Set it to one of %s.",
        formatNames(colnames(contrasts$tested))
      )
    )
  }
  adjustments <- c(list(NULL), study$proportions)
  run <- runModeratedTests(study, adjustments, contrasts, scale, standardError, BPPARAM)
  tests <- run$tests
  list2DF(list(
    cpg = getCpgLabels(study$input$cpgs),
    total = tests[[1]]$estimate,
    direct = tests[[2]]$estimate,
    indirect = tests[[1]]$estimate - tests[[2]]$estimate,
    totalPValue = tests[[1]]$pValue,
    directPValue = tests[[2]]$pValue,
    contrast = tests[[1]]$contrast,
    baseline = tests[[1]]$baseline,
    scale = rep(run$scale, study$input$cpgs$count)
  ))
}

#' @rdname mediationByCpg
#' @export
mediationByK <- function(
  x,
  design,
  data = NULL,
  fits,
  coef = NULL,
  scale = "auto",
  BPPARAM = NULL,
  assay = NULL,
  standardError = "auto",
  values = "betas"
) {
  checkRequired(x, design, fits)
  fits <- getProportionsByK(fits)
  study <- alignStudy(openInputAsBetas(x, assay, values), design, data, fits)
  contrasts <- selectContrasts(study$design, coef)
  adjustments <- c(list(NULL), study$proportions)
  run <- runModeratedTests(study, adjustments, contrasts, scale, standardError, BPPARAM)
  pValues <- unname(lapply(run$tests, `[[`, "pValue"))
  data.frame(
    k = c(1L, vapply(study$proportions, ncol, 1L)),
    pi0 = vapply(pValues, estimateNullFraction, 1),
    inflation = vapply(pValues, computeInflationFactor, 1),
    contrast = toString(contrasts$labels)
  )
}
