test_that("estimates equal EpiDISH's on real blood", {
  betas <- readRealData("arthritis_markers")$beta
  reference <- readRealData("centroids")$blood7
  expected <- readPeerValues("epidish")
  runEpidish <- function(...) suppressOutput(epidish(betas, reference, ...))
  expectClose(runEpidish()$estF, expected$rpc, 1e-4)
  expect_identical(dimnames(runEpidish()$estF), dimnames(expected$rpc))
  expectClose(runEpidish("CBS")$estF, expected$cbs$estF, 1e-2)
  expectClose(runEpidish("CP")$estF, expected$cp_inequality)
  expectClose(runEpidish("CP", constraint = "equality")$estF, expected$cp_equality)
})

test_that("CellDMC() equals EpiDISH's, except that estimates are not clipped", {
  arthritis <- readRealData("arthritis_blood")
  expected <- readPeerValues("epidish")
  expectClose(
    epidish(arthritis$beta, readRealData("centroids")$arthritis_blood)$estF,
    expected$fractions,
    1e-4
  )
  result <- CellDMC(
    arthritis$beta[1:500, ],
    expected$case,
    expected$fractions,
    cov.mod = model.matrix(~age, arthritis$pheno)
  )
  expect_gt(max(abs(sapply(result$coe, `[[`, "Estimate"))), 1)
  result$coe <- lapply(result$coe, transform, Estimate = pmin(pmax(Estimate, -1), 1))
  expect_equal(result, expected$celldmc, tolerance = 1e-8)
})

test_that("hepidish() multiplies two estimates", {
  broad <- cbind(Tcell = rowMeans(blood[, 1:2]), blood[, 3:6])
  estimates <- lapply(list(broad, blood[, 1:2]), function(means) {
    epidish(mixed$betas, means, "CP")$estF
  })
  expect_identical(
    hepidish(mixed$betas, broad, blood[, 1:2], 1, "CP"),
    cbind(estimates[[1]][, -1], estimates[[1]][, 1] * estimates[[2]])
  )
})

test_that("RPC warns if it does not converge within `maxit` iterations", {
  expect_warning(
    epidish(mixed$betas[, 1:2], blood, maxit = 1),
    "\"sample1\", \"sample2\" did not converge",
    class = "methprism_warning_convergence"
  )
  expect_silent(epidish(mixed$betas, blood))
})

test_that("CellDMC() accepts M-values, and a data frame of covariates with factors", {
  mValues <- log2((study$betas + 0.01) / (1.01 - study$betas))
  covariates <- data.frame(age = study$phenotypes$age, site = rep(c("x", "y", "z"), 20))
  disease <- study$phenotypes$disease
  result <- CellDMC(mValues, disease, study$proportions, cov.mod = covariates)
  fractions <- as.matrix(study$proportions)
  fit <- lm(
    mValues[7, ] ~ 0 +
      fractions +
      I(fractions * (disease == disease[60])) +
      age +
      I(site == "y") +
      I(site == "z"),
    covariates
  )
  expectClose(unname(sapply(result$coe, \(type) abs(type$t[7]))), abs(coef(summary(fit))[7:12, 3]))
  namedCovariates <- data.frame(sample = colnames(mValues), covariates, row.names = NULL)[60:1, ]
  expect_identical(CellDMC(mValues, disease, study$proportions, cov.mod = namedCovariates), result)
})

test_that("a reference may contain regression coefficients, but not percentages", {
  coefficients <- blood
  coefficients[1:5, "NK"] <- c(-3.7, 2, 10.9, -1, 1.6)
  expected <- apply(mixed$betas, 2, solveReferenceQp, coefficients)
  expectClose(t(epidish(mixed$betas, coefficients, "CP")$estF), unname(expected))
  expectClose(t(projectCellType(mixed$betas, coefficients, lessThanOne = TRUE)), unname(expected))
  expect_error(epidish(mixed$betas, 100 * blood), "percentages", class = "methprism_error_scale")
})
