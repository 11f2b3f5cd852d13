test_that("failed arrays are named in a warning and excluded from the fit", {
  withr::local_seed(12)
  betas <- threeTypeMixtures$betas
  betas[, 1] <- runif(1100)
  betas[, 20] <- sample(betas[, 20])
  expect_warning(
    fit <- factorize(betas, 3, cpgs = 500),
    "\"sample1\", \"sample20\"",
    class = "methprism_warning_failed"
  )
  expect_true(all(is.na(fit$proportions[c(1, 20), ])))
  expect_identical(
    fit$proportions[-c(1, 20), ],
    factorize(betas[, -c(1, 20)], 3, cpgs = 500)$proportions
  )
  expect_identical(suppressWarnings(chooseK(betas, 1:5, 10))$k, 3L)
  expect_false(anyNA(suppressOutput(factorize(betas, 3, screen = FALSE))$proportions))

  block <- methprism:::newMatrixBlock(betas[, 1:12])
  augmented <- rbind(betas, sqrt(1100))
  expected <- sapply(1:12, function(j) {
    sort(abs(lm.fit(augmented[, setdiff(1:8, j)], augmented[, j])$residuals[1:1100]))[661]
  })
  expectClose(
    methprism:::callCore(methprism:::core_compute_outlier_scores, block, 1:8),
    expected,
    1e-3
  )
})

test_that("a rare cell type or a few samples of another tissue pass screening", {
  withr::local_seed(13)
  otherTissue <- simulateMixtures(simulatePurified(1100, 2)$methylomes, 3)$betas
  rareType <- sorted$methylomes[1:1100, 4] + rnorm(1100, 0, 0.015)
  betas <- unname(cbind(threeTypeMixtures$betas, rareType, otherTissue))
  expect_false(anyNA(suppressOutput(factorize(betas, 3))$proportions))
})

test_that("constant and all-zero arrays fail screening, and low coverage passes", {
  withr::local_seed(18)
  betas <- threeTypeMixtures$betas
  betas[, 1:3] <- rnorm(3300, 0.5, 0.03)
  betas[, 4] <- 0
  expect_identical(which(is.na(suppressWarnings(factorize(betas, 3))$proportions$C1)), 1:4)

  skip_if_not_installed("SummarizedExperiment")
  coverage <- matrix(rep(c(5, 60), c(6, 44)), 1100, 50, byrow = TRUE)
  reads <- newSummarizedExperiment(list(
    M = array(rbinom(55000, coverage, threeTypeMixtures$betas), dim(coverage)),
    Cov = coverage
  ))
  expect_false(anyNA(suppressOutput(factorize(reads, 3))$proportions))
})
