betas <- simulateIdatBetas(4)
validStudy <- localIdatStudy(betas, teardown_env())
expected <- as.matrix(preprocessArrays(validStudy$arrays))
samples <- colnames(expected)
withr::local_options(methprism.manifest = validStudy$manifest)

test_that("IDAT discovery handles subdirectories, gzip, letter case and path prefixes", {
  study <- localIdatStudy(betas)
  files <- study$arrays$files
  dir.create(subdirectory <- file.path(study$folder, "slide", "ä b"), recursive = TRUE)
  file.rename(unlist(files[1, 1:2]), file.path(subdirectory, basename(unlist(files[1, 1:2]))))
  lapply(files[2, 1:2], gzipIdatFixture)
  file.rename(files$green[3], sub("Grn.idat", "grn.IDAT", files$green[3]))
  R.utils::gzip(files$red[4], remove = FALSE)
  expect_identical(readIdatBetas(study$folder)[, samples], expected)
  expect_identical(readIdatBetas(file.path(study$folder, samples[4:2])), expected[, 4:2])

  file.copy(files$red[4], subdirectory)
  expect_match(capture_warnings(actual <- readIdatBetas(study$folder)), "has duplicates")
  expect_identical(actual[, samples], replace(expected, col(expected) == 4, NA))
  expect_error(
    readIdatBetas(withr::local_tempdir()),
    "contains no files",
    class = "methprism_error_file"
  )
  expect_error(readIdatBetas("nowhere"), "No directory", class = "methprism_error_file")
  expect_error(readMethylation(files$red[4]), "readIdats", class = "methprism_error_file")
})
