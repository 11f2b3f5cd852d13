# A reference implementation of the model in ?deconvolve, run for 100 iterations.
# `computeKnownVariance(w, fitted)` returns the variance of each CpG from the noise model or the
# read counts, at proportions `w` and fitted values `fitted`.
solveReferenceAdaptive <- function(
  y,
  means,
  loadings = NULL,
  computeKnownVariance = function(w, fitted) 0
) {
  k <- ncol(means)
  isObserved <- !is.na(y)
  penalty <- c(numeric(k), c(0.01, 0.05, 0.1)^-2, rep(1, length(loadings) / length(y)))
  coefficients <- solveReferenceQp(y, means, "nonNegative")
  fitted <- drop(means %*% coefficients)
  for (iteration in 1:100) {
    w <- proportions(coefficients[1:k])
    f <- drop(means %*% w)
    design <- cbind(means, 1, f * (1 - f), f * (1 - f) * (1 - 2 * f), loadings)
    computeVariance <- function(excess) {
      computeKnownVariance(w, fitted) + excess * (0.05 + f * (1 - f))
    }
    computeRobustScale <- function(excess) {
      median(abs(y - fitted)[isObserved] / sqrt(computeVariance(excess)[isObserved])) / 0.6745
    }
    excess <- if (computeRobustScale(1e-12) > 1) {
      uniroot(\(e) computeRobustScale(e) - 1, c(1e-12, 9), tol = 1e-12)$root
    } else {
      0
    }
    variances <- computeRobustScale(excess)^2 * computeVariance(excess)
    weights <- (pmin(1, 1.345 * sqrt(variances) / abs(y - fitted)) / variances)[isObserved]
    coefficients <- quadprog::solve.QP(
      crossprod(design[isObserved, ], weights * design[isObserved, ]) + diag(penalty),
      crossprod(design[isObserved, ], weights * y[isObserved]),
      diag(length(penalty))[, 1:k],
      numeric(k)
    )$solution
    fitted <- drop(design %*% coefficients)
  }
  proportions(coefficients[1:k])
}

distortBetas <- function(betas) plogis(0.75 * qlogis(pmin(pmax(betas, 0.005), 0.995)) - 0.2)

simulateReadCounts <- function(betas, depth) {
  coverage <- array(depth, dim(betas), dimnames(betas))
  methylated <- array(rbinom(length(betas), coverage, betas), dim(betas), dimnames(betas))
  newSummarizedExperiment(list(M = methylated, Cov = coverage))
}

test_that("adaptive equals the documented model, with and without a noise model", {
  withr::local_seed(1)
  betas <- distortBetas(simulateMixtures(blood, 6, concentration = 0.5)$betas)
  betas[, 4:6] <- insertMissing(betas[, 4:6], 0.2)
  betas[sample.int(length(betas), 100)] <- runif(100)
  # The core stops when every proportion changes by less than 2e-4.
  expectClose(t(deconvolve(betas, blood)), apply(betas, 2, solveReferenceAdaptive, blood), 5e-4)

  library <- selectOptimal(sorted$betas, sorted$cellType, 161)
  betas <- distortBetas(simulateMixtures(sorted$methylomes, 4)$betas[rownames(library), ])
  computeKnownVariance <- function(w, fitted) drop(library$noise$variances %*% w^2) + 0.015^2
  expected <- apply(
    betas,
    2,
    solveReferenceAdaptive,
    library$means,
    library$noise$loadings,
    computeKnownVariance
  )
  expectClose(t(deconvolve(betas, library)), expected, 5e-4)
})

test_that("adaptive estimates sum to 1 and are robust to scale, offset and curvature", {
  withr::local_seed(2)
  exact <- simulateMixtures(blood, 30, concentration = 0.5, noise = 0)
  expectClose(deconvolve(exact$betas, blood), exact$proportions, 1e-6)
  for (run in 1:20) {
    scale <- runif(1, 0.6, 1.05)
    betas <- runif(1, 0, 1.05 - scale) + scale * exact$betas
    estimates <- deconvolve(if (run == 1) distortBetas(exact$betas) else betas, blood)
    expectClose(estimates, exact$proportions, 0.01)
    expectClose(rowSums(estimates), rep(1, 30), 1e-12)
    expect_gte(min(estimates), 0)
  }
})

test_that("`constraint` does not select the method, and adaptive accepts only sumToOne", {
  expect_identical(
    deconvolve(mixed$betas, blood, constraint = "sumToOne"),
    deconvolve(mixed$betas, blood)
  )
  expect_snapshot(deconvolve(mixed$betas, blood, constraint = "nonNegative"), error = TRUE)
})

test_that("adaptive is accurate with other laboratories' libraries, and its intervals cover", {
  truth <- new.env()
  sys.source(getSharedPath("truth.R"), truth)
  pairs <- withr::with_preserve_seed(truth$truthPairs(getSharedPath()))
  errors <- sapply(c("adaptive", "qp", "robust"), function(method) {
    sapply(pairs, truth$pairError, function(x, reference) deconvolve(x, reference, method))
  })
  expect_lt(exp(mean(log(errors[, "adaptive"]))), 2.75)
  expect_lt(max(errors[, "adaptive"] / pmin(errors[, "qp"], errors[, "robust"])), 1.1)

  coverage <- sapply(pairs[startsWith(names(pairs), "laboratory")], function(pair) {
    intervals <- suppressWarnings(proportionIntervals(pair$x, pair$reference))
    getLimits <- function(side) {
      limits <- matrix(intervals[[side]], ncol(pair$x), byrow = TRUE)
      truth$summed(`colnames<-`(limits, colnames(pair$reference)), pair$groups)
    }
    mean(getLimits("lower") <= pair$truth & pair$truth <= getLimits("upper"))
  })
  expect_gte(mean(coverage), 0.9)
  expect_gte(min(coverage), 0.75)
})

test_that("reads are weighted by coverage, and the misfit allows for binomial noise", {
  withr::local_seed(3)
  exact <- simulateMixtures(blood, 60, noise = 0)
  reads <- simulateReadCounts(exact$betas, c(2, 100))
  betas <- SummarizedExperiment::assay(reads, "M") / SummarizedExperiment::assay(reads, "Cov")
  expect_lt(
    computeRmsePoints(deconvolve(reads, blood), exact$proportions),
    0.6 * computeRmsePoints(suppressWarnings(deconvolve(betas, blood)), exact$proportions)
  )
  for (depth in c(3, 10, 30)) {
    lowCoverage <- simulateReadCounts(exact$betas, depth)
    estimates <- suppressWarnings(
      deconvolve(lowCoverage, blood),
      classes = "methprism_warning_missingType"
    )
    expect_true(with(assessFit(lowCoverage, blood), all(misfit < misfitLimit)))
    expect_lt(
      computeRmsePoints(estimates, exact$proportions),
      1.15 * computeRmsePoints(deconvolve(lowCoverage, blood, "qp"), exact$proportions)
    )
    expect_lte(mean(assessFit(lowCoverage, blood)$poorFit), 0.05)
  }
  shuffled <- `rownames<-`(exact$betas[sample(600), ], rownames(blood))
  expect_true(all(suppressWarnings(assessFit(simulateReadCounts(shuffled, 10), blood))$poorFit))
})
