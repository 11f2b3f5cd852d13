validStudy <- localIdatStudy(simulateIdatBetas(4), teardown_env())
expected <- as.matrix(preprocessArrays(validStudy$arrays))

test_that("raw arrays print, and round-trip through an RDS file", {
  expect_snapshot(validStudy$arrays[, c(3, 1)])
  saveRDS(validStudy$arrays, path <- withr::local_tempfile(fileext = ".rds"))
  expect_identical(deconvolve(path, "blood12"), deconvolve(expected, "blood12"))
})

test_that("phenotypes stay aligned after reordering or renaming", {
  arrays <- validStudy$arrays
  arrays$phenotypes <- arrays$phenotypes[4:1, ]
  expect_identical(arrays[, 1:2], validStudy$arrays[, 1:2])
  expect_false(any(arrayQuality(arrays)$sexMismatch))
  colnames(arrays) <- letters[1:4]
  expect_identical(arrays$phenotypes$Sex, validStudy$arrays$phenotypes$Sex)
  expect_identical(as.matrix(arrays), `colnames<-`(expected, letters[1:4]))
  expect_error(arrayQuality(arrays[, 0]), "no arrays", class = "methprism_error_argument")
})
