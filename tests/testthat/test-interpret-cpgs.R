test_that("discriminating CpGs and their enrichment equal var() and fisher.test()", {
  fit <- factorize(threeTypeMixtures$betas, 3)
  variance <- apply(fit$methylomes, 1, var)
  flags <- discriminatingCpgs(fit)
  expect_identical(flags$discriminating, unname(variance > quantile(variance, 0.75)))
  set <- c(names(sort(-variance))[1:40], names(variance)[1:100])
  tests <- cpgEnrichment(fit, list(matched = set, unmatched = "cg9"))
  expected <- fisher.test(flags$discriminating, flags$cpg %in% set)
  expect_equal(
    unlist(tests[1, c("oddsRatio", "pValue")], use.names = FALSE),
    unname(c(expected$estimate, expected$p.value))
  )
  expect_identical(tests$pValue[2], NA_real_)
})
