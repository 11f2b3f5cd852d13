test_that("selectOptimal() predicts its error by the trace, and outperforms other selectors", {
  library <- selectOptimal(sorted$betas, sorted$cellType, 30)
  noise <- library$noise
  covariance <- diag(rowSums(noise$variances) / 10 + 0.015^2) + tcrossprod(noise$loadings)
  information <- crossprod(library$means, solve(covariance, library$means))
  expect_equal(library$predictedError, sqrt(mean(diag(solve(information + diag(4))))))

  scores <- withr::with_seed(
    5,
    validateSelection(sorted$betas, sorted$cellType, c("optimal", "gap", "legacy"), 32, splits = 10)
  )
  errors <- tapply(scores$rmse, scores[c("selector", "method")], mean)
  expect_lt(errors["optimal", "gls"], min(errors[c("gap", "legacy"), "qp"]))
  expect_gte(nrow(selectOptimal(sorted$betas[, c(1:2, 6:7)], sorted$cellType[c(1:2, 6:7)])), 40)
})
