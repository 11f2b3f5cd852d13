mixtures <- withr::with_seed(1, simulateMixtures("blood12", 5))
idats <- localIdatStudy(mixtures$betas, teardown_env())

test_that("analyses give identical results for raw arrays and for their betas", {
  withr::local_options(methprism.manifest = idats$manifest)
  betas <- preprocessArrays(idats$arrays)
  estimates <- deconvolve(betas, "blood12")
  expect_lt(
    computeRmsePoints(unname(as.matrix(estimates)), unname(as.matrix(mixtures$proportions))),
    2
  )
  onDisk <- buildChannelSet(idats)
  SummarizedExperiment::assays(onDisk, withDimnames = FALSE) <- lapply(
    idats[c("Green", "Red")],
    function(values) DelayedArray::DelayedArray(values + 0)
  )
  withr::local_options(methprism.blockSize = 10000)
  for (x in list(
    idats$arrays,
    idats$folder,
    idats$arrays$files$red,
    buildChannelSet(idats),
    onDisk
  )) {
    expect_identical(deconvolve(x, "blood12"), estimates)
  }
  expect_identical(suppressOutput(ewas(idats$folder, ~Sex)), ewas(betas, ~Sex))
  means <- as.matrix(bundledLibrary("blood12"))
  subtypeMeans <- `colnames<-`(means[121:240, 1:2], c("one", "two"))
  tree <- cellHierarchy(means[1:200, ], list(NK = subtypeMeans))
  suppressWarnings(classes = "methprism_warning_fewCpgs", {
    expect_identical(deconvolve(idats$arrays, tree), deconvolve(betas, tree))
  })
  expect_identical(
    suppressOutput(epidish(idats$arrays, "blood")),
    suppressOutput(epidish(betas, "blood"))
  )
})

test_that("a failed array is reported and set to NA, and does not affect other arrays", {
  withr::local_seed(2)
  study <- localIdatStudy(mixtures$betas)
  files <- study$arrays$files
  attenuateSignals <- function(means) replace(means, 1:800, 250)
  lapply(files[2, 1:2], modifyIdat, attenuateSignals)
  modifyIdat(files$green[4], function(means) {
    replace(means, findControlAddresses(idats, "BISULFITE"), 9000)
  })
  expect_identical(arrayQuality(study$arrays)$failed, 1:5 %in% c(2, 4))
  expect_snapshot(estimates <- deconvolve(study$arrays, "blood12"))
  expect_identical(estimates[-c(2, 4), ], deconvolve(idats$arrays[, -c(2, 4)], "blood12"))
  expect_true(all(is.na(estimates[c(2, 4), ])))

  expect_warning(
    betas <- preprocessArrays(study$arrays, "quantile"),
    class = "methprism_warning_array"
  )
  expect_identical(betas[, -c(2, 4)], preprocessArrays(idats$arrays[, -c(2, 4)], "quantile"))
  expect_warning(expect_false(anyNA(preprocessUnmasked(study$arrays))), "unreliable")
  skip_on_os("windows")
  workers <- BiocParallel::MulticoreParam(2)
  expect_length(capture_warnings(preprocessArrays(study$arrays, BPPARAM = workers)), 2)
})
