test_that("estimateCellCounts() accepts processed data, any reference and any selector", {
  expect_identical(
    estimateCellCounts(mixed$betas, referenceset = "bloodEPIC", verbose = FALSE),
    projectCellType(mixed$betas, blood)
  )
  cells <- newSummarizedExperiment(list(sorted$betas), colData = list(CellType = sorted$cellType))
  betas <- withr::with_seed(1, simulateMixtures(sorted$methylomes, 3)$betas)[-(1:500), ]
  colnames(betas) <- colnames(cells)[1:3]
  estimateCounts <- function(...) {
    estimateCellCounts2(
      betas,
      referenceset = "cells",
      cellTypes = LETTERS[4:1],
      verbose = FALSE,
      ...
    )
  }
  computeExpectedCounts <- function(selectCpgs, ...) {
    projectCellType_CP(betas, selectCpgs(cells[-(1:500), ], cellTypes = LETTERS[4:1], ...))
  }
  expect_identical(estimateCounts(probeSelect = "gap")$prop, computeExpectedCounts(selectGap))
  expect_identical(
    estimateCounts(probeSelect = function(...) selectAnova(..., size = 50))$prop,
    computeExpectedCounts(selectAnova, size = 50)
  )
  custom <- estimateCounts(
    CustomCpGs = rownames(betas)[1:300],
    cellcounts = c(100, 200, 300),
    returnAll = TRUE
  )
  expect_identical(custom$prop, computeExpectedCounts(cellLibrary, cpgs = rownames(betas)[1:300]))
  expect_identical(custom$counts, round(custom$prop * c(100, 200, 300)))
  expect_named(custom, c("prop", "counts", "compTable", "normalizedData"))
})
