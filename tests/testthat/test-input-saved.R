test_that("an HDF5 directory is read with any prefix, and multiple prefixes are an error", {
  skip_if_not_installed("HDF5Array")
  betas <- pmin(pmax(mixed$betas, 0.001), 0.999)
  expected <- deconvolve(betas, blood, "qp")
  directory <- withr::local_tempfile()
  HDF5Array::saveHDF5SummarizedExperiment(
    newSummarizedExperiment(list(Beta = betas)),
    directory,
    prefix = "a_"
  )
  expect_identical(deconvolve(directory, blood, "qp"), expected)
  HDF5Array::saveHDF5SummarizedExperiment(
    newSummarizedExperiment(list(Beta = betas^2)),
    directory,
    prefix = "b_"
  )
  expect_error(deconvolve(directory, blood), "b_se.rds", class = "methprism_error_file")
  expect_identical(deconvolve(file.path(directory, "a_se.rds"), blood, "qp"), expected)
})

test_that("a saved HDF5-backed GenomicRatioSet is read from its directory", {
  skip_if_not_installed("HDF5Array")
  directory <- getSharedPath("data", "minfi", "GenomicRatioSet_hdf5")
  fit <- suppressOutput(factorize(directory, 1, allProbes = TRUE))
  file <- file.path(directory, "assays.h5")
  assay <- as.matrix(HDF5Array::HDF5Array(file, "assay001"))
  expectClose(fit$methylomes, rowMeans(assay, na.rm = TRUE))
  expect_match(rownames(fit$methylomes), "^(cg|ch)")
})

test_that("a saved workspace is read only if it contains exactly one object", {
  path <- withr::local_tempfile(fileext = ".RData")
  samples <- mixed$betas
  save(samples, file = path)
  expect_identical(deconvolve(path, blood), deconvolve(samples, blood))
  betas <- makeTableBetas()
  save(samples, betas, file = path)
  expect_error(deconvolve(path, blood), "load\\(\\)", class = "methprism_error_file")
})
