test_that("known methylomes stay fixed while the others are estimated", {
  known <- sorted$methylomes[1000:1, c("B", "A")]
  fit <- factorize(threeTypeMixtures$betas, 3, known = known)
  expect_identical(fit$methylomes[rownames(known), 1:2], known)
  expect_lt(
    computeRmsePoints(setNames(fit$proportions, c("B", "A", "C")), threeTypeMixtures$proportions),
    2
  )
  expect_error(
    factorize(threeTypeMixtures$betas, 2, known = known),
    class = "methprism_error_argument"
  )
})

test_that("a small `known` library fixes its components, and all CpGs fit the others", {
  means <- sorted$methylomes[1:1100, ]
  known <- means[order(-abs(means[, "A"] - means[, "B"]))[1:60], c("A", "B")]
  fit <- factorize(threeTypeMixtures$betas, 3, known = known, cpgs = 500)
  expect_gte(length(fit$fitted), 500)
  expect_identical(fit$methylomes[rownames(known), 1:2], known)
  expect_lt(
    computeRmsePoints(setNames(fit$proportions, c("A", "B", "C")), threeTypeMixtures$proportions),
    2
  )
  expect_warning(
    factorize(threeTypeMixtures$betas, 3, known = known[1:12, ]),
    "12 of",
    class = "methprism_warning_absent"
  )

  skip_if_not_installed("SummarizedExperiment")
  positions <- data.frame(chr = "chr1", pos = 100L * (1:1100), row.names = rownames(means))
  coverage <- array(100, dim(threeTypeMixtures$betas))
  methylated <- withr::with_seed(
    16,
    array(rbinom(55000, 100, threeTypeMixtures$betas), dim(coverage))
  )
  reads <- newSummarizedExperiment(
    list(M = methylated, Cov = coverage),
    rowData = `rownames<-`(positions, NULL)
  )
  fit <- factorize(reads, 3, known = known, positions = positions)
  expect_lt(
    computeRmsePoints(setNames(fit$proportions, c("A", "B", "C")), threeTypeMixtures$proportions),
    3
  )
})

test_that("a redundant component is merged into the known cell types", {
  mixtures <- withr::with_seed(
    19,
    simulateMixtures(blood, 60, concentration = c(8, 14, 5, 5, 8, 60))
  )
  betas <- 0.05 + 0.9 * mixtures$betas
  expect_warning(
    fit <- suppressMessages(factorize(betas, 7, known = blood)),
    "6 components, not 7",
    class = "methprism_warning_known"
  )
  expect_named(fit$proportions, colnames(blood))
  expect_lt(computeRmsePoints(fit$proportions, mixtures$proportions), 3)
  expect_identical(fit$methylomes[fit$fitted, ], blood[fit$fitted, ])
  expect_named(predict(fit, betas), colnames(blood))
  residuals <- betas - tcrossprod(fit$methylomes, as.matrix(fit$proportions))
  expect_equal(fit$objective[fit$iterations], sum(residuals[fit$fitted, ]^2))
})

test_that("known cell types keep their proportions in real blood and placenta", {
  studies <- list(
    list(readRealData("arthritis_markers")$beta, "blood450k"),
    list(readRealData("placenta")$beta, readRealData("centroids")$placenta)
  )
  for (study in studies) {
    fit <- suppressWarnings(suppressOutput(factorize(study[[1]], 7, known = study[[2]])))
    expected <- suppressWarnings(suppressOutput(deconvolve(study[[1]], study[[2]])))
    expect_lt(computeRmsePoints(fit$proportions, expected), 10)
  }
})
