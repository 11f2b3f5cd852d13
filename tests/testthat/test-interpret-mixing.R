test_that("mixingMatrix() and remixProportions() recover the reference cell types", {
  fit <- factorize(threeTypeMixtures$betas, 3)
  mixing <- suppressOutput(mixingMatrix(fit, sorted$methylomes))
  expect_setequal(mixing$label, c("A", "B", "C"))
  expect_equal(
    mixingMatrix(cbind(pure = blood[, 1], even = rowMeans(blood)), blood)$entropy,
    c(0, 1)
  )
  expect_lt(
    computeRmsePoints(
      suppressOutput(remixProportions(fit, sorted$methylomes))[1:3],
      threeTypeMixtures$proportions
    ),
    computeMatchedError(fit, threeTypeMixtures$proportions)
  )
})
