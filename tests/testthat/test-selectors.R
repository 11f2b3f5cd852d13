test_that("every selector is restricted to `cpgs` and accepts missing values", {
  withr::local_seed(2)
  allowedCpgs <- rownames(sorted$betas)[seq(2, 3000, 2)]
  training <- simulateMixtures(sorted$methylomes, 5)
  incompleteBetas <- insertMissing(sorted$betas, 0.25)
  libraries <- list(
    selectLegacy(sorted$betas, sorted$cellType, 10, cpgs = allowedCpgs),
    selectAnova(incompleteBetas, sorted$cellType, 40, allowedCpgs),
    selectGap(incompleteBetas, sorted$cellType, 40, allowedCpgs),
    selectOptimal(incompleteBetas, sorted$cellType, 40, cpgs = allowedCpgs),
    selectReset(incompleteBetas, sorted$cellType, 40, 40, 2000, cpgs = allowedCpgs),
    selectIdol(
      incompleteBetas,
      sorted$cellType,
      training$betas,
      training$proportions,
      40,
      20,
      40,
      cpgs = allowedCpgs
    )
  )
  for (library in libraries) {
    expect_true(all(rownames(library) %in% allowedCpgs))
    expect_lt(computeRmsePoints(deconvolve(training$betas, library), training$proportions), 3)
  }
})

test_that("the selectors equal the published code on real cells", {
  purified <- readRealData("blood_purified")
  labels <- purified$pheno$CellType
  published <- readPeerValues("reset")
  expect_setequal(rownames(selectLegacy(purified$beta, labels, 20, "t")), published$candidates_10)
  expect_setequal(rownames(selectLegacy(purified$beta, labels, 300, "t")), published$candidates_150)
  expectClose(modifiedDSC(purified$beta[published$library, ], labels), published$modified_dsc)
  expectClose(
    lapply(1:72, function(j) modifiedDSC(purified$beta[published$library[-j], ], labels)),
    published$modified_dsc_without
  )
  expect_equal(
    selectLegacy(purified$beta, labels, 20)$means,
    readPeerValues("minfi")$pick_blood_both_10$coefEsts,
    tolerance = 1e-10
  )
  expect_gt(modifiedDSC(withr::with_seed(1, selectReset(purified$beta, labels, 120))), 50)
})
