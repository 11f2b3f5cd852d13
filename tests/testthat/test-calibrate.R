test_that("calibration is a regression per cell type, scored by leave-one-out", {
  estimates <- deconvolve(0.05 + 0.9 * mixed$betas, blood, "qp")
  calibration <- calibrateProportions(estimates, mixed$proportions)
  expectClose(calibration$coefficients[3, -1], coef(lm(mixed$proportions$NK ~ estimates$NK)))
  leaveOneOut <- lapply(1:12, function(i) {
    predict(calibrateProportions(estimates[-i, ], mixed$proportions), estimates[i, 6:1])
  })
  expect_equal(
    100 * calibration$error[["after"]],
    computeRmsePoints(do.call(rbind, leaveOneOut), mixed$proportions)
  )
  extreme <- predict(calibration, `colnames<-`(diag(6), colnames(blood)))
  expect_true(all(extreme >= 0))
  expectClose(rowSums(extreme), rep(1, 6))

  purified <- readRealData("blood_purified")
  laboratory <- readRealData("blood_mixtures")
  estimates <- mergeCd8Subtypes(deconvolve(
    laboratory$beta,
    cellLibrary(purified$beta, purified$pheno$CellType)
  ))
  expect_lt(calibrateProportions(estimates, laboratory$truth)$error[["after"]], 0.008)
})
