tCells <- blood[, c("CD4T", "CD8T")]
parentMeans <- cbind(blood[, 3:6], Tcell = rowMeans(tCells))
tree <- cellHierarchy(parentMeans, list(Tcell = tCells))
leafMeans <- blood[, c("NK", "Bcell", "Mono", "Neu", "CD4T", "CD8T")]

# As in published hierarchies, each level has separate markers and is fitted to the entire sample.
isMarker <- abs(tCells[, 1] - tCells[, 2]) > 0.3
disjointTree <- cellHierarchy(parentMeans[!isMarker, ], list(Tcell = tCells[isMarker, ]))

test_that("every estimating function traverses a hierarchy level by level", {
  expected <- as.matrix(deconvolve(mixed$betas, disjointTree, "qp", "nonNegative"))
  expectClose(projectCellType(mixed$betas, disjointTree), expected)
  expectClose(
    estimateCellCounts(mixed$betas, referenceset = disjointTree, verbose = FALSE),
    expected
  )
  expectedBounded <- as.matrix(deconvolve(mixed$betas, disjointTree, "qp"))
  expectClose(epidish(mixed$betas, disjointTree, "CP")$estF, expectedBounded)
  expectClose(projectMix(mixed$betas, disjointTree), expectedBounded)
  expectClose(as.matrix(mixingMatrix(mixed$betas, disjointTree)[-(1:3)]), expectedBounded)
  expect_identical(
    assessFit(mixed$betas, disjointTree),
    assessFit(mixed$betas, parentMeans[!isMarker, ])
  )
  expect_identical(summary(disjointTree)$types$cellType, c(colnames(parentMeans), colnames(tCells)))
  expect_identical(plot(disjointTree, split = "Tcell")$data, plot(disjointTree$splits$Tcell)$data)
})

test_that("subtype intervals cover the sampling variation of their estimates", {
  withr::local_seed(1)
  truth <- matrix(c(0.2, 0.25, 0.1, 0.1, 0.1, 0.25), 400, 6, TRUE)
  betas <- simulateMixtures(blood, proportions = truth, noise = 0.03)$betas
  intervals <- suppressOutput(proportionIntervals(betas, disjointTree, method = "qp"))
  expect_identical(intervals$estimate, c(t(deconvolve(betas, disjointTree, "qp"))))
  parentIntervals <- suppressOutput(proportionIntervals(
    betas,
    parentMeans[!isMarker, ],
    method = "qp"
  ))
  expect_identical(
    intervals$lower[intervals$cellType == "NK"],
    parentIntervals$lower[parentIntervals$cellType == "NK"]
  )
  subtypeIntervals <- intervals[intervals$cellType == "CD4T", ]
  expect_gt(
    mean(
      subtypeIntervals$lower < mean(subtypeIntervals$estimate) &
        mean(subtypeIntervals$estimate) < subtypeIntervals$upper
    ),
    0.95
  )
  expect_gt(min(subtypeIntervals$lower), 0)
})

test_that("functions that require one table use the CpGs common to all levels", {
  expect_identical(as.matrix(tree), leafMeans)
  expect_identical(
    withr::with_seed(1, simulateMixtures(tree, 2)),
    withr::with_seed(1, simulateMixtures(leafMeans, 2))
  )
  fitFactorization <- function(known) {
    suppressWarnings(suppressOutput(factorize(mixed$betas, 7, iterations = 2, known = known)))
  }
  expect_identical(fitFactorization(tree), fitFactorization(leafMeans))
  expect_error(
    simulateMixtures(disjointTree),
    "only 0 CpGs in common",
    class = "methprism_error_reference"
  )
})

test_that("a nested hierarchy deconvolves consistently and round-trips through files", {
  nestedTree <- cellHierarchy(disjointTree, list(CD4T = cbind(a = blood[, 1], b = blood[, 2])))
  estimates <- deconvolve(mixed$betas, nestedTree)
  expectClose(estimates$a + estimates$b, deconvolve(mixed$betas, disjointTree)$CD4T)
  path <- writeLibrary(nestedTree, withr::local_tempfile(fileext = ".csv"))
  expect_equal(deconvolve(mixed$betas, path), estimates)
  saveRDS(nestedTree, path <- withr::local_tempfile(fileext = ".rds"))
  expect_identical(deconvolve(mixed$betas, path), estimates)
})
