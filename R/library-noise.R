# The noise model of a library, estimated from its sorted samples by the core. `selectOptimal()`
# minimises the predicted error under this model, and `method = "gls"` uses it as the covariance.

# The assumed standard deviation of one measurement of a mixture. It is not identifiable from
# between-donor variation in sorted samples, and it bounds the weight of a CpG whose sample variance
# is near 0 by chance.
measurementSd <- 0.015

getLibraryNoise <- function(library) {
  library$noise %||%
    fitLibraryNoise(
      getLibraryReplicates(library, "`method = \"gls\"`"),
      getReplicateGroups(library),
      library$means
    )
}

# Returns a list of `variances` (CpGs by types), `loadings` (CpGs by factors) and variance `floor`.
fitLibraryNoise <- function(replicates, groups, means, floor = measurementSd^2) {
  callCore(core_estimate_noise, replicates, groups, means, floor)
}

# Returns the indices (`members`) of the rows of `betas` that have a mean in every group, with their
# `means` and `noise` model.
fitMeansAndNoise <- function(betas, groups, floor = measurementSd^2) {
  means <- computeGroupMeans(newMatrixBlock(betas), groups)
  members <- which(!is.na(rowSums(means)))
  means <- means[members, , drop = FALSE]
  noise <- fitLibraryNoise(betas[members, , drop = FALSE], groups, means, floor)
  list(members = members, means = means, noise = noise)
}

subsetNoiseModel <- function(noise, rows, types = TRUE) {
  list(
    variances = noise$variances[rows, types, drop = FALSE],
    loadings = noise$loadings[rows, , drop = FALSE],
    floor = noise$floor
  )
}

# Returns the variance of each cell type's proportion under generalised least squares.
predictProportionVariances <- function(means, noise) {
  unwrapCoreResult(core_predict_variances(means, noise))
}

predictRmse <- function(means, noise) {
  sqrt(mean(predictProportionVariances(means, noise)))
}
