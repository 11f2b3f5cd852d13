test_that("unaccelerated alternation equals quadprog, with missing values", {
  withr::local_seed(2)
  betas <- insertMissing(threeTypeMixtures$betas[1:530, 1:15], 0.1)
  methylomes <- start <- matrix(runif(530 * 3, -0.2, 1.2), 530)
  for (i in 1:2) {
    proportions <- t(apply(betas, 2, solveReferenceQp, methylomes))
    methylomes <- t(apply(betas, 1, function(y) {
      rows <- proportions[!is.na(y), ]
      quadprog::solve.QP(
        crossprod(rows),
        crossprod(rows, y[!is.na(y)]),
        cbind(diag(3), -diag(3)),
        rep(0:-1, each = 3)
      )$solution
    }))
  }
  fit <- suppressOutput(factorize(betas, start = start, iterations = 2, tolerance = 0))
  expectClose(fit[c("proportions", "methylomes")], list(proportions, methylomes), 1e-7)
  expectClose(fit$objective[2], sum((betas - tcrossprod(methylomes, proportions))^2, na.rm = TRUE))
})

test_that("every start converges to the truth, faster than unaccelerated alternation", {
  withr::local_seed(3)
  fit <- expect_silent(factorize(threeTypeMixtures$betas, 3, starts = 3))
  expect_true(fit$converged)
  expect_false(is.unsorted(-fit$objective))
  expect_lt(computeMatchedError(fit, threeTypeMixtures$proportions), 2)
  expect_lt(max(fit$starts$difference), 0.02)
  expect_lt(
    computeMatchedError(
      factorize(threeTypeMixtures$betas, 3, "svd"),
      threeTypeMixtures$proportions
    ),
    5
  )
  expect_lt(
    tail(fit$objective, 1),
    tail(
      factorize(threeTypeMixtures$betas, 3, iterations = fit$iterations, tolerance = 0)$objective,
      1
    )
  )
  expect_warning(
    factorize(threeTypeMixtures$betas, 3, iterations = 3),
    class = "methprism_warning_convergence"
  )
  expectClose(predict(fit, threeTypeMixtures$betas[1100:1, ]), fit$proportions, 1e-3)
})

test_that("the methylome of a single component equals the row means", {
  betas <- withr::with_seed(6, insertMissing(threeTypeMixtures$betas, 0.1))
  fit <- factorize(betas, 1)
  expectClose(fit$methylomes, rowMeans(betas, TRUE))
  expect_identical(fit$proportions$C1, rep(1, 50))
})
