test_that("a sample's estimate is independent of the other samples and the thread count", {
  withr::local_seed(2)
  library <- selectOptimal(sorted$betas, sorted$cellType, 101)
  # A job of under 1e6 operations runs on one thread, and "qp" costs one operation per value.
  betas <- simulateMixtures(library, 2600)$betas
  expect_gt(length(library$means) * ncol(betas), 1e6)
  betas[, 1:200] <- insertMissing(betas[, 1:200], 0.1)
  for (method in names(methprism:::estimators)) {
    methodBetas <- if (method %in% c("svr", "lad")) betas[, 1:401] else betas
    expected <- withThreads(3, deconvolve(methodBetas, library, method))
    expect_identical(withThreads(1, deconvolve(methodBetas, library, method)), expected)
    expect_identical(deconvolve(methodBetas[, c(301, 8)], library, method), expected[c(301, 8), ])
  }
})

test_that("a sample with no positive coefficient is NA", {
  betas <- cbind(good = mixed$betas[, 1], inverted = 1 - mixed$betas[, 1], flat = 0.5)
  for (method in c("robust", "svr")) {
    expect_warning(
      estimates <- deconvolve(betas, blood, method),
      "\"inverted\", \"flat\"",
      class = "methprism_warning_unestimated"
    )
    expect_identical(rowSums(is.na(estimates)), c(good = 0, inverted = 6, flat = 6))
    expect_error(
      deconvolve(betas, blood, method, "nonNegative"),
      "allows only \"sumToOne\"",
      class = "methprism_error_argument"
    )
  }
})
