test_that("results are NA only at CpGs that are not estimable", {
  fractions <- as.matrix(study$proportions)
  betas <- study$betas
  betas[1, ] <- 0.3
  betas[2, ] <- NA
  betas[3, study$phenotypes$disease == "case"] <- NA
  result <- ewas(betas, ~disease, study$phenotypes, cbind(round(fractions, 4), absent = 0))
  expect_identical(which(is.na(result$pValue)), 2:3)
  expect_equal(unlist(result[1, c("estimate", "pValue")]), c(estimate = 0, pValue = 1))
  expectClose(
    result$estimate[-(1:3)],
    ewas(study$betas, ~disease, study$phenotypes, fractions)$estimate[-(1:3)],
    1e-3
  )
})

test_that("M-values are accepted only if `values` declares them", {
  fractions <- as.matrix(study$proportions)
  mValues <- log2(study$betas / (1 - study$betas))
  expect_equal(
    ewas(mValues, ~disease, study$phenotypes, values = "M"),
    ewas(study$betas, ~disease, study$phenotypes)
  )
  expect_equal(
    mediationByCpg(
      newSummarizedExperiment(list(corrected = mValues)),
      ~disease,
      study$phenotypes,
      fractions,
      values = "M"
    ),
    mediationByCpg(study$betas, ~disease, study$phenotypes, fractions)
  )
  runWithAssays <- function(...) {
    ewas(newSummarizedExperiment(list(...)), ~disease, study$phenotypes, values = "M")
  }
  expect_equal(
    runWithAssays(raw = mValues + 1, Beta = study$betas^2, M = mValues),
    ewas(study$betas, ~disease, study$phenotypes)
  )
  expect_error(
    runWithAssays(raw = mValues + 1, corrected = mValues),
    class = "methprism_error_assay"
  )
  expect_error(
    runWithAssays(M = round(9 * study$betas), Cov = 0 * mValues + 9),
    class = "methprism_error_scale"
  )
  expect_error(ewas(mValues, ~disease, study$phenotypes), class = "methprism_error_scale")
  expect_error(
    ewas(study$betas, ~disease, study$phenotypes, values = "M"),
    class = "methprism_error_scale"
  )
})

test_that("results name the contrast and baseline, and ordered factors use treatment coding", {
  status <- as.character(study$phenotypes$disease)
  tests <- ewas(study$betas, ~status, data.frame(status))
  expect_identical(
    unlist(tests[1, c("contrast", "baseline")]),
    c(contrast = "statuscontrol", baseline = "case")
  )
  expectClose(tests$betaEstimate[1], diff(tapply(study$betas[1, ], status, mean)))
  expect_identical(ewas(study$betas, ~status, data.frame(status = ordered(status))), tests)
  expect_identical(ewas(study$betas, ~age, study$phenotypes)$baseline[1], NA_character_)
})

test_that("confidence limits, `betaSe` and sample counts equal limma's and lm()'s", {
  fractions <- as.matrix(study$proportions)
  betas <- withr::with_seed(10, insertMissing(study$betas[1:200, ], 0.05))
  result <- ewas(betas, ~disease, study$phenotypes, level = 0.9)
  design <- model.matrix(~disease, study$phenotypes)
  table <- limma::topTable(
    limma::eBayes(limma::lmFit(computeMValues(betas), design)),
    2,
    Inf,
    sort.by = "none",
    confint = 0.9
  )
  expectClose(result[c("lower", "upper")], unname(as.matrix(table[c("CI.L", "CI.R")])))
  expectClose(
    result$betaSe,
    unname(apply(betas, 1, function(y) coef(summary(lm(y ~ 0 + design)))[2, 2]))
  )
  expect_equal(result$samples, unname(rowSums(!is.na(betas))))
  merged <- merge(result, data.frame(cpg = result$cpg, note = "a"))
  expect_equal(
    unlist(summarizeEwas(merged)[c("inflation", "pi0")]),
    unlist(attributes(result)[c("inflation", "pi0")])
  )
  byType <- cellTypeEffects(betas, ~disease, study$phenotypes, fractions)
  expect_identical(
    summarizeEwas(byType)[c("cellType", "cpgs")],
    data.frame(cellType = colnames(fractions), cpgs = 200L)
  )
})
