# Initial methylomes for the factorization of a block.

# Pairwise distances take quadratic time in the sample count, and `maxInitializationSamples` samples
# suffice for initialization.
maxInitializationSamples <- 2000

subsampleForInitialization <- function(block) {
  subsetBlockSamples(
    block,
    getEvenlySpacedIndices(countBlockColumns(block), maxInitializationSamples)
  )
}

computeSampleDistances <- function(block, distance = "euclidean") {
  sampleCount <- checkLimit(countBlockColumns(block), "samples to compare in pairs")
  # The Minkowski distance equals the Euclidean at its default power of 2, and callers cannot pass
  # another power.
  metric <- if (!distance %in% c("euclidean", "minkowski")) distance
  distances <- structure(
    callCore(core_compute_distances, block, metric),
    Size = sampleCount,
    class = "dist"
  )
  if (anyNA(distances)) {
    # A pair of samples with no observed CpG in common gets the maximum distance.
    distances[is.na(distances)] <- max(distances, 0, na.rm = TRUE)
  }
  distances
}

clusterSamples <- function(block, ..., distance = "euclidean") {
  if (countBlockColumns(block) > 1) clusterDistances(computeSampleDistances(block, distance), ...)
}

clusterDistances <- function(distances, ...) {
  force(distances)
  tryCatch(stats::hclust(distances, ...), error = function(error) {
    stopWith("argument", "`hclust()` failed to cluster the samples.", x = conditionMessage(error))
  })
}

# Returns `k` columns of group means, recycled if `groups` has fewer than `k` levels.
initializeFromGroups <- function(block, groups, k) {
  computeGroupMeans(block, groups)[, rep_len(seq_len(max(groups)), k), drop = FALSE]
}

computeClusterMeans <- function(block, tree, k) {
  clusters <- if (is.null(tree)) {
    rep(1L, countBlockColumns(block))
  } else {
    as.integer(stats::cutree(tree, min(k, countBlockColumns(block))))
  }
  initializeFromGroups(block, clusters, k)
}

# Returns the left singular vectors, with signs chosen to agree with the majority of samples, then
# thresholded at their medians or, if `useRanks`, converted to ranks.
initializeFromSvd <- function(block, k = Inf, useRanks = FALSE) {
  start <- callCore(core_compute_svd_start, block, limitSvdRank(block, k), useRanks)
  if (is.finite(k)) start[, rep_len(seq_len(ncol(start)), k), drop = FALSE] else start
}

# Returns `k` columns, each the mean of up to two randomly drawn samples.
initializeFromRandomSamples <- function(block, k) {
  sampleIndices <- sample.int(countBlockColumns(block), min(countBlockColumns(block), 2 * k))
  initializeFromGroups(
    subsetBlockSamples(block, sampleIndices),
    rep_len(seq_len(k), length(sampleIndices)),
    k
  )
}

# Replaces the nearest column of `start` by each column of `known`. Missing values in `known` are
# filled from the replaced column.
insertKnownMethylomes <- function(start, known, k) {
  if (is.null(known)) {
    return(start)
  }
  if (ncol(start) < k) {
    start <- cbind(matrix(rowMeans(start), nrow(start), k - ncol(start)), start)
    return(replace(start, which(!is.na(known)), known[!is.na(known)]))
  }
  freeColumns <- seq_len(k)
  for (j in seq_len(ncol(known))) {
    nearestColumn <- freeColumns[which.min(colSums(
      (start[, freeColumns, drop = FALSE] - known[, j])^2,
      na.rm = TRUE
    ))]
    known[is.na(known[, j]), j] <- start[is.na(known[, j]), nearestColumn]
    freeColumns <- setdiff(freeColumns, nearestColumn)
  }
  cbind(known, start[, freeColumns, drop = FALSE])
}
