test_that("cell-type effects equal lm()'s, for every contrast and covariate", {
  fractions <- as.matrix(study$proportions)
  betas <- withr::with_seed(3, insertMissing(study$betas[1:20, ], 0.02))
  site <- factor(rep(c("x", "y", "z"), 20))
  age <- study$phenotypes$age
  result <- cellTypeEffects(
    betas,
    ~ site + age,
    data.frame(site, age),
    fractions,
    "site",
    standardError = "ordinary"
  )
  products <- cbind(fractions * (site == "y"), fractions * (site == "z"))
  expected <- coef(summary(lm(betas[4, ] ~ 0 + products + fractions + age)))[1:12, ]
  cpgRows <- result[result$cpg == rownames(betas)[4], ]
  expectClose(cpgRows[c("estimate", "se", "statistic", "pValue")], unname(expected))
  expect_identical(
    paste(cpgRows$cellType, cpgRows$contrast),
    paste(colnames(fractions), rep(c("sitey", "sitez"), each = 6))
  )

  guarded <- cellTypeEffects(
    betas,
    ~ site + age,
    data.frame(site, age),
    fractions,
    "site",
    standardError = "guarded"
  )
  errors <- apply(betas, 1, function(y) {
    fit <- lm(y ~ 0 + products + fractions + age)
    pmax(computeHc3Errors(fit), coef(summary(fit))[, 2])[1:12]
  })
  expect_true(any(complete.cases(betas)) && anyNA(betas))
  expectClose(guarded$se, c(t(errors)))

  cellDmcResult <- CellDMC(betas, site, fractions, cov.mod = cbind(age))
  expect_named(cellDmcResult$coe, paste(colnames(fractions), rep(c("y", "z"), each = 6), sep = "."))
  expectClose(lapply(cellDmcResult$coe, `[[`, "Estimate"), result$estimate)

  expect_snapshot(
    withAbsentType <- cellTypeEffects(
      betas,
      ~ site + age,
      data.frame(site, age),
      cbind(fractions, Eos = 0),
      "site"
    )
  )
  expect_equal(
    withAbsentType[withAbsentType$cellType != "Eos", ],
    cellTypeEffects(betas, ~ site + age, data.frame(site, age), fractions, "site"),
    ignore_attr = TRUE
  )
})

test_that("simulated cell-type effects are detected, and the FDR is controlled", {
  withr::local_seed(4)
  rates <- replicate(5, {
    simulated <- simulateStudy(2000, 400, changed = 100, effect = 0.2, affected = "Neu")
    significant <- subset(
      cellTypeEffects(simulated$betas, ~disease, simulated$phenotypes, simulated$proportions),
      fdr < 0.05
    )
    isTruePositive <- significant$cellType == "Neu" & significant$cpg %in% simulated$changed
    c(power = sum(isTruePositive) / 100, fdr = mean(!isTruePositive))
  })
  expect_gt(mean(rates["power", ]), 0.9)
  expect_lt(mean(rates["fdr", ]), 0.07)
})

test_that("false positives are controlled with an omitted cell type and with permuted labels", {
  withr::local_seed(9)
  nullStudy <- simulateStudy(2000, 300, changed = 0)
  tests <- cellTypeEffects(
    nullStudy$betas,
    ~disease,
    nullStudy$phenotypes,
    nullStudy$proportions[-2]
  )
  expect_lte(sum(tests$fdr < 0.05), 3)
  expect_setequal(tests$cellType, names(nullStudy$proportions)[-2])

  cohort <- readRealData("arthritis_cohort")
  hasFalsePositive <- replicate(20, {
    tests <- cellTypeEffects(
      cohort$beta,
      ~label,
      data.frame(label = sample(658) <= 66),
      cohort$pheno[7:13]
    )
    tapply(tests$fdr < 0.05, tests$cellType, any, na.rm = TRUE)
  })
  expect_lt(mean(hasFalsePositive), 0.1)
})
