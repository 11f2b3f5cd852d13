test_that("IDOL's score equals the training error and decreases during the search", {
  withr::local_seed(6)
  training <- simulateMixtures(sorted$methylomes, 6)
  library <- selectIdol(
    sorted$betas,
    sorted$cellType,
    training$betas,
    training$proportions,
    20,
    200
  )
  expect_equal(
    100 * library$score,
    computeRmsePoints(deconvolve(training$betas, library, "qp"), training$proportions)
  )
  expect_lt(mean(tail(library$trace$score, 20)), mean(head(library$trace$score, 20)))
  expect_snapshot(
    selectIdol(
      sorted$betas,
      sorted$cellType,
      training$betas,
      setNames(training$proportions, letters[1:4])
    ),
    error = TRUE
  )
})
