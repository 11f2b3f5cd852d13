test_that("the guarded error is the larger of limma's and HC3, on either scale", {
  betas <- withr::with_seed(6, insertMissing(replace(study$betas[1:300, ], 1:2, 0:1), 0.01))
  design <- model.matrix(~ disease + age, study$phenotypes)
  for (scale in c("M", "beta")) {
    values <- if (scale == "M") computeMValues(betas) else betas
    runEwas <- function(standardError) {
      ewas(
        betas,
        ~ disease + age,
        study$phenotypes,
        NULL,
        "disease",
        scale,
        standardError = standardError
      )
    }
    hc3Errors <- apply(values, 1, function(y) computeHc3Errors(lm(y ~ 0 + design))[2])
    expectClose(runEwas("guarded")$se, pmax(runEwas("moderated")$se, hc3Errors))
  }
  singleCase <- data.frame(case = 1:60 == 1)
  expect_true(all(is.na(ewas(study$betas, ~case, singleCase, standardError = "guarded")$pValue)))
})

test_that("the guarded test controls the type I error when a small group has a high variance", {
  withr::local_seed(7)
  site <- rep(c("a", "b", "c"), c(60, 30, 10))
  betas <- matrix(plogis(rnorm(2e5, 0, rep(ifelse(site == "c", 0.6, 0.2), each = 2000))), 2000)
  computeTypeIError <- function(standardError) {
    mean(ewas(betas, ~site, data.frame(site), standardError = standardError)$pValue < 0.05)
  }
  expect_gt(computeTypeIError("moderated"), 0.2)
  expect_lt(computeTypeIError("guarded"), 0.08)
})

computeKurtosis <- function(weights) length(weights) * sum(weights^4) / sum(weights^2)^2

test_that("the default guards exactly the CpGs whose observed weights have a kurtosis over 4", {
  withr::local_seed(1)
  for (exposure in list(rep(0:1, c(49, 11)), rlnorm(60, 0, 0.4))) {
    data <- data.frame(exposure, age = study$phenotypes$age)
    betas <- insertMissing(study$betas[1:200, ], 0.3)
    # Consecutive CpGs with the same missing samples reuse the same weights.
    betas[101:120, ] <- study$betas[101:120, ] + rep(0 * betas[101, ], each = 20)
    runEwas <- function(...) ewas(betas, ~ exposure + age, data, coef = "exposure", ...)
    kurtosis <- apply(betas, 1, function(y) {
      computeKurtosis(residuals(lm(exposure ~ age, data[!is.na(y), ])))
    })
    expect_true(any(kurtosis > 4) && any(kurtosis < 4))
    expect_message(results <- runEwas(), class = "methprism_message_guarded")
    expect_identical(results$guarded, unname(kurtosis > 4))
    guarded <- runEwas(standardError = "guarded")
    moderated <- runEwas(standardError = "moderated")
    hc3 <- unname(vapply(
      seq_len(nrow(betas)),
      function(row) {
        computeHc3Errors(lm(computeMValues(betas[c(row, row), ])[1, ] ~ exposure + age, data))[2]
      },
      1
    ))
    effectiveCount <- unname(results$samples / kurtosis)
    robust <- sqrt(pmax(hc3^2 - sqrt(2 / effectiveCount) * moderated$se^2, 0))
    expectClose(results$se, pmax(moderated$se, robust * results$guarded))
    expectClose(guarded$df, pmin(moderated$df, 2 * effectiveCount^2))
    expect_identical(results$df, ifelse(results$guarded, guarded$df, moderated$df))
    expectClose(guarded$pValue, 2 * pt(-abs(guarded$estimate / guarded$se), guarded$df))
  }
})

test_that("rare groups and skewed exposures are guarded, and balanced designs are not", {
  withr::local_seed(2)
  computePValues <- function(group, ...) {
    suppressOutput(ewas(study$betas, ~group, data.frame(group), ...))$pValue
  }
  for (unbalanced in list(1:60 <= 9, factor(rep(1:3, c(6, 27, 27))), exp(1:60 / 6))) {
    expect_true(all(suppressOutput(ewas(study$betas, ~unbalanced, data.frame(unbalanced)))$guarded))
    expect_false(identical(
      computePValues(unbalanced),
      computePValues(unbalanced, standardError = "moderated")
    ))
  }
  for (balanced in list(1:60 <= 15, gl(10, 6), qnorm(ppoints(60)))) {
    expect_identical(
      computePValues(balanced),
      computePValues(balanced, standardError = "moderated")
    )
  }
  expect_identical(
    computePValues(gl(10, 6), coef = "group2"),
    computePValues(gl(10, 6), coef = "group2", standardError = "moderated")
  )
})

test_that("the guarded error of the betas is the larger of lm()'s and HC3", {
  betas <- withr::with_seed(3, insertMissing(study$betas[1:50, ], 0.02))
  results <- ewas(betas, ~age, study$phenotypes, standardError = "guarded")
  expected <- apply(betas, 1, function(y) {
    fit <- lm(y ~ study$phenotypes$age)
    max(coef(summary(fit))[2, 2], computeHc3Errors(fit)[2])
  })
  expectClose(results$betaSe, unname(expected))
})

test_that("with blocks, the robust error is the jackknife of generalised least squares", {
  withr::local_seed(4)
  # Unsorted blocks, with sizes both below and above the number of design columns.
  data <- data.frame(person = sample(rep(1:16, c(rep(1:4, 3), 6, 7, 8, 9))), x = rlnorm(60))
  design <- cbind(1, data$x)
  betas <- insertMissing(study$betas[1:30, ], 0.03)
  for (correlation in c(-0.1, 0, 0.6)) {
    covariance <- correlation * outer(data$person, data$person, "==") + diag(1 - correlation, 60)
    fitSlope <- function(y, rows) {
      weighted <- solve(covariance[rows, rows], design[rows, ])
      solve(crossprod(weighted, design[rows, ]), crossprod(weighted, y[rows]))[2]
    }
    jackknife <- apply(computeMValues(betas), 1, function(y) {
      slopes <- sapply(1:16, function(person) fitSlope(y, !is.na(y) & data$person != person))
      sqrt(sum((slopes - fitSlope(y, !is.na(y)))^2))
    })
    computeErrors <- function(standardError) {
      ewas(
        betas,
        ~x,
        data,
        block = "person",
        correlation = correlation,
        standardError = standardError
      )$se
    }
    expect_true(any(jackknife > computeErrors("moderated")))
    expectClose(computeErrors("guarded"), unname(pmax(computeErrors("moderated"), jackknife)))
  }
})

test_that("a comparison between correlated blocks is guarded, and one within them is not", {
  data <- data.frame(person = rep(1:30, 2), visit = rep(0:1, each = 30), case = rep(0:1, 30))
  runEwas <- function(design, coef, correlation, ...) {
    suppressOutput(ewas(
      study$betas,
      design,
      data,
      NULL,
      coef,
      block = "person",
      correlation = correlation,
      ...
    ))
  }
  between <- runEwas(~case, "case", 0.5)
  expect_true(all(between$guarded))
  expect_equal(unique(between$df), runEwas(~case, "case", 0.5, standardError = "moderated")$df[1])
  expect_false(any(runEwas(~case, "case", 0.05)$guarded))
  expect_false(any(runEwas(~visit, "visit", 0.5)$guarded))

  slides <- data.frame(slide = rep(1:6, 10), case = rep(0:1, 30))
  results <- suppressOutput(ewas(study$betas, ~case, slides, block = "slide", correlation = 0.2))
  expect_equal(results$df, rep(6 / (1 - 1 / 10)^2, 600))

  # The design fits each block mean exactly, so only within-block differences remain.
  expect_equal(
    runEwas(~ visit + factor(person), "visit", 0, standardError = "guarded")$betaSe,
    unname(apply(study$betas[, 31:60] - study$betas[, 1:30], 1, sd)) / sqrt(29)
  )
  data$case <- data$person == 1
  expect_true(all(is.na(runEwas(~case, "case", 0.5)$pValue)))
})

test_that("sequencing data are guarded on either scale, with blocks, and by cell type", {
  withr::local_seed(5)
  data <- data.frame(group = rep(0:1, 30), pair = rep(1:30, each = 2))
  reads <- matrix(rbinom(6000, 10, rbeta(100, 1, 1)) / 10, 100)
  isGuarded <- function(x, ...) {
    all(suppressWarnings(suppressOutput(ewas(x, ~group, data, ...)))$guarded)
  }
  expect_true(isGuarded(reads) && isGuarded(reads, scale = "beta") && isGuarded(reads, scale = "M"))
  expect_true(isGuarded(reads, block = "pair"))
  expect_false(isGuarded(0.1 + 0.8 * reads))
  expect_true(isGuarded(`rownames<-`(0.1 + 0.8 * reads, paste0("chr1:", 100 * 1:100))))

  proportions <- cbind(A = rep(c(0.3, 0.7), each = 30), B = rep(c(0.7, 0.3), each = 30))
  expect_true(all(cellTypeEffects(reads, ~group, data, proportions)$guarded))
  expect_false(any(cellTypeEffects(0.1 + 0.8 * reads, ~group, data, proportions)$guarded))
})

test_that("the mediation functions select the same standard error as ewas()", {
  data <- data.frame(exposure = exp(1:60 / 6))
  direct <- suppressOutput(ewas(study$betas, ~exposure, data, study$proportions))
  expect_true(all(direct$guarded))
  expect_identical(
    suppressOutput(mediationByCpg(study$betas, ~exposure, data, study$proportions))$directPValue,
    direct$pValue
  )
  expect_identical(
    suppressOutput(mediationByK(study$betas, ~exposure, data, study$proportions))$inflation[2],
    attr(direct, "inflation")
  )
})
