# Builds the models that the core fits to every CpG.

# Returns the model that the core uses to estimate the `tested` columns, adjusted for the `nuisance`
# columns. Redundant `nuisance` columns are dropped. If `estimates` is FALSE, only the joint test is
# computed. `robust` holds the `adjustment` and `maxKurtosis` of robust standard errors. `blocks`
# holds the block index of each sample (`of`) and the within-block `correlation`.
buildLinearModel <- function(
  nuisance,
  tested,
  scale = "beta",
  estimates = TRUE,
  robust = NULL,
  blocks = NULL
) {
  matrix <- checkTermsEstimable(cbind(
    nuisance[, findIndependentColumns(nuisance), drop = FALSE],
    tested
  ))
  decomposition <- qr(matrix)
  selectionMatrix <- diag(ncol(matrix))[,
    ncol(matrix) - ncol(tested) + seq_len(ncol(tested) * estimates),
    drop = FALSE
  ]
  list(
    q = qr.Q(decomposition),
    contrasts = if (length(selectionMatrix) > 0) {
      backsolve(qr.R(decomposition), selectionMatrix, transpose = TRUE)
    } else {
      selectionMatrix
    },
    tested = ncol(tested),
    scale = scale,
    robust = robust,
    blocks = blocks
  )
}

# Returns the model that tests `contrasts`, adjusted for `proportions` unless it is NULL. `blocks`
# is the block index of each sample.
buildAdjustedModel <- function(proportions, contrasts, blocks, scale, robust) {
  design <- cbind(contrasts$nuisance, contrasts$tested)
  nuisance <- cbind(contrasts$nuisance, selectAdjustmentColumns(proportions, design))
  if (!spansConstant(nuisance)) {
    stopWith(
      "design",
      "`design` needs an untested intercept, or the test would compare methylation with 0.",
      i = "Remove `0 +` or `- 1` from `design`, and do not test the intercept."
    )
  }
  blocks <- if (!is.null(blocks)) list(of = blocks, correlation = 0)
  buildLinearModel(nuisance, contrasts$tested, scale, robust = robust, blocks = blocks)
}

# Returns the non-zero columns of `proportions` as covariates. If the row sums are constant up to
# rounding and `design` spans the intercept, the largest column is dropped to avoid collinearity.
selectAdjustmentColumns <- function(proportions, design) {
  if (is.null(proportions)) {
    return(NULL)
  }
  proportions <- proportions[, colSums(proportions != 0) > 0, drop = FALSE]
  totals <- rowSums(proportions)
  hasConstantSum <- ncol(proportions) > 0 &&
    mean(totals) > 0.5 &&
    diff(range(totals)) <= 1e-3 * mean(totals)
  if (hasConstantSum && spansConstant(design)) {
    proportions[, -which.max(colSums(proportions)), drop = FALSE]
  } else {
    proportions
  }
}

# Returns one model per element of `study$proportions`, which tests it against the intercept alone.
buildCompositionModels <- function(study) {
  intercept <- study$design$matrix
  lapply(study$proportions, function(proportions) {
    columns <- cbind(intercept, selectAdjustmentColumns(proportions, intercept))
    buildLinearModel(
      intercept,
      columns[, findIndependentColumns(columns)[-1], drop = FALSE],
      estimates = FALSE
    )
  })
}
