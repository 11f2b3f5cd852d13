idats <- localIdatStudy(simulateIdatBetas(5), teardown_env())

test_that("threads, workers and HDF5 never change the betas", {
  skip_if_not_installed("HDF5Array")
  skip_on_os("windows")
  for (method in c("noob", "quantile")) {
    betas <- withThreads(1, preprocessArrays(idats$arrays, method))
    expect_identical(withThreads(3, preprocessArrays(idats$arrays, method)), betas)
    workers <- BiocParallel::MulticoreParam(2)
    expect_identical(preprocessArrays(idats$arrays, method, BPPARAM = workers), betas)
    file <- withr::local_tempfile(fileext = ".h5")
    stored <- withr::with_options(
      list(methprism.blockSize = 7000),
      preprocessArrays(idats$arrays, method, file = file)
    )
    expect_identical(as.matrix(stored), as.matrix(betas))
    expect_identical(
      deconvolve(HDF5Array::HDF5Array(file, "Beta"), "blood12"),
      deconvolve(betas, "blood12")
    )
    expect_identical(ewas(stored, ~Sex), ewas(betas, ~Sex))
    expect_error(preprocessArrays(idats$arrays, file = file), class = "methprism_error_argument")
  }
})
