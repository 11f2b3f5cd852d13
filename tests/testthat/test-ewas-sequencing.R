test_that("betas of 0 neither mask an effect nor cause false positives from depth differences", {
  withr::local_seed(8)
  data <- data.frame(group = rep(0:1, each = 50))
  meanBetas <- replace(matrix(0.03, 2000, 100), col(matrix(0, 2000, 100)) > 50 & 1:2000 <= 50, 0.04)
  betas <- matrix(rbeta(2e5, 400 * meanBetas, 400 * (1 - meanBetas)), 2000)
  betas[1:50, 100] <- 0
  betas[51, ] <- 0.5 * (1 - data$group) + c(runif(50, 0, 0.01), rep(0, 50))
  betas[52, ] <- c(rnorm(99, 0.7 + 0.05 * data$group[-100], 0.03), 0)
  expect_message(tests <- ewas(betas, ~group, data), "52 CpGs", class = "methprism_message_extreme")
  expect_lt(tests$fdr[52], 0.05)
  expect_gt(sum(tests$fdr[1:50] < 0.05), 42)
  expect_lt(tests$fdr[51], 1e-10)

  depth <- 1 + rpois(5e5, rep(c(30, 10), each = 2.5e5))
  reads <- matrix(rbinom(5e5, depth, plogis(rnorm(5000, 0, 2.5))) / depth, 5000)
  expect_message(tests <- ewas(reads, ~group, data), class = "methprism_message_scale")
  expect_identical(attr(tests, "scale"), "beta")
  expect_lte(sum(tests$fdr < 0.05, na.rm = TRUE), 1)
  expect_warning(ewas(reads, ~group, data, scale = "M"), class = "methprism_warning_scale")
  skip_if_not_installed("SummarizedExperiment")
  counts <- newSummarizedExperiment(list(M = round(reads * depth), Cov = array(depth, dim(reads))))
  countResults <- ewas(counts, ~group, data)
  expect_identical(countResults$estimate, tests$estimate)
  binomialVariance <- rowMeans(reads) *
    (1 - rowMeans(reads)) *
    rowSums(1 / array(depth, dim(reads))) /
    50^2
  expectClose(countResults$se, pmax(tests$se, sqrt(binomialVariance)))

  # In a small group with low coverage, all reads often agree by chance.
  depth <- matrix(1 + rpois(8e4, rep(c(40, 4), c(64e3, 16e3))), 2000)
  lowCoverage <- newSummarizedExperiment(list(
    M = array(rbinom(8e4, depth, rbeta(2000, 0.3, 0.3)), dim(depth)),
    Cov = depth
  ))
  data <- data.frame(group = rep(0:1, c(32, 8)), pair = rep(1:20, each = 2))
  for (block in list(NULL, "pair")) {
    expect_lte(sum(ewas(lowCoverage, ~group, data, block = block)$fdr < 0.05, na.rm = TRUE), 3)
  }
})

simulateBinomialInput <- function(cpgCount, sampleCount, contrastCount = 2) {
  coverage <- matrix(as.double(rpois(cpgCount * sampleCount, 2)), cpgCount, sampleCount)
  betas <- rbinom(length(coverage), coverage, runif(cpgCount)) / coverage
  list(
    block = list(values = betas, coverage = coverage),
    model = list(
      q = matrix(rnorm(sampleCount * 3), sampleCount, 3),
      contrasts = matrix(rnorm(3 * contrastCount), 3, contrastCount)
    ),
    unscaled = matrix(runif(cpgCount * contrastCount), cpgCount, contrastCount)
  )
}

computeExpectedBinomialSe <- function(block, model, unscaled) {
  weights <- (model$q %*% model$contrasts)^2
  isObserved <- !is.na(block$values)
  meanBeta <- rowMeans(block$values, na.rm = TRUE)
  inverseSums <- replace(1 / block$coverage, !isObserved, 0) %*% weights
  unscaled * sqrt(pmax(meanBeta * (1 - meanBeta), 0) * inverseSums / (isObserved %*% weights))
}

expectBinomialSe <- function(input) {
  actual <- do.call(computeBinomialSe, input)
  expect_equal(actual, do.call(computeExpectedBinomialSe, input), tolerance = 1e-12)
  invisible(actual)
}

test_that("binomial standard errors match the R formula for any dimensions", {
  withr::local_seed(1)
  for (sampleCount in c(0, 1, 4, 7)) {
    for (cpgCount in c(0, 1, 1100)) {
      expectBinomialSe(simulateBinomialInput(cpgCount, sampleCount))
    }
  }
  expectBinomialSe(simulateBinomialInput(5, 6, contrastCount = 0))
})

test_that("binomial standard errors handle missing and degenerate values", {
  withr::local_seed(2)
  input <- simulateBinomialInput(9, 6)
  input$model$q[1, ] <- 0
  input$block$values[] <- 0.4
  input$block$coverage[] <- 5
  input$block$values[1, ] <- NA
  # The only observed sample has a weight of 0.
  input$block$values[2, -1] <- NA
  input$unscaled[3, ] <- NA
  input$block$coverage[4:5, 2] <- NA
  input$block$values[5, 2] <- NA
  input$block$values[6:8, ] <- c(0, 1, 1.01)
  input$block$coverage[9, 4] <- 0
  se <- expectBinomialSe(input)
  expect_identical(which(is.na(se[, 1])), 1:4)
  expect_identical(se[6:9, 1], c(0, 0, 0, Inf))
})

test_that("binomial standard errors do not depend on the thread count or the block boundaries", {
  withr::local_seed(3)
  input <- simulateBinomialInput(4000, 51, contrastCount = 5)
  se <- withr::with_options(list(methprism.threads = 1), expectBinomialSe(input))
  withr::local_options(methprism.threads = 2)
  expect_identical(do.call(computeBinomialSe, input), se)
  rows <- 300:900
  block <- lapply(input$block, function(values) values[rows, ])
  expect_identical(computeBinomialSe(block, input$model, input$unscaled[rows, ]), se[rows, ])
})

test_that("binomial standard errors reject mismatched dimensions and invalid types", {
  withr::local_seed(4)
  input <- simulateBinomialInput(5, 6)
  expectCoreError <- function(pattern, ...) {
    invalidInput <- modifyList(input, list(...))
    expect_error(do.call(computeBinomialSe, invalidInput), pattern, class = "methprism_error_core")
  }
  expectCoreError("coverage.nrows", block = list(coverage = matrix(1, 4, 6)))
  expectCoreError("coverage.ncols", block = list(coverage = matrix(1, 5, 7)))
  expectCoreError("q.nrows", model = list(q = matrix(1, 5, 3)))
  expectCoreError("contrasts.nrows", model = list(contrasts = matrix(1, 4, 2)))
  expectCoreError("unscaled.nrows", unscaled = matrix(1, 4, 2))
  expectCoreError("unscaled.ncols", unscaled = matrix(1, 5, 1))
  expectCoreError("a matrix", block = list(coverage = NULL))
  expectCoreError("a double vector", block = list(coverage = matrix("1", 5, 6)))
})
