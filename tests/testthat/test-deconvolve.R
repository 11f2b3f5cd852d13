test_that("the result is a base data frame, and an absent cell type is exactly 0", {
  estimates <- deconvolve(cbind(one = drop(blood %*% c(0.4, 0, 0, 0.6, 0, 0))), "bloodEPIC")
  expect_identical(
    attributes(estimates),
    list(names = colnames(blood), class = "data.frame", row.names = "one")
  )
  expect_identical(unlist(estimates[-c(1, 4)], use.names = FALSE), rep(0, 4))
})

test_that("the full input matrix is not copied", {
  betas <- matrix(
    0.5,
    50000,
    100,
    dimnames = list(c(rownames(blood), paste0("cg", 601:50000)), NULL)
  )
  colnames(betas) <- paste0("s", 1:100)
  betas[1:600, ] <- mixed$betas[, 1]
  container <- newSummarizedExperiment(list(Beta = betas))
  for (x in list(betas, container)) {
    deconvolve(x, blood)
    baselineCells <- gc(reset = TRUE)["Vcells", "used"]
    deconvolve(x, blood)
    expect_lt(gc()["Vcells", "max used"] - baselineCells, length(betas) / 20)
  }
})

test_that("a hierarchy multiplies proportions to any depth", {
  # The mean of four cell types misfits a mixture dominated by one of them, which raises warnings.
  deconvolve <- function(...) suppressWarnings(methprism::deconvolve(...))
  averageTypes <- function(...) rowMeans(blood[, c(...)])
  leaves <- blood[, c("CD4T", "CD8T")]
  middle <- cbind(blood[, c("NK", "Bcell")], Tcell = averageTypes("CD4T", "CD8T"))
  top <- cbind(blood[, c("Mono", "Neu")], Lymphoid = averageTypes("NK", "Bcell", "CD4T", "CD8T"))
  estimates <- deconvolve(
    mixed$betas,
    cellHierarchy(top, list(Lymphoid = cellHierarchy(middle, list(Tcell = leaves))))
  )
  estimateFraction <- function(means, type) deconvolve(mixed$betas, means)[[type]]
  expect_named(estimates, c("Mono", "Neu", "NK", "Bcell", "CD4T", "CD8T"))
  expectClose(
    estimates$CD4T,
    deconvolve(mixed$betas, top)$Lymphoid *
      estimateFraction(middle, "Tcell") *
      estimateFraction(leaves, "CD4T")
  )
  expect_error(
    cellHierarchy(top, list(Gran = leaves)),
    "Lymphoid",
    class = "methprism_error_cellType"
  )
  expect_error(
    cellHierarchy(middle, list(Tcell = blood)),
    "more than once",
    class = "methprism_error_cellType"
  )
})
