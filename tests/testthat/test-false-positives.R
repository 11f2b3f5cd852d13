test_that("false positive rates reproduce Figure 5A of the RESET paper", {
  fractions <- as.matrix(study$proportions)
  withr::local_seed(5)
  controls <- 50 * c(0.1, 0.15, 0.05, 0.05, 0.1, 0.55)
  cases <- t(controls + outer(c(-1, -1, 0, 0, 0, 2), c(0, 0.5, 1.5)))
  rates <- simulateFalsePositives(
    blood,
    200,
    controls,
    cases,
    errors = list(good = 0.015, poor = 0.05),
    cpgs = 300,
    studies = 30
  )
  ratesByAdjustment <- split(rates$typeIError, rates$adjustment)
  expect_false(is.unsorted(ratesByAdjustment$none))
  expectClose(ratesByAdjustment$`true proportions`, rep(0.05, 3), 0.01)
  expect_false(is.unsorted(c(
    ratesByAdjustment$`true proportions`[3],
    ratesByAdjustment$good[3],
    ratesByAdjustment$poor[3],
    ratesByAdjustment$none[3]
  )))
  expect_equal(median(estimatePrecision(study$betas, fractions)), 500, tolerance = 0.05)
})
