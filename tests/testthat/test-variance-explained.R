test_that("varianceExplained() equals lm()'s R-squared", {
  fractions <- as.matrix(study$proportions)
  betas <- withr::with_seed(2, insertMissing(study$betas[1:50, ], 0.1))
  computeRSquared <- function(covariates) {
    apply(betas, 1, function(y) summary(lm(y ~ covariates))$r.squared)
  }
  result <- varianceExplained(betas, fractions, fractions[, 1:2])
  expectClose(result[2:3], list(computeRSquared(fractions), computeRSquared(fractions[, 1:2])))
  expect_identical(attr(result, "shareGreater"), 1)
})
