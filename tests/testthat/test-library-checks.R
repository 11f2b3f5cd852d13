test_that("results saved in format 1 reproduce their estimates", {
  saved <- readRDS(test_path("fixtures", "format-1.rds"))
  expect_equal(deconvolve(saved$betas, saved$library, "gls"), saved$estimates)
  expect_equal(predict(saved$fit, saved$betas), saved$projected)
  expect_equal(predict(saved$calibration, saved$estimates), saved$calibrated)
  expect_output(print(saved$choice), "K = 3")
})

test_that("every kind of format 1 library is migrated with all its fields", {
  saved <- readRDS(test_path("fixtures", "format-1-libraries.rds"))
  for (name in names(saved$libraries)) {
    library <- saved$libraries[[name]]
    expect_equal(deconvolveSmallLibrary(saved$betas, library, "qp"), saved$estimates[[name]])
    if (name != "hierarchy") {
      fields <- setdiff(names(library), "formatVersion")
      expect_identical(library[TRUE, TRUE][fields], library[fields])
      expect_setequal(names(library[TRUE, TRUE]), names(bundledLibrary("bloodEPIC")))
    }
  }
  expect_equal(as.matrix(saved$methylation[2:3, 2]), saved$betas[2:3, 2, drop = FALSE])
})
