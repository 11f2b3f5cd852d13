test_that("saved minfi objects are read without loading minfi", {
  directory <- getSharedPath("data", "minfi")
  output <- runInSubprocess(bquote({
    readObject <- function(name) readRDS(file.path(.(normalizePath(directory)), name))
    library <- suppressMessages(methprism::selectGap(readObject("GenomicRatioSet.rds"), size = 120))
    invisible(methprism::deconvolve(readObject("GenomicRatioSet_M_only.rds"), library))
    invisible(methprism::selectLegacy(readObject("MethylSet.rds")))
    cat(isNamespaceLoaded("minfi"))
  }))
  expect_identical(output, "FALSE")

  purified <- readRealData("blood_purified")
  set <- readRDS(file.path(directory, "GenomicRatioSet.rds"))
  library <- cellLibrary(set)
  expect_identical(
    library$means,
    cellLibrary(purified$beta, purified$pheno$CellType, rownames(library))$means
  )
  expect_identical(nrow(library$positions), 806L)
  expectClose(
    suppressWarnings(deconvolve(
      readRDS(file.path(directory, "GenomicRatioSet_M_only.rds")),
      library
    )),
    suppressWarnings(deconvolve(readRealData("blood_mixtures")$beta, library))
  )
  signals <- readRDS(file.path(directory, "MethylSet.rds"))
  betas <- ImputeByMean(signals)
  expect_equal(betas, ImputeByMean(getPeerObject("minfi", "getBeta")(signals)))
})
