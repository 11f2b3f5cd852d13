# Detects linear dependence among the columns of a design matrix.

checkTermsEstimable <- function(matrix) {
  checkLimit(ncol(matrix), "design columns")
  checkFiniteDesign(matrix)
  if (nrow(matrix) <= ncol(matrix)) {
    stopWith(
      "design",
      sprintf(
        "%s are too few for a design matrix with %s.",
        formatCount(nrow(matrix), "sample"),
        formatCount(ncol(matrix), "column")
      ),
      i = "Each covariate, factor level and cell type adds a column. Remove some terms."
    )
  }
  decomposition <- qr(matrix)
  if (decomposition$rank < ncol(matrix)) {
    aliasedIndices <- decomposition$pivot[seq.int(decomposition$rank + 1, ncol(matrix))]
    scaledCoefficients <- abs(qr.coef(decomposition, matrix[, aliasedIndices, drop = FALSE])) *
      sqrt(colSums(matrix^2))
    collinearNames <- colnames(matrix)[which(
      rowSums(scaledCoefficients) > 1e-6 * sqrt(sum(matrix[, aliasedIndices]^2))
    )]
    stopWith(
      "design",
      sprintf(
        "The design cannot be estimated: %s %s.",
        formatNames(colnames(matrix)[aliasedIndices], 20),
        if (length(collinearNames) > 0) {
          paste("is a linear combination of", formatNames(collinearNames, 20))
        } else {
          "is 0 in every sample"
        }
      ),
      i = if (length(collinearNames) > 0) {
        "These terms are confounded, as when cases and controls are on separate plates."
      },
      i = "Remove one of the terms, or merge some of its levels."
    )
  }
  matrix
}

findIndependentColumns <- function(matrix) {
  decomposition <- qr(matrix)
  sort(decomposition$pivot[seq_len(decomposition$rank)])
}

spansConstant <- function(matrix) {
  !(ncol(matrix) + 1) %in% findIndependentColumns(cbind(matrix, 1))
}

# Returns linearly independent columns of `nuisance` with the same span, so that a `tested` column
# that is collinear with a dropped column is still detected as not estimable.
dropRedundantColumns <- function(nuisance, tested = NULL) {
  isKept <- seq_len(ncol(nuisance)) %in% findIndependentColumns(nuisance)
  checkTermsEstimable(cbind(nuisance[, isKept, drop = FALSE], tested))
  if (!all(isKept)) {
    informWith(
      "redundant",
      sprintf(
        "Dropping %s from the design: %s.",
        formatCount(sum(!isKept), "redundant column"),
        formatNames(colnames(nuisance)[!isKept])
      ),
      i = "The remaining columns make an equivalent adjustment, so the results are unchanged."
    )
  }
  nuisance[, isKept, drop = FALSE]
}
