# Runs every method that reads by block, on data with missing values and duplicate probes.
runBlockwiseMethods <- function(wrap, BPPARAM = NULL) {
  withr::local_seed(1)
  addReplicates <- function(values) wrap(rbind(values, values[c(3, 500), ] / 2))
  cells <- addReplicates(insertMissing(sorted$betas[1:1500, ], 0.002))
  cohort <- addReplicates(insertMissing(study$betas, 0.01))
  suppressOutput(list(
    deconvolve(cohort, study$methylomes, BPPARAM = BPPARAM),
    assessFit(cohort, study$methylomes, BPPARAM = BPPARAM),
    selectLegacy(cells, sorted$cellType, 10, BPPARAM = BPPARAM),
    selectOptimal(cells, sorted$cellType, 40, BPPARAM = BPPARAM),
    selectReset(cells, sorted$cellType, 40, iterations = 200, BPPARAM = BPPARAM),
    suppressWarnings(designPanel(cells, sorted$cellType, BPPARAM = BPPARAM)),
    validateSelection(cells, sorted$cellType, "gap", 20, "qp", splits = 2, BPPARAM = BPPARAM),
    factorize(
      cohort,
      3,
      cpgs = 150,
      starts = 3,
      confounders = ~age,
      data = study$phenotypes,
      BPPARAM = BPPARAM
    ),
    chooseK(cohort, 1:3, 4, cpgs = 150, BPPARAM = BPPARAM),
    ewas(cohort, ~disease, study$phenotypes, study$proportions, BPPARAM = BPPARAM),
    cellTypeEffects(cohort, ~disease, study$phenotypes, study$proportions, BPPARAM = BPPARAM)
  ))
}

expected <- runBlockwiseMethods(identity)

test_that("HDF5 gives results identical to the matrix for any chunk dimensions", {
  withr::local_options(methprism.blockSize = 5000)
  expect_identical(runBlockwiseMethods(writeTempHdf5Array), expected)
  expect_identical(
    runBlockwiseMethods(function(values) writeTempHdf5Array(values, c(Inf, 1))),
    expected
  )
  expect_identical(
    runBlockwiseMethods(function(values) {
      newSummarizedExperiment(list(Beta = writeTempHdf5Array(values, c(33, Inf))))
    }),
    expected
  )
})

test_that("every backend gives the same results, after the parent has used threads", {
  skip_if_not_installed("BiocParallel")
  skip_on_os("windows")
  withr::local_options(methprism.blockSize = 5000)
  expect_identical(runBlockwiseMethods(writeTempHdf5Array, BiocParallel::SerialParam()), expected)
  expect_identical(
    runBlockwiseMethods(writeTempHdf5Array, BiocParallel::MulticoreParam(2)),
    expected
  )
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  snow <- BiocParallel::bpstart(BiocParallel::SnowParam(2))
  withr::defer(BiocParallel::bpstop(snow))
  expect_identical(
    runBlockwiseMethods(function(values) writeTempHdf5Array(values) * 1, snow),
    expected
  )
  expect_error(
    deconvolve(writeTempHdf5Array(100 * mixed$betas), blood, BPPARAM = snow),
    "percentages",
    class = "methprism_error_scale"
  )
})

test_that("batchtools gives the same results", {
  skip_if_not_installed("batchtools")
  skip_on_os("windows")
  withr::local_options(methprism.blockSize = 5000, batchtools.verbose = FALSE)
  withr::local_dir(withr::local_tempdir())
  runMethods <- function(x, BPPARAM = NULL) {
    withr::with_seed(
      1,
      suppressOutput(list(
        deconvolve(x, study$methylomes, BPPARAM = BPPARAM),
        factorize(x, 3, cpgs = 150, starts = 2, BPPARAM = BPPARAM)
      ))
    )
  }
  expect_identical(
    runMethods(writeTempHdf5Array(study$betas), BiocParallel::BatchtoolsParam(2, "multicore")),
    runMethods(study$betas)
  )
})

test_that("blocks are aligned to chunks, and each method makes the minimum number of passes", {
  betas <- writeTempHdf5Array(study$betas, c(100, 20))
  withr::local_options(methprism.blockSize = 15000)
  recorder <- new.env()
  suppressMessages(trace(
    "readRows",
    bquote(assign("rows", c(.(recorder)$rows, list(rows)), .(recorder))),
    print = FALSE,
    where = asNamespace("methprism")
  ))
  withr::defer(suppressMessages(untrace("readRows", where = asNamespace("methprism"))))
  ewas(betas, ~disease, study$phenotypes)
  expect_identical(recorder$rows, list(1:200, 201:400, 401:600))
  recorder$rows <- NULL
  suppressOutput(factorize(betas, 2, cpgs = 100))
  # The first pass screens for failed arrays, and reads up to 1,000 CpGs.
  expect_identical(unlist(recorder$rows), rep(1:600, 3))
  recorder$rows <- NULL
  suppressOutput(factorize(betas, 2, cpgs = 100, screen = FALSE))
  expect_identical(unlist(recorder$rows), rep(1:600, 2))
})

test_that("coverage is preserved when column-chunked data are spilled to row blocks", {
  skip_if_not_installed("HDF5Array")
  withr::local_seed(41)
  coverage <- matrix(1 + rpois(4800, 4), 400, dimnames = list(paste0("cg", 1:400), letters[1:12]))
  methylated <- array(rbinom(4800, coverage, 0.6), dim(coverage), dimnames(coverage))
  writeColumnChunks <- function(x) {
    HDF5Array::writeHDF5Array(x, chunkdim = c(400, 1), with.dimnames = TRUE)
  }
  reads <- newSummarizedExperiment(list(
    M = writeColumnChunks(methylated),
    Cov = writeColumnChunks(coverage)
  ))
  runEwas <- function() suppressOutput(ewas(reads, ~group, data.frame(group = gl(2, 6))))
  expect_equal(withr::with_options(list(methprism.blockSize = 600), runEwas()), runEwas())
})
