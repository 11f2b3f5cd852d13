test_that("the fit statistics equal their definitions", {
  withr::local_seed(1)
  betas <- insertMissing(0.95 * mixed$betas, 0.2)
  fit <- assessFit(betas, blood)
  proportions <- as.matrix(deconvolve(betas, blood, "qp"))
  fitted <- tcrossprod(blood, proportions)
  expectClose(
    fit[1:4],
    list(
      sqrt(colMeans((betas - fitted)^2, TRUE)),
      colSums(!is.na(betas)),
      diag(cor(betas, fitted, "pairwise"))^2,
      1 - rowSums(proportions)
    )
  )
  expect_false(any(fit$poorFit))
  expect_warning(
    expect_identical(assessFit(cbind(NA, betas[, 1]), blood)$poorFit, c(TRUE, FALSE)),
    class = "methprism_warning"
  )
})

test_that("poorFit flags a wrong tissue and an absent lineage, and no laboratory mixture", {
  withr::local_seed(2)
  purified <- readRealData("blood_purified")
  library <- cellLibrary(purified$beta, purified$pheno$CellType)
  expect_false(any(assessFit(readRealData("blood_mixtures")$beta, library)$poorFit))
  expect_true(all(
    suppressOutput(assessFit(
      readRealData("whole_blood")$beta,
      readRealData("centroids")$placenta
    ))$poorFit
  ))
  for (lineage in list(c("Bnv", "Bmem"), c("Neu", "Eos", "Bas", "Mono"), "NK")) {
    others <- setdiff(colnames(library), lineage)
    betas <- 0.7 *
      simulateMixtures(library$means[, others], 10)$betas +
      0.3 * library$means[, lineage[1]]
    expect_true(all(assessFit(betas, library$means[, others])$poorFit))
    expect_true(all(
      assessFit(
        betas,
        selectLegacy(purified$beta, purified$pheno$CellType, 30, cellTypes = others)
      )$poorFit
    ))
  }
})

test_that("real blood from another laboratory is not flagged for a missing cell type", {
  path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
  for (table in c("blood450k", "bloodEPIC", "blood12EPIC")) {
    expect_false(any(suppressOutput(assessFit(path, table))$poorFit))
  }
})
