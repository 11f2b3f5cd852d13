test_that("the association statistic equals that of glm() with a sandwich variance", {
  withr::local_seed(9)
  fits <- suppressOutput(lapply(2:4, factorize, x = study$betas))
  phenotypes <- transform(study$phenotypes, site = sample(letters[1:3], 60, TRUE))
  tests <- testComposition(fits, ~ disease + site + age, phenotypes[60:1, ], permutations = 199)
  p <- sapply(do.call(cbind, lapply(fits, `[[`, "proportions")), function(y) {
    fit <- glm(y ~ disease + site + age, quasibinomial, phenotypes, epsilon = 1e-12)
    terms <- model.matrix(fit) %*% summary(fit)$cov.unscaled * residuals(fit, "response")
    variances <- pmax(colSums(terms^2), diag(vcov(fit)) / 4)
    2 * pt(-abs(coef(fit) / sqrt(variances)), fit$df.residual)[-1]
  })
  expect_equal(tests$minP / c(min(p[1, ]), min(p[2:3, ]), min(p[4, ])), rep(1, 3), tolerance = 1e-4)
  expect_identical(tests$pValue[1], 1 / 200)
  expect_identical(
    testComposition(fits, ~disease, phenotypes, permutations = 20, strata = "disease")$pValue,
    1
  )
})

test_that("the permutation test controls the type I error, also with a confounder", {
  withr::local_seed(10)
  for (confounding in c(0, 1)) {
    p <- replicate(300, {
      z <- rnorm(60)
      fractions <- proportions(
        matrix(rgamma(180, 5 * exp(outer(confounding * z, c(0.5, 0, -0.5)))), 60),
        1
      )
      testComposition(
        fractions,
        ~ x + z,
        data.frame(z, x = rbinom(60, 1, plogis(2 * confounding * z))),
        "x",
        39
      )$pValue
    })
    expect_gt(binom.test(sum(p <= 0.05), 300, 0.05)$p.value, 0.005)
  }
})

test_that("the permutation test is valid when the smaller group has a larger variance", {
  withr::local_seed(11)
  drawDirichlet <- function(n, alpha) proportions(matrix(rgamma(n * 6, rep(alpha, each = n)), n), 1)
  alpha <- c(3, 5, 2, 2, 3, 15)
  data <- data.frame(group = rep(0:1, c(200, 40)))
  p <- replicate(
    300,
    testComposition(
      rbind(drawDirichlet(200, alpha), drawDirichlet(40, alpha / 2)),
      ~group,
      data,
      permutations = 39
    )$pValue
  )
  expect_lt(mean(p <= 0.05), 0.09)
})
