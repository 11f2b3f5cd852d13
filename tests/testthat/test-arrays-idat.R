betas <- simulateIdatBetas(4)
validStudy <- localIdatStudy(betas, teardown_env())
expected <- as.matrix(preprocessArrays(validStudy$arrays))
samples <- colnames(expected)
withr::local_options(methprism.manifest = validStudy$manifest)

readBytes <- function(path) readBin(path, "raw", file.size(path))

test_that("each invalid file is reported with its error, and the other arrays are read", {
  patchBytes <- function(path, offsets, bytes) {
    writeBin(replace(readBytes(path), offsets, as.raw(bytes)), path)
  }
  truncateFile <- function(path) writeBin(head(readBytes(path), -900), path)
  corruptions <- list(
    `Red.idat" is truncated` = function(green, red) truncateFile(red),
    `Grn.idat.gz" is truncated` = function(green, red) truncateFile(gzipIdatFixture(green)),
    `Red.idat.gz" is corrupt` = function(green, red) patchBytes(gzipIdatFixture(red), 9000:9001, 0),
    `Grn.idat" is truncated` = function(green, red) {
      patchBytes(green, 17:66, c(0xe8, 3, 0, 0, 0, 1, 0, 0, 0, 0))
    },
    `Grn.idat" is corrupt` = function(green, red) patchBytes(green, 67:70, c(255, 255, 255, 127)),
    `Grn.idat" is encrypted` = function(green, red) patchBytes(green, 5, 1),
    `Red.idat" is not an IDAT` = function(green, red) writeLines("<html>", red),
    `Red.idat" is truncated` = function(green, red) file.create(red),
    `Grn.idat" has no matching red file` = function(green, red) unlink(red),
    `swapped` = function(green, red) {
      temporaryPath <- paste0(green, ".spare")
      file.rename(c(green, red, temporaryPath), c(temporaryPath, green, red))
    },
    `is a copy` = function(green, red) file.copy(green, red, TRUE),
    `different arrays` = function(green, red) file.copy(validStudy$arrays$files$red[3], red, TRUE),
    `do not match` = function(...) {
      lapply(c(...), modifyIdat, \(x) setNames(x[-1], seq_along(x[-1])))
    },
    `missing probes` = function(...) lapply(c(...), modifyIdat, \(x) setNames(x, seq_along(x))),
    `signals are equal` = function(...) lapply(c(...), modifyIdat, \(x) 0 * x),
    `has failed` = function(...) lapply(c(...), modifyIdat, \(x) replace(x, TRUE, sample(x)))
  )
  for (index in seq_along(corruptions)) {
    study <- localIdatStudy(betas)
    do.call(corruptions[[index]], unname(study$arrays$files[2, 1:2]))
    warnings <- capture_warnings(
      actual <- as.matrix(preprocessArrays(study$folder) |> suppressOutput())
    )
    expect_match(warnings, samples[2], fixed = TRUE)
    expect_match(warnings, names(corruptions)[index], fixed = TRUE)
    expect_identical(actual, replace(expected, col(expected) == 2, NA))
    expect_identical(suppressOutput(arrayQuality(study$folder))$failed, 1:4 == 2)
  }
})

test_that("a randomly corrupted gzip file gives identical betas or is rejected", {
  withr::local_seed(1)
  study <- localIdatStudy(betas[, 1:2])
  undamagedBetas <- as.matrix(preprocessArrays(study$arrays))
  path <- gzipIdatFixture(study$arrays$files$green[1])
  originalBytes <- readBytes(path)
  isRejected <- replicate(60, {
    offsets <- sample.int(sample(c(60, length(originalBytes)), 1), 2)
    damaged <- replace(originalBytes, offsets, as.raw(sample(0:255, 2)))
    writeBin(if (runif(1) < 0.3) head(originalBytes, offsets[1]) else damaged, path)
    warnings <- capture_warnings(actual <- readIdatBetas(study$folder))
    expect_identical(
      actual,
      replace(undamagedBetas, col(undamagedBetas) == 1 & length(warnings) > 0, NA)
    )
    length(warnings) > 0
  })
  expect_gt(mean(isRejected), 0.8)
})

test_that("a directory may mix scan sizes, address orders and array types", {
  study <- localIdatStudy(betas)
  files <- study$arrays$files
  lapply(files[1, 1:2], modifyIdat, rev)
  lapply(files[2, 1:2], modifyIdat, function(means) c(`5` = 1, means))
  # Simulates a second array type: the same probes at other addresses, with EPICv2 probe IDs.
  lapply(files[3, 1:2], modifyIdat, \(means) setNames(means, as.integer(names(means)) + 5000000L))
  lapply(files[3, 1:2], modifyIdat, function(means) c(means, `6` = 1, `7` = 1))
  lines <- gsub("(^|,)([123])0([0-9]{6})", "\\1\\25\\3", readLines(study$manifest))
  writeLines(sub("^(c[gh][^,]+)", "\\1_TC21", lines), otherManifest <- withr::local_tempfile())
  arrays <- readIdats(study$folder, FALSE, c(study$manifest, otherManifest))
  expect_identical(dim(arrays), c(2L * nrow(expected), 4L))
  expect_identical(deconvolve(arrays, "blood12"), deconvolve(expected, "blood12"))
  expect_error(preprocessArrays(arrays, "quantile"), "in common", class = "methprism_error_match")
  expect_identical(
    preprocessArrays(arrays[, -3], "quantile")$betas,
    preprocessArrays(validStudy$arrays[, -3], "quantile")$betas
  )
})


test_that("corrupt addresses in the first file do not remove probes from other arrays", {
  study <- localIdatStudy(betas)
  modifyIdat(study$arrays$files$green[1], function(means) setNames(means, c(5, names(means)[-1])))
  expect_warning(actual <- readIdatBetas(study$folder), "different arrays")
  expect_identical(actual[, -1], expected[, -1])
})
