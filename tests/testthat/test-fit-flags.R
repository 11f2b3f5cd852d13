test_that("deconvolve() warns of a missing type, and not of a change of scale", {
  withr::local_seed(1)
  library <- blood[, colnames(blood) != "NK"]
  # Remove the markers of the missing type, so that the misfit stays below its limit.
  library <- library[apply(library, 1, function(means) diff(range(means))) > 0.3, ]
  betas <- simulateMixtures(library, 10)$betas
  withMissing <- 0.7 * betas + 0.3 * blood[rownames(library), "NK"]
  expect_warning(
    deconvolve(withMissing, library),
    "10 of 10",
    class = "methprism_warning_missingType"
  )
  for (altered in list(0.15 + 0.7 * betas, plogis(0.7 * qlogis(0.01 + 0.98 * betas)))) {
    expect_no_warning(deconvolve(altered, library))
  }
})

test_that("foreign recovers the proportion of a type that has no markers", {
  withr::local_seed(2)
  background <- rep(c(0.1, 0.9), 150) + rnorm(300, 0, 0.02)
  isMarker <- outer(rep(1:5, each = 60), 1:5, "==")
  means <- abs(isMarker - background)
  betas <- simulateMixtures(means, 5, noise = 0.005)$betas
  expectClose(assessFit(0.75 * betas + 0.25 * background, means)$foreign, rep(0.25, 5), 0.05)
})

test_that("a library that cannot detect a missing type gives a message and no flags", {
  withr::local_seed(3)
  oneSided <- 0.9 - 0.8 * outer(rep(1:4, each = 50), 1:4, "==") + rnorm(800, 0, 0.02)
  for (means in list(oneSided, unname(blood[, 1:2]))) {
    betas <- 0.3 + 0.65 * simulateMixtures(means, 5)$betas
    expect_message(fit <- assessFit(betas, means), class = "methprism_message_missingType")
    expect_true(all(is.na(fit$foreign)) && !any(fit$poorFit))
  }
  shifted <- simulateMixtures(oneSided, 5, concentration = 50)$betas - 0.5
  expect_error(deconvolve(shifted, oneSided, "qp"), "Xena", class = "methprism_error_scale")
})

test_that("the predicted error is that of least squares at the observed CpGs", {
  betas <- withr::with_seed(4, insertMissing(mixed$betas[, 1:3], 0.8))
  expected <- apply(betas, 2, function(y) {
    0.05 * sqrt(mean(diag(solve(crossprod(blood[!is.na(y), ])))))
  })
  expectClose(assessFit(betas, blood)$predictedError, unname(expected))
})

test_that("the misfit limit accepts real placenta and rejects blood", {
  placenta <- readRealData("centroids")$placenta
  fit <- assessFit(readRealData("placenta")$beta, placenta)
  expect_true(any(fit$misfit > 0.1) && !any(fit$poorFit))
  expect_true(all(suppressOutput(assessFit(readRealData("whole_blood")$beta, placenta))$poorFit))
})

test_that("deconvolve() names the samples with a large misfit or too few CpGs", {
  withr::local_seed(4)
  betas <- cbind(mixed$betas[, 1:2], other = runif(600), blank = abs(rnorm(600, 0.04, 0.015)))
  expect_snapshot(estimates <- deconvolve(betas, blood))
  expect_identical(assessFit(betas, blood)$poorFit, c(FALSE, FALSE, TRUE, TRUE))
  expect_no_warning(deconvolve(0.15 + 0.7 * mixed$betas, blood))
  expect_snapshot(estimates <- deconvolve(mixed$betas[seq(1, 600, 20), 1:2], blood))
  expect_warning(
    deconvolve(mixed$betas, blood[seq(1, 600, 20), ]),
    class = "methprism_warning_fewCpgs"
  )
})

test_that("a blood library raises a warning for real tumours, and none for real blood", {
  tumours <- readRealData("breast_tumours")$beta
  warnings <- capture_warnings(suppressOutput(deconvolve(tumours, "blood")))
  expect_match(warnings, "may have large errors", all = FALSE)
  expect_no_warning(deconvolve(
    readRealData("arthritis_markers")$beta,
    readRealData("centroids")$blood7
  ))
  expect_no_warning(suppressOutput(deconvolve(readRealData("blood_mixtures")$beta, "blood")))
})
