# Diagnostics of a factorization, and the conditions that report them.

compareStarts <- function(runs, bestRun) {
  computeRmsDifference <- function(run) {
    squaredDistances <- as.matrix(stats::dist(t(cbind(bestRun$proportions, run$proportions))))^2
    k <- ncol(bestRun$proportions)
    squaredDistances <- squaredDistances[seq_len(k), k + seq_len(k), drop = FALSE]
    total <- 0
    for (i in seq_len(k)) {
      pair <- arrayInd(which.min(squaredDistances), dim(squaredDistances))
      total <- total + squaredDistances[pair]
      squaredDistances <- squaredDistances[-pair[1], -pair[2], drop = FALSE]
    }
    sqrt(total / length(bestRun$proportions))
  }
  list2DF(list(
    start = seq_along(runs),
    objective = vapply(runs, getFinalObjective, 1),
    converged = vapply(runs, `[[`, TRUE, "converged"),
    difference = vapply(runs, computeRmsDifference, 1)
  ))
}

# A pure cell type has markers at which its beta value differs from the mean of the other types by
# at least `minPureContrast`, in either direction.
minPureContrast <- 0.5

assessComponentPurity <- function(run, componentNames, knownCount) {
  methylomes <- run$methylomes
  total <- rowSums(methylomes)
  contrast <- vapply(
    seq_along(componentNames),
    function(j) {
      differences <- abs(methylomes[, j] - (total - methylomes[, j]) / (length(componentNames) - 1))
      stats::quantile(differences, 0.99, names = FALSE, na.rm = TRUE)
    },
    1
  )
  likelyPure <- replace(contrast >= minPureContrast, seq_len(knownCount), TRUE)
  list2DF(list(
    component = componentNames,
    largest = apply(run$proportions, 2, max),
    contrast = contrast,
    likelyPure = likelyPure
  ))
}

# Returns NULL unless at least half of the components have low contrast, which indicates a fit of
# mixtures. A single low contrast may only reflect two closely related cell types.
findImpureComponents <- function(fit) {
  impure <- fit$purity$component[which(!fit$purity$likelyPure)]
  if (2 * length(impure) >= nrow(fit$purity)) impure
}

# Returns the numerical rank of the fitted betas: the count of singular values above 3e-5 times the
# largest.
computeFittedRank <- function(methylomes, proportions) {
  gramMatrices <- lapply(list(methylomes, proportions), function(values) {
    crossprod(replace(values, is.na(values), 0))
  })
  eigenvalues <- Mod(
    eigen(gramMatrices[[1]] %*% gramMatrices[[2]], symmetric = FALSE, only.values = TRUE)$values
  )
  max(sum(eigenvalues > 1e-9 * max(eigenvalues)), 1)
}

warnIfFitDegenerate <- function(methylomes, proportions) {
  k <- ncol(methylomes)
  rank <- computeFittedRank(methylomes, proportions)
  if (rank < k) {
    warnWith(
      "degenerate",
      sprintf(
        "Only %s of the %s components are distinct: the others are zero or linearly dependent.",
        rank,
        k
      ),
      i = sprintf("The fitted beta values have rank %s. Use a smaller `k`.", rank)
    )
  }
  rank < k
}

reportFitDiagnostics <- function(fit, settings) {
  isDegenerate <- warnIfFitDegenerate(
    fit$methylomes[fit$fitted, , drop = FALSE],
    as.matrix(fit$proportions)
  )
  if (!fit$converged && settings$tolerance > 0) {
    warnWith(
      "convergence",
      sprintf(
        "The factorization did not converge in %s.",
        formatCount(fit$iterations, "iteration")
      ),
      i = "Increase `iterations`."
    )
  }
  impure <- findImpureComponents(fit)
  if (length(impure) > 0 && !isDegenerate) {
    informWith(
      "impure",
      sprintf(
        "Components %s are unlikely to be pure cell types: their contrast is below %s.",
        formatNames(impure, 20),
        minPureContrast
      ),
      i = "Low contrast is expected when one cell type dominates every sample, as in blood.",
      i = "Use these components as covariates, but do not report them as cell counts."
    )
  }
  fit
}
