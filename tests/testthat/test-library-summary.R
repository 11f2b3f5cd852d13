test_that("`expectedError` matches the RMSE on noisy mixtures", {
  withr::local_seed(3)
  mixtures <- simulateMixtures(blood, 3000, concentration = 20)
  scores <- scoreProportions(
    deconvolve(mixtures$betas, blood, "qp", "nonNegative"),
    mixtures$proportions
  )
  librarySummary <- summary(bundledLibrary("bloodEPIC"))
  expect_equal(librarySummary$types$expectedError / scores$rmse, rep(1, 6), tolerance = 0.05)
  expect_identical(unlist(librarySummary$pairs[1, 1:2], use.names = FALSE), c("CD8T", "CD4T"))
})
