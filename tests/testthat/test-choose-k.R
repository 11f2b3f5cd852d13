test_that("chooseK() is independent of the thread count", {
  betas <- withr::with_seed(4, insertMissing(simulateMixtures(sorted$methylomes, 150)$betas, 0.01))
  runChooseK <- function(threads) {
    withr::with_options(
      list(methprism.threads = threads),
      withr::with_seed(1, suppressOutput(chooseK(betas, 3:4, 3)))
    )
  }
  expect_identical(runChooseK(1), runChooseK(2))
})

test_that("chooseK() finds the cell type count, which the published rule overestimates", {
  withr::local_seed(8)
  choice <- chooseK(threeTypeMixtures$betas, 1:5, 10)
  expect_identical(choice[c("k", "support")], list(k = 3L, support = 1))
  expect_identical(
    choice$fits[["3"]]$proportions,
    factorize(threeTypeMixtures$betas, 3)$proportions
  )
  expect_identical(chooseK(threeTypeMixtures$betas, 3:5, 5)$k, 3L)
  expect_identical(chooseK(matrix(runif(20000, 0.4, 0.6), 500), 1:4, 5)$k, 1L)
  # With 3 samples, 2 of 9 draws have no out-of-bag sample.
  expect_lt(
    nrow(
      suppressWarnings(suppressOutput(chooseK(threeTypeMixtures$betas[, 1:3], 1:2, 40)))$bootstraps
    ),
    40
  )

  purified <- readRealData("blood_purified")
  donors <- split(1:56, purified$pheno$CellType)[c("Neu", "Bnv", "NK")]
  betas <- apply(simulateMixtures(blood[, 1:3], 120)$proportions, 1, function(w) {
    purified$beta[, sapply(donors, sample, 1)] %*% w + rnorm(1800, 0, 0.015)
  })
  expect_identical(chooseK(betas, 1:6, 10)$k, 3L)
  expect_gt(suppressOutput(chooseK(betas, 1:6, 10, "published"))$k, 3L)
})

test_that("pure noise gives K = 1, even with many samples", {
  withr::local_seed(14)
  meanBetas <- rbeta(300, 0.5, 0.5)
  precision <- rep(c(5, 300), c(3, 297))
  betas <- matrix(
    rbeta(300 * 600, precision * meanBetas + 0.5, precision * (1 - meanBetas) + 0.5),
    300
  )
  expect_identical(suppressOutput(chooseK(betas, 1:4, 8))$k, 1L)
  shuffled <- methprism:::callCore(
    methprism:::core_shuffle_rows,
    methprism:::newMatrixBlock(betas),
    1
  )
  expect_identical(apply(shuffled, 1, sort), apply(betas, 1, sort))
  expect_lt(mean(shuffled == betas), 0.01)
})

test_that("K is limited by the sample count, and low support triggers a message", {
  withr::local_seed(15)
  expect_message(choice <- chooseK(threeTypeMixtures$betas[, 1:8], bootstraps = 10), "at most 4") |>
    suppressOutput()
  expect_identical(choice$deviances$k, 1:4)
  expect_error(chooseK(threeTypeMixtures$betas[, 1:8], 5:6), class = "methprism_error_argument")
  choice$support <- 0.5
  expect_message(
    methprism:::reportKChoice(choice, list(tolerance = 0)),
    class = "methprism_message_weak"
  ) |>
    suppressOutput()
})
