test_that("distances equal dist(), with missing values", {
  withr::local_seed(5)
  for (missingFraction in c(0, 0.3)) {
    betas <- insertMissing(simulateMixtures(sorted$methylomes[1:1300, ], 70)$betas, missingFraction)
    expectClose(
      methprism:::computeSampleDistances(methprism:::newMatrixBlock(betas)),
      c(dist(t(betas))),
      1e-10
    )
    betas <- pmax(betas[1:100, ] - 0.1, 0)
    for (metric in c("maximum", "manhattan", "canberra", "binary", "minkowski")) {
      expectClose(
        methprism:::computeSampleDistances(methprism:::newMatrixBlock(betas), metric),
        c(dist(t(betas), metric)),
        1e-10
      )
    }
  }
})

test_that("a cohort larger than the initialization subsample is fitted accurately", {
  cohort <- withr::with_seed(17, simulateMixtures(sorted$methylomes[1:300, 1:3], 21000))
  expect_lt(computeMatchedError(factorize(cohort$betas, 3), cohort$proportions), 3)
})
