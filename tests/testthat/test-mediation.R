test_that("mediation compares the unadjusted and the adjusted fit", {
  fractions <- as.matrix(study$proportions)
  total <- ewas(study$betas, ~disease, study$phenotypes)
  direct <- ewas(study$betas, ~disease, study$phenotypes, fractions)
  byCpg <- mediationByCpg(study$betas, ~disease, study$phenotypes, fractions)
  expectClose(
    byCpg[2:6],
    list(
      total$estimate,
      direct$estimate,
      total$estimate - direct$estimate,
      total$pValue,
      direct$pValue
    )
  )
  byK <- mediationByK(study$betas, ~disease, study$phenotypes, list(fractions))
  expect_equal(
    byK[1:2],
    data.frame(k = c(1L, 6L), pi0 = c(attr(total, "pi0"), attr(direct, "pi0")))
  )
})

test_that("in real blood, composition is associated with arthritis and adjustment raises pi0", {
  arthritis <- readRealData("arthritis_blood")
  fits <- suppressOutput(lapply(3:6, factorize, x = arthritis$beta))
  expect_lt(
    withr::with_seed(
      1,
      testComposition(fits, ~ disease + age + gender, arthritis$pheno, "disease")
    )$pValue,
    0.01
  )
  byK <- mediationByK(arthritis$beta, ~disease, arthritis$pheno, fits)
  expect_true(all(byK$pi0[-1] > byK$pi0[1]))
})
