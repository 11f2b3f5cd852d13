# Row statistics, imputation and SVD of a block, computed by the core.

# Returns, for each row, the `means` of `groups`, the `count` of values, the within-group
# `variance`, the `f` statistic, the `minimum` and the `maximum`.
describeCpgs <- function(block, groups = rep(1L, countBlockColumns(block))) {
  callCore(core_summarise_rows, block, groups)
}

computeGroupMeans <- function(block, groups) {
  describeCpgs(block, groups)$means
}

# Returns `block` as a matrix with each NA replaced by its row mean, unless the entire row is NA.
imputeRowMeans <- function(block) {
  callCore(core_impute_row_means, block)
}

# Equivalent to `svd()` after `imputeRowMeans()`.
computeImputedSvd <- function(block, rank = Inf) {
  callCore(core_compute_svd, block, limitSvdRank(block, rank))
}

limitSvdRank <- function(block, rank) {
  min(
    rank,
    checkLimit(min(nrow(block$values), countBlockColumns(block)), "samples to compare in pairs")
  )
}
