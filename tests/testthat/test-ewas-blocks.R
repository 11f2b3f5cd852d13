test_that("blocks give limma's consensus correlation and generalised least squares", {
  skip_if_not_installed("statmod")
  withr::local_seed(11)
  data <- data.frame(study$phenotypes, person = sample(rep(letters[1:24], rep(1:4, 6))))
  design <- model.matrix(~ disease + age, data)
  for (missingFraction in c(0, 0.1)) {
    mValues <- matrix(rnorm(150 * 24, 0, runif(150)), 150)[, factor(data$person)] +
      rnorm(9000, 1, 0.6)
    betas <- insertMissing(2^mValues / (1 + 2^mValues), missingFraction)
    runBlockedEwas <- function(...) {
      ewas(betas, ~ disease + age, data, coef = "disease", block = "person", ...)
    }
    consensus <- limma::duplicateCorrelation(
      computeMValues(betas),
      design,
      block = data$person
    )$consensus
    expect_equal(attr(runBlockedEwas(), "correlation"), consensus, tolerance = 1e-3)
    for (correlation in c(consensus, -0.2)) {
      fitGls <- function(values) {
        limma::lmFit(values, design, block = data$person, correlation = correlation)
      }
      fit <- limma::eBayes(fitGls(computeMValues(betas)))
      expectClose(
        runBlockedEwas(correlation = correlation)[c(
          "estimate",
          "statistic",
          "pValue",
          "betaEstimate"
        )],
        unname(cbind(
          fit$coefficients[, 2],
          fit$t[, 2],
          fit$p.value[, 2],
          fitGls(betas)$coefficients[, 2]
        ))
      )
    }
  }
})

test_that("an invalid `block` or `correlation` raises an error or a warning", {
  data <- data.frame(study$phenotypes, pair = rep(1:30, 2), singleton = 1:60)
  runBlockedEwas <- function(design = ~disease, ...) {
    ewas(study$betas[1:50, ], design, data, coef = "disease", ...)
  }
  expect_error(runBlockedEwas(~ disease + (1 | pair)), "block =", class = "methprism_error_design")
  expect_warning(
    singletonResults <- runBlockedEwas(block = "singleton"),
    class = "methprism_warning_design"
  )
  expect_equal(singletonResults$pValue, runBlockedEwas()$pValue)
  expect_warning(
    runBlockedEwas(~ disease + factor(pair), block = "pair"),
    class = "methprism_warning_design"
  )
  expect_identical(runBlockedEwas(block = data$pair), runBlockedEwas(block = "pair"))
  expect_identical(
    attr(suppressOutput(runBlockedEwas(block = replace(data$pair, 1, NA))), "samples"),
    59L
  )
  for (invalidArguments in list(
    list(block = "twin"),
    list(correlation = 0.5),
    list(block = "pair", correlation = 1)
  )) {
    expect_error(do.call(runBlockedEwas, invalidArguments), class = "methprism_error_argument")
  }
})
