#' Cell-type-specific effects of a phenotype
#'
#' [ewas()] tells you that a CpG's methylation differs with a phenotype. `cellTypeEffects()` asks in
#' which cell type it differs, without your having to sort any cells. The idea is that if a disease
#' changes methylation only in neutrophils, the difference between cases and controls will be larger
#' in samples that hold more neutrophils.
#'
#' This needs many samples. The rarer a cell type is, and the less its proportion varies between
#' samples, the harder its effects are to find. Expect nothing from rare types in a small study, and
#' do not take a lack of hits there as evidence of no effect.
#'
#' @section The model:
#' Each CpG's beta values are regressed on the cell proportions, on each proportion multiplied by
#' the phenotype, and on the other terms of `design`, with no intercept. The coefficient of each
#' product is the change in that cell type's methylation. Estimates are not clipped, so a noisy one
#' can lie outside the possible range of -1 to 1.
#'
#' A rare type's estimate rests on the few samples that are rich in it, and on real data the
#' ordinary t-test then finds effects that are not there. So the standard error follows the rule of
#' [ewas()], under which it is *guarded* at a CpG if a few samples carry any type's estimate. That
#' is so in nearly every real study. The guarded error is the larger of the ordinary one and a
#' robust one (known as HC3), which does not assume that all samples vary equally. An estimate that
#' rests on a single sample gets no test.
#'
#' @section If you leave out a cell type:
#' Do not rescale the remaining proportions to sum to 1. If they sum to less, the rest of each
#' sample is treated as one more cell type, which is allowed for but not reported. False effects can
#' still appear if that rest is itself a mixture whose make-up differs with the phenotype.
#'
#' @inheritParams ewas
#' @param proportions The samples' cell proportions, such as a result of [deconvolve()], as
#'   fractions or percentages.
#' @param standardError The default, `"auto"`, protects against false effects where that is needed,
#'   at some cost in power. `"guarded"` does so at every CpG, and `"ordinary"` gives the t-test of
#'   [CellDMC()].
#' @return A data frame with a row for each `cpg`, `cellType` and `contrast`, and these columns:
#'   * `contrast` and `baseline`: what was compared with what, as in [ewas()].
#'   * `estimate` and `se`: the change in beta value within that cell type, and its standard error.
#'     An estimate of 0.1 is 10 percentage points more methylation in those cells.
#'   * `statistic` and `pValue`: the t statistic and its p-value.
#'   * `fdr`: the false discovery rate, computed separately for each cell type and contrast.
#'   * `guarded`: whether the guarded standard error was used.
#'
#'   The results are `NA` for a type whose proportion is 0 in all samples, or in all of one group.
#' @references Zheng SC et al. (2018). *Nature Methods* 15, 1059.
#' @seealso [CellDMC()]
#' @examples
#' # A simulated study, in which 20 CpGs change in neutrophils only. We use the true proportions;
#' # estimated ones would be noisier.
#' set.seed(1)
#' study <- simulateStudy(cpgs = 2000, samples = 200, affected = "Neu")
#' effects <- cellTypeEffects(study$betas, ~disease, study$phenotypes, study$proportions)
#' table(effects$cellType[effects$fdr < 0.05])
#' @export
cellTypeEffects <- function(
  x,
  design,
  data = NULL,
  proportions,
  coef = NULL,
  BPPARAM = NULL,
  assay = NULL,
  standardError = "auto"
) {
  checkRequired(x, design, proportions)
  checkChoice(standardError, c("auto", "guarded", "ordinary"))
  study <- alignStudy(
    openInput(x, "x", assay),
    design,
    data,
    list(asProportionTable(proportions, "proportions"))
  )
  contrasts <- selectContrasts(study$design, coef)
  fractions <- asFractions(study$proportions[[1]], "proportions")
  covariates <- cbind(
    contrasts$nuisance[, colnames(contrasts$nuisance) != "(Intercept)", drop = FALSE],
    buildRemainderColumns(fractions, contrasts$tested)
  )
  interactions <- buildInteractionModel(fractions, contrasts$tested, covariates)
  fitModel <- function(isSequencing) {
    model <- interactions$model
    model["robust"] <- list(chooseRobustSettings(standardError, contrasts, isSequencing))
    regressCpgs(study$input, list(model), BPPARAM)[[1]]
  }
  fit <- fitModel(isSequencingInput(study$input))
  if (standardError == "auto" && computeExtremeFraction(fit) > maxExtremeFraction) {
    fit <- if (all(fit$isRobust)) fit else fitModel(isSequencing = TRUE)
  }
  tables <- testInteractions(fit, interactions, "BH")
  cpgCount <- study$input$cpgs$count
  values <- lapply(rlang::set_names(names(tables[[1]])), function(name) {
    unlist(lapply(tables, `[[`, name), use.names = FALSE)
  })
  list2DF(c(
    list(
      cpg = rep(getCpgLabels(study$input$cpgs), length(tables)),
      cellType = rep(interactions$cellTypes, each = cpgCount),
      contrast = rep(contrasts$labels[interactions$contrastIndices], each = cpgCount)
    ),
    values,
    list(
      baseline = rep(contrasts$baselines[interactions$contrastIndices], each = cpgCount),
      guarded = rep(fit$isRobust, length(tables))
    )
  ))
}

# Returns the remainder `1 - rowSums(fractions)` and its products with the `tested` columns,
# omitting columns that the cell types already span. Returns NULL if the remainder is constant up to
# rounding.
buildRemainderColumns <- function(fractions, tested) {
  remainder <- 1 - rowSums(fractions)
  if (diff(range(remainder)) <= 1e-3) {
    return(NULL)
  }
  multipliers <- cbind(1, tested)
  cellTypeColumns <- do.call(
    cbind,
    lapply(seq_len(ncol(multipliers)), function(j) fractions * multipliers[, j])
  )
  columns <- remainder * multipliers
  colnames(columns) <- paste0("(rest)", c("", paste0(":", colnames(tested))))
  keptIndices <- findIndependentColumns(cbind(cellTypeColumns, columns)) - ncol(cellTypeColumns)
  columns[, keptIndices[keptIndices > 0], drop = FALSE]
}

# Returns the `model` that tests the interaction of each cell type with each `tested` column.
# `cellTypes`, `contrastIndices` and `isEstimable` have one element per interaction, and `model`
# includes only the estimable interactions.
buildInteractionModel <- function(proportions, tested, covariates) {
  proportions <- asFractions(proportions, "proportions")
  typeIndices <- rep(seq_len(ncol(proportions)), ncol(tested))
  contrastIndices <- rep(seq_len(ncol(tested)), each = ncol(proportions))
  products <- proportions[, typeIndices, drop = FALSE] * tested[, contrastIndices, drop = FALSE]
  colnames(products) <- paste0(
    colnames(proportions)[typeIndices],
    ":",
    colnames(tested)[contrastIndices]
  )
  isEstimable <- findEstimableInteractions(proportions, products, typeIndices)
  list(
    model = buildLinearModel(cbind(proportions, covariates), products[, isEstimable, drop = FALSE]),
    cellTypes = colnames(proportions)[typeIndices],
    contrastIndices = contrastIndices,
    isEstimable = isEstimable
  )
}

# Returns a list of result columns per interaction. `adjustment` is the method for `p.adjust()`.
testInteractions <- function(fit, interactions, adjustment) {
  sigma <- sqrt(replace(fit$rss / fit$df, fit$rss == 0 | fit$df == 0, NA))
  errors <- combineStandardErrors(fit, fit$unscaled * sigma, fit$df)
  columns <- match(seq_along(interactions$isEstimable), which(interactions$isEstimable))
  lapply(columns, function(column) {
    estimate <- fit$estimate[, column]
    se <- errors$se[, column]
    pValue <- computeTPValues(estimate / se, errors$df[, column])
    list(
      estimate = estimate,
      se = se,
      statistic = estimate / se,
      pValue = pValue,
      fdr = stats::p.adjust(pValue, adjustment)
    )
  })
}

# A cell type's effects are estimable only if its proportion is non-zero in every phenotype group.
findEstimableInteractions <- function(proportions, products, typeIndices) {
  isFullRank <- vapply(
    seq_len(ncol(proportions)),
    function(typeIndex) {
      columns <- cbind(proportions[, typeIndex], products[, typeIndices == typeIndex])
      length(findIndependentColumns(columns)) == ncol(columns)
    },
    TRUE
  )
  if (!any(isFullRank)) {
    stopWith(
      "design",
      sprintf(
        "The interactions %s are collinear with the cell proportions.",
        formatNames(colnames(products))
      ),
      i = "A cell type's effect can be estimated only if that type is present in every group."
    )
  }
  if (!all(isFullRank)) {
    warnWith(
      "unestimated",
      sprintf(
        "The effects in %s are NA: its proportion is 0 in all samples of at least one group.",
        formatNames(colnames(proportions)[!isFullRank])
      )
    )
  }
  isFullRank[typeIndices]
}
