# Splits a design into its tested and its nuisance columns.

# Returns TRUE for each design column that `coef` selects, by term label or by column name.
findTestedColumns <- function(design, coef) {
  terms <- setdiff(design$terms, "(Intercept)")
  if (is.null(coef) && length(terms) == 1) {
    return(design$terms == terms)
  }
  removeBackticks <- function(names) gsub("`", "", names, fixed = TRUE)
  if (
    !is.character(coef) ||
      length(coef) == 0 ||
      !all(removeBackticks(coef) %in% removeBackticks(c(terms, colnames(design$matrix))))
  ) {
    stopWith(
      "design",
      sprintf("`coef` must name the term or coefficient to test, not %s.", describeValue(coef)),
      i = sprintf(
        "Valid values are %s.",
        formatNames(unique(c(terms, colnames(design$matrix))), 20)
      )
    )
  }
  removeBackticks(design$terms) %in%
    removeBackticks(coef) |
    removeBackticks(colnames(design$matrix)) %in% removeBackticks(coef)
}

# Splits `design` into the `tested` columns that `coef` selects and linearly independent `nuisance`
# columns. `labels`, `terms` and `baselines` describe the tested columns in results, and
# `groupCount` is the maximum number of groups in a tested term.
selectContrasts <- function(design, coef) {
  isTested <- findTestedColumns(design, coef)
  checkTestedTermsVary(design, isTested)
  centred <- centrePowers(centreModerators(design, isTested), design, isTested)
  tested <- centred$matrix[, isTested, drop = FALSE]
  list(
    tested = tested,
    nuisance = dropRedundantColumns(centred$matrix[, !isTested, drop = FALSE], tested),
    labels = paste0(colnames(tested), centred$conditions),
    terms = design$terms[isTested],
    baselines = design$baselines[isTested],
    groupCount = 1 + max(table(design$terms)[design$terms[isTested]])
  )
}

isConstant <- function(values) {
  NROW(unique(values)) == 1
}

checkTestedTermsVary <- function(design, isTested) {
  isConstantColumn <- apply(design$matrix, 2, isConstant)
  terms <- setdiff(design$terms[isTested], c("(Intercept)", design$terms[!isConstantColumn]))
  if (length(terms) > 0) {
    stopWith(
      "design",
      sprintf(
        "The tested term %s is constant across samples, so its effect cannot be estimated.",
        formatNames(terms)
      )
    )
  }
}
