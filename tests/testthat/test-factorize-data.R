test_that("`cpgs` selects the most variable CpGs, and the others are projected", {
  fit <- factorize(threeTypeMixtures$betas, 3, cpgs = 200)
  mostVariable <- sort(order(-apply(threeTypeMixtures$betas, 1, var))[1:200])
  expect_identical(fit$fitted, mostVariable)
  expect_identical(
    fit$proportions,
    factorize(
      threeTypeMixtures$betas,
      3,
      cpgs = rownames(threeTypeMixtures$betas)[mostVariable]
    )$proportions
  )
  expectClose(
    fit$methylomes,
    projectMix(t(threeTypeMixtures$betas), as.matrix(fit$proportions), sumLessThanOne = FALSE)
  )
})

test_that("CpGs associated with a confounder are excluded", {
  sex <- rep(0:1, 25)
  betas <- threeTypeMixtures$betas
  betas[1:30, ] <- 0.1 + 0.8 * rep(sex, each = 30) + betas[1:30, ] / 100
  expect_true(all(1:30 %in% suppressOutput(factorize(betas, 3, cpgs = 200))$fitted))
  expect_false(any(
    1:30 %in% factorize(betas, 3, cpgs = 200, confounders = ~sex, data = data.frame(sex))$fitted
  ))
})

test_that("an all-missing CpG or sample gives NA and does not affect other values", {
  betas <- threeTypeMixtures$betas
  betas[7, ] <- betas[, 9] <- NA
  expect_warning(
    fit <- factorize(betas, 3, iterations = 10, tolerance = 0),
    "sample9",
    class = "methprism_warning_unestimated"
  )
  expected <- factorize(betas[-7, -9], 3, iterations = 10, tolerance = 0)
  expect_true(all(is.na(c(fit$methylomes[7, ], unlist(fit$proportions[9, ])))))
  expectClose(
    list(fit$methylomes[-7, ], fit$proportions[-9, ]),
    expected[c("methylomes", "proportions")]
  )
})
