expected <- runBaselineEwas()
ids <- colnames(study$betas)

test_that("variables from the formula's environment are aligned by name", {
  shuffled <- study$phenotypes[sampleShuffle, ]
  named <- setNames(shuffled$disease, rownames(shuffled))
  unnamed <- shuffled$disease
  expect_identical(runRenamedEwas(ids, shuffled, design = ~ shuffled$disease), expected)
  expect_identical(runRenamedEwas(ids, NULL, design = ~named), expected)
  nested <- list(sheet = buildShuffledSheet(ids))
  expect_identical(
    runRenamedEwas(ids, NULL, design = ~ factor(nested$sheet[["disease"]])),
    expected
  )
  expect_identical(
    runRenamedEwas(ids, NULL, design = ~ shuffled[order(sampleShuffle), "disease"]),
    expected
  )
  expect_error(
    runRenamedEwas(ids, shuffled, design = ~unnamed),
    "`unnamed`",
    class = "methprism_error_match"
  )
  expect_identical(
    CellDMC(study$betas, cbind(named), study$proportions),
    CellDMC(study$betas, named, study$proportions)
  )
})

test_that("calls, lookup sets and row subsets in a formula stay aligned", {
  shuffled <- study$phenotypes[sampleShuffle, ]
  named <- setNames(shuffled$disease, rownames(shuffled))
  expect_identical(runRenamedEwas(ids, NULL, design = ~ factor(named)), expected)
  expect_identical(runRenamedEwas(ids, NULL, design = ~ shuffled$disease[60:1]), expected)
  cases <- rep(ids[study$phenotypes$disease == study$phenotypes$disease[60]], 2)
  expect_identical(
    runRenamedEwas(ids, buildShuffledSheet(ids), design = ~ I(id %in% cases)),
    expected
  )
  fit <- lm(age ~ disease, shuffled)
  phenotypes <- cbind(study$phenotypes, rest = residuals(fit)[ids])
  expect_identical(
    runRenamedEwas(ids, NULL, design = ~ residuals(fit)),
    runRenamedEwas(ids, phenotypes, design = ~rest)
  )
})
