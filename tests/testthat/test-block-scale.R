test_that("values on another scale are an error, and small range violations are accepted", {
  betas <- pmin(pmax(mixed$betas, 0.01), 0.99)
  expect_snapshot(error = TRUE, {
    deconvolve(log2(betas / (1 - betas)), blood)
    deconvolve(100 * betas, blood)
    deconvolve(round(9000 * betas), blood)
    deconvolve(replace(betas, 1205, -999), blood)
    deconvolve(replace(betas, 1205, Inf)[600:1, ], blood)
    deconvolve(betas, 100 * blood)
    selectLegacy(replace(sorted$betas, 3001, -Inf), sorted$cellType)
  })
  outOfRange <- replace(mixed$betas, 1:2, c(-0.03, 1.04))
  expectClose(deconvolve(outOfRange, blood, "qp")[1, ], solveReferenceQp(outOfRange[, 1], blood))
})

expectOffsetError <- function(code) {
  expect_error(suppressOutput(code), "beta - 0.5", fixed = TRUE, class = "methprism_error_scale")
}

test_that("beta - 0.5 is an error in every function that requires betas", {
  offset <- mixed$betas - 0.5
  for (method in setdiff(names(methprism:::estimators), "gls")) {
    expectOffsetError(deconvolve(offset, blood, method))
  }
  phenotypes <- data.frame(age = seq_len(ncol(offset)))
  calls <- rlang::exprs(
    deconvolve(offset, "blood"),
    deconvolve(mixed$betas, blood - 0.5),
    assessFit(offset, blood),
    proportionIntervals(offset, blood),
    epidish(offset, blood),
    epidish(mixed$betas, blood - 0.5),
    projectCellType(offset, blood),
    projectCellType(mixed$betas, blood - 0.5),
    projectMix(offset, blood),
    estimateCellCounts2(offset, referenceset = blood),
    RefFreeCellMix(offset, K = 2),
    factorize(offset, 2),
    chooseK(offset, 1:2),
    cellLibrary(sorted$betas - 0.5, sorted$cellType),
    selectLegacy(sorted$betas - 0.5, sorted$cellType),
    selectOptimal(sorted$betas - 0.5, sorted$cellType),
    ewas(offset, ~age, phenotypes),
    ewas(offset[which.min(rowMeans(offset)), , drop = FALSE], ~age, phenotypes)
  )
  for (call in calls) {
    expectOffsetError(eval(call))
  }
  expect_identical(ImputeByMean(offset), offset)
})

test_that("beta - 0.5 is detected in every input type, and in a single sample", {
  withr::local_seed(1)
  offset <- mixed$betas - 0.5
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(offset, path)
  inputs <- list(
    path,
    offset[, 1],
    t(offset),
    as.data.frame(offset),
    newSummarizedExperiment(list(Beta = offset)),
    DelayedArray::DelayedArray(offset),
    cbind(empty = NA, insertMissing(offset, 0.7)),
    1.05 * offset,
    rbind(offset, offset)
  )
  for (input in inputs) {
    expectOffsetError(deconvolve(input, blood))
  }
  isMethylated <- apply(offset, 1, min) > 0
  for (input in list(offset, DelayedArray::DelayedArray(offset))) {
    expectOffsetError(deconvolve(input, blood[isMethylated, ]))
  }
  expect_snapshot(error = TRUE, {
    deconvolve(offset, blood)
    deconvolve(cbind(mixed$betas, xena = offset[, 1]), blood)
  })
})

test_that("negative noise, outliers and regression coefficients are not flagged as beta - 0.5", {
  withr::local_seed(1)
  for (cpgCount in c(1, 3, 10, 500)) {
    betas <- matrix(stats::rnorm(cpgCount * 1000, 0.01, 0.05), cpgCount)
    betas[1] <- -0.3
    expect_no_error(methprism:::readBetaMatrix(methprism:::openInput(betas, "x")))
  }
  expect_no_error(deconvolve(1.3 * mixed$betas - 0.15, blood, "qp"))
  coefficients <- cbind(intercept = blood[, 1], difference = (blood[, 2] - blood[, 1]) / 2)
  expect_no_error(projectCellType(mixed$betas, coefficients))
  expect_no_error(projectCellType(mixed$betas, coefficients, rbind(a = c(1, 0), b = c(1, 2))))
})
