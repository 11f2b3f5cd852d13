test_that("`probeSelect` is ignored with a warning if `referenceset` is a library", {
  estimateCounts <- function(...) {
    estimateCellCounts2(mixed$betas, referenceset = blood, verbose = FALSE, ...)
  }
  expect_warning(estimateCounts(probeSelect = "IDOL"), class = "methprism_warning_ignored")
  expect_no_warning(estimateCounts())
})

test_that("a matrix uses the IDOL list with the largest overlap", {
  ids <- rownames(sorted$betas)
  cpgLists <- list(IDOLOptimizedCpGs = ids[1:450], IDOLOptimizedCpGs450klegacy = ids[301:650])
  localPackages(list(FlowSorted.Blood.EPIC = cpgLists))
  cells <- newSummarizedExperiment(list(sorted$betas), colData = list(CellType = sorted$cellType))
  betas <- withr::with_seed(1, simulateMixtures(sorted$methylomes, 3)$betas)
  estimateCounts <- function(betas, ...) {
    estimateCellCounts2(betas, cellTypes = LETTERS[1:4], referenceset = cells, verbose = FALSE, ...)
  }
  expect_identical(estimateCounts(betas), estimateCounts(betas, CustomCpGs = cpgLists[[1]]))
  expect_identical(
    estimateCounts(betas[-(1:300), ]),
    estimateCounts(betas, CustomCpGs = cpgLists[[2]])
  )
})
