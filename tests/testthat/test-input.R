expected <- deconvolve(mixed$betas, blood)

test_that("a sample with too few CpGs is NA, and all-NA rows are ignored", {
  betas <- mixed$betas
  betas[, 2] <- NA
  betas[-(1:5), 3] <- NA
  expect_snapshot(estimates <- deconvolve(betas, blood))
  expect_identical(estimates[-(2:3), ], expected[-(2:3), ])
  expect_true(all(is.na(estimates[2:3, ])))

  expectedSubset <- deconvolve(mixed$betas[-(1:9), ], blood[-(1:9), ])
  maskFirstRows <- function(values) replace(values, row(values) <= 9, NA)
  expectClose(deconvolve(maskFirstRows(mixed$betas), blood), expectedSubset)
  expectClose(deconvolve(mixed$betas, maskFirstRows(blood)), expectedSubset)
  expectClose(
    deconvolve(mixed$betas, unname(maskFirstRows(blood))),
    setNames(expectedSubset, paste0("C", 1:6))
  )
})

test_that("every table layout gives the same result as the matrix", {
  expect_identical(deconvolve(t(mixed$betas), blood), expected)
  expect_identical(deconvolve(as.data.frame(t(mixed$betas)), blood), expected)
  expect_identical(
    deconvolve(data.frame(id = colnames(mixed$betas), t(mixed$betas), row.names = NULL), blood),
    expected
  )
  expect_identical(deconvolve(as.data.frame(mixed$betas), as.data.frame(blood)), expected)
  expect_identical(
    deconvolve(data.frame(mixed$betas, probe = factor(rownames(blood)), row.names = NULL), blood),
    expected
  )
  expect_identical(deconvolve(mixed$betas[, 3, drop = FALSE], blood), expected[3, ])
  expect_identical(deconvolve(mixed$betas[, 3], blood), `rownames<-`(expected[3, ], NULL))
  expect_identical(
    deconvolve((mixed$betas > 0.5) + 0L, blood, "qp"),
    deconvolve((mixed$betas > 0.5) + 0, blood, "qp")
  )
  skip_if_not_installed("tibble")
  expect_identical(deconvolve(tibble::as_tibble(mixed$betas, rownames = "cpg"), blood), expected)
})

test_that("constraints apply to a reference with two cell types", {
  extrapolated <- blood[, 1:2] %*% c(1.125, -0.125)
  expectClose(
    projectCellType(extrapolated, blood[, 1:2], lessThanOne = TRUE),
    solveReferenceQp(extrapolated, blood[, 1:2])
  )
  expect_identical(deconvolve(extrapolated, blood[, 1:2])$CD4T, 0)
})

test_that("special characters in names are preserved and never interpreted", {
  types <- c("B cell", "CD4+", "T\u03b3\u03b4", "50%s", "{x}", "a`b")
  betas <- `colnames<-`(mixed$betas[, 1:3], c("100%d %n", "{stop()}", "two  spaces"))
  expect_identical(
    dimnames(deconvolve(betas, `colnames<-`(blood, types))),
    list(colnames(betas), types)
  )
  expect_identical(colnames(selectLegacy(sorted$betas, rep(types[1:4], each = 5), 10)), types[1:4])
  expect_warning(
    deconvolve(NA * betas, blood),
    "\"100%d %n\", \"{stop()}\", \"two  spaces\"",
    fixed = TRUE
  )
  expect_error(deconvolve(replace(betas, 1, Inf), blood), "100%d %n", fixed = TRUE)
})

test_that("an invalid reference, input or method is an error that identifies it", {
  expect_snapshot(error = TRUE, {
    deconvolve(mixed$betas, cbind(blood, Copy = blood[, "NK"]))
    deconvolve(mixed$betas, cbind(blood, Tcell = round(rowMeans(blood[, 1:2]), 4)))
    deconvolve(mixed$betas, "liver")
    deconvolve(list(1), blood)
    deconvolve(mixed$betas, blood, method = "nnls")
  })
})

test_that("cell type labels are validated", {
  expect_snapshot(error = TRUE, {
    estimateCellCounts(mixed$betas, referenceset = "bloodEPIC", cellTypes = c("NK", "Gran"))
    selectReset(sorted$betas[, 1:16], sorted$cellType[1:16])
    selectReset(sorted$betas, sorted$cellType[-1])
    selectReset(sorted$betas)
  })
  library <- selectLegacy(sorted$betas, sorted$cellType, 10)
  expect_identical(
    selectLegacy(sorted$betas, factor(sorted$cellType, c("Z", "D", "C", "B", "A")), 10),
    library
  )
  expect_identical(
    selectLegacy(sorted$betas, rev(setNames(sorted$cellType, colnames(sorted$betas))), 10),
    library
  )
  expect_identical(
    selectLegacy(
      newSummarizedExperiment(list(sorted$betas), colData = list(kind = sorted$cellType)),
      "kind",
      10
    ),
    library
  )
})

test_that("exceeding a size limit is an immediate error", {
  expect_snapshot(error = TRUE, {
    deconvolve(mixed$betas, matrix(0.5, 600, 201))
    factorize(mixed$betas, 101)
    chooseK(mixed$betas, bootstraps = 1e6)
    simulateMixtures(blood, 1e9)
    RefFreeCellMixInitialize(matrix(0.5, 2, 20001), 2, largeOK = TRUE)
  })
})
