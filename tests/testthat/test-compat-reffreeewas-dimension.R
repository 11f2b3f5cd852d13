test_that("EstDimIC() is correct when `Krange` does not start at 0", {
  residuals <- withr::with_seed(
    7,
    tcrossprod(matrix(rnorm(1200), 300), matrix(rnorm(240), 60)) + rnorm(18000)
  )
  fullRange <- EstDimIC(residuals, 0:8)
  expect_identical(fullRange$best[2], 4L)
  expect_equal(
    EstDimIC(residuals, 3:8),
    list(icTable = fullRange$icTable[4:9, ], best = fullRange$best)
  )
  expect_identical(EstDimRMT(residuals)$dim, 4L)
})
