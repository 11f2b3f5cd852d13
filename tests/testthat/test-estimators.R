test_that("qp equals quadprog under each constraint, with and without missing values", {
  withr::local_seed(1)
  for (k in c(2, 6, 13, 50)) {
    means <- matrix(runif(201 * k), 201)
    betas <- pmin(
      means %*% matrix(rexp(k * 6, k) * rbinom(k * 6, 1, 0.8), k) + rnorm(201 * 6, 0, 0.05),
      1
    )
    betas[, 4:6] <- insertMissing(betas[, 4:6], 0.25)
    for (constraint in c("sumAtMostOne", "sumToOne", "nonNegative")) {
      estimates <- deconvolve(betas, means, "qp", constraint)
      expectClose(t(estimates), apply(betas, 2, solveReferenceQp, means, constraint))
      expect_true(all(estimates >= 0))
    }
  }
})

test_that("robust equals MASS::rlm run to convergence, also on heavily corrupted data", {
  skip_if_not_installed("MASS")
  withr::local_seed(3)
  for (rowCount in c(40, 599, 600)) {
    means <- blood[sample.int(600, rowCount), ]
    betas <- insertMissing(simulateMixtures(means, 30)$betas, if (rowCount == 599) 0.1 else 0)
    betas[sample.int(length(betas), length(betas) / 5)] <- runif(length(betas) / 5)
    expected <- apply(betas, 2, function(y) {
      proportions(pmax(coef(MASS::rlm(y ~ means, maxit = 2000, acc = 1e-11))[-1], 0))
    })
    expectClose(t(deconvolveSmallLibrary(betas, means, "robust")), unname(expected), 1e-5)
  }
})

test_that("svr equals libsvm run to convergence", {
  skip_if_not_installed("e1071")
  withr::local_seed(4)
  means <- blood[seq(1, 600, 5), ]
  betas <- insertMissing(simulateMixtures(means, 3, noise = 0.04)$betas, 0.05)
  expected <- apply(betas, 2, function(y) {
    rows <- means[!is.na(y), ]
    y <- y[!is.na(y)]
    fits <- sapply(c(0.25, 0.5, 0.75), function(nu) {
      fit <- e1071::svm(
        rows,
        y,
        type = "nu-regression",
        kernel = "linear",
        nu = nu,
        tolerance = 1e-8
      )
      proportions(pmax(crossprod(fit$SV, fit$coefs), 0))
    })
    fits[, which.min(colSums((y - rows %*% fits)^2))]
  })
  expectClose(t(deconvolve(betas, means, "svr")), expected, 1e-4)
})

test_that("lad agrees with lp_solve on the primal problem", {
  skip_if_not_installed("lpSolve")
  withr::local_seed(5)
  means <- blood[seq(1, 600, 6), ]
  betas <- simulateMixtures(means, 4, concentration = 0.3, noise = 0.05)$betas
  betas <- insertMissing(betas * rep(c(0.8, 1, 1.1, 1.2), each = 100), 0.1)
  for (constraint in c("sumAtMostOne", "sumToOne", "nonNegative")) {
    expected <- apply(betas, 2, function(y) {
      n <- sum(!is.na(y))
      equations <- rbind(cbind(means[!is.na(y), ], diag(n), -diag(n)), rep(1:0, c(6, 2 * n)))
      directions <- c(rep("=", n), if (constraint == "sumToOne") "=" else "<=")
      lpSolve::lp(
        "min",
        rep(0:1, c(6, 2 * n)),
        equations,
        directions,
        c(y[!is.na(y)], if (constraint == "nonNegative") 99 else 1)
      )$solution[1:6]
    })
    expectClose(t(deconvolve(betas, means, "lad", constraint)), expected, 1e-7)
  }
})

test_that("gls equals a two-stage generalised least squares fit", {
  withr::local_seed(6)
  library <- selectOptimal(sorted$betas, sorted$cellType, 61)
  noise <- library$noise
  expect_gt(ncol(noise$loadings), 0)
  betas <- simulateMixtures(sorted$methylomes, 4)$betas[rownames(library), ]
  betas[1:10, 2] <- NA
  expected <- apply(betas, 2, function(y) {
    isObserved <- !is.na(y)
    fitGls <- function(diagonal) {
      whiteningMatrix <- solve(t(chol(
        diag(diagonal[isObserved]) + tcrossprod(noise$loadings[isObserved, ])
      )))
      solveReferenceQp(
        drop(whiteningMatrix %*% y[isObserved]),
        whiteningMatrix %*% library$means[isObserved, ]
      )
    }
    initialEstimate <- fitGls(rowSums(noise$variances) * 2 / 20 + 0.015^2)
    diagonal <- drop(noise$variances %*% initialEstimate^2) + 0.015^2
    squaredZScores <- drop(y - library$means %*% initialEstimate)^2 /
      (diagonal + rowSums(noise$loadings^2))
    fitGls(
      diagonal * (10 + squaredZScores * qchisq(0.5, 1) / median(squaredZScores[isObserved])) / 11
    )
  })
  expectClose(t(deconvolve(betas, library, "gls")), expected, 1e-7)
  expect_error(
    deconvolve(mixed$betas, blood, "gls"),
    "sorted samples",
    class = "methprism_error_reference"
  )
})

test_that("robust and lad have under half the error of qp when 5% of CpGs are corrupted", {
  withr::local_seed(7)
  clean <- simulateMixtures(blood, 100)
  corruptedIndices <- sample.int(length(clean$betas), 0.05 * length(clean$betas))
  betas <- replace(clean$betas, corruptedIndices, runif(length(corruptedIndices)))
  errors <- sapply(c("qp", "robust", "lad"), function(method) {
    computeRmsePoints(deconvolve(betas, blood, method), clean$proportions)
  })
  expect_lt(max(errors[-1]), errors[["qp"]] / 2)
})
