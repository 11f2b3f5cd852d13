test_that("validation mixes only the held-out samples", {
  withr::local_seed(8)
  isHeldOut <- function(purified) !colnames(sorted$betas) %in% colnames(purified)
  buildLibrary <- function(isIncluded) {
    cellLibrary(sorted$betas[, isIncluded], sorted$cellType[isIncluded])
  }
  selectors <- list(
    heldOut = function(purified, cellType, size) buildLibrary(isHeldOut(purified)),
    training = function(purified, cellType, size) buildLibrary(!isHeldOut(purified))
  )
  scores <- validateSelection(sorted$betas, sorted$cellType, selectors, 8, "qp", 3, noise = 0)
  expect_named(
    scores,
    c("selector", "size", "method", "cellType", "samples", "rmse", "bias", "rSquared")
  )
  expect_lt(max(scores$rmse[scores$selector == "heldOut"]), 1e-10)
  expect_gt(min(scores$rmse[scores$selector == "training"]), 1e-4)
})

test_that("validation keeps genotyping probes if `allProbes` is TRUE", {
  withr::local_seed(42)
  cells <- simulatePurified(600, 3, 4)
  rownames(cells$betas) <- paste0("rs", 1:600)
  scores <- validateSelection(cells$betas, cells$cellType, "gap", 30, "qp", 2, allProbes = TRUE)
  expect_false(anyNA(scores$rmse))
})
