test_that("degenerate fits are finite and raise a warning", {
  exact <- tcrossprod(sorted$methylomes[1:300, 1:3], as.matrix(threeTypeMixtures$proportions))
  expect_snapshot(fit <- factorize(exact, 5))
  expectClose(tcrossprod(fit$methylomes, as.matrix(fit$proportions)), exact, 1e-4)
  expectClose(tcrossprod(fit$methylomes, as.matrix(predict(fit, exact))), exact, 1e-3)
  for (betas in list(
    threeTypeMixtures$betas[, 1:2],
    threeTypeMixtures$betas[, 1, drop = FALSE],
    threeTypeMixtures$betas[1:2, ],
    0 * exact,
    0 * exact + 0.5
  )) {
    expect_warning(fit <- factorize(betas, 4), class = "methprism_warning_degenerate")
    expect_true(all(is.finite(unlist(fit[c("proportions", "methylomes")]))))
  }
})

test_that("a dominant cell type triggers the impure-component message", {
  betas <- withr::with_seed(
    7,
    simulateMixtures(blood, 100, concentration = 100 * c(0.08, 0.14, 0.05, 0.05, 0.08, 0.6))$betas
  )
  expect_message(factorize(betas, 6), "unlikely to be pure", class = "methprism_message_impure")
})
