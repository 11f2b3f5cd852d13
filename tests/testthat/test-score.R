test_that("scores equal their definitions, with samples and types matched by name", {
  estimates <- deconvolve(mixed$betas, blood)
  scores <- scoreProportions(estimates, mixed$proportions)
  expectClose(
    scores[c("rmse", "bias", "rSquared")],
    list(
      sqrt(colMeans((estimates - mixed$proportions)^2)),
      colMeans(estimates - mixed$proportions),
      diag(cor(estimates, mixed$proportions))^2
    )
  )
  expect_snapshot(reordered <- scoreProportions(estimates, 100 * mixed$proportions[12:1, 6:1]))
  expect_equal(reordered, scores)
  expect_snapshot(scoreProportions(estimates, mixed$proportions[-2, ]), error = TRUE)
})
