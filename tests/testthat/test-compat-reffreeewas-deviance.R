test_that("the deviance equals its definition", {
  betas <- withr::with_seed(3, insertMissing(mixed$betas, 0.02))
  fit <- suppressOutput(RefFreeCellMix(betas, K = 2))
  draw <- c(1:9, 1, 2, 2)
  refit <- suppressOutput(RefFreeCellMix(betas[, draw], fit$Mu, iters = 3))
  variance <- rowMeans((betas[, draw] - tcrossprod(refit$Mu, refit[[2]]))^2, TRUE)
  outOfBagResiduals <- betas[, 10:12] - tcrossprod(refit$Mu, projectMix(betas[, 10:12], refit$Mu))
  expected <- -2 * sum(dnorm(outOfBagResiduals, 0, sqrt(variance), log = TRUE), na.rm = TRUE) / 3
  expectClose(
    deviance(fit, betas, bootstrapIterations = 3, bootstrapIndices = draw),
    expected,
    1e-6
  )
  expect_identical(deviance(fit, betas, bootstrapIterations = 3, bootstrapIndices = 1:12), NA_real_)
  expectClose(
    fit$incrementalChangeSummary[[10]],
    summary(c(abs(fit$Mu - suppressOutput(RefFreeCellMix(betas, K = 2, iters = 9))$Mu)))
  )
})
