test_that("intervals from a means-only library equal those of least squares", {
  expect_snapshot(
    intervals <- proportionIntervals(
      replace(mixed$betas, 3 * 1:200, NA)[, 1:2],
      blood,
      method = "qp",
      constraint = "nonNegative"
    )
  )
  expected <- confint(lm(mixed$betas[-3 * 1:200, 1] ~ 0 + blood[-3 * 1:200, ]))
  expectClose(intervals[1:6, c("lower", "upper")], unname(expected))
  expectClose(intervals$detectionLimit[1:6], (expected[, 2] - expected[, 1]) / 2)
  expect_identical(intervals$sample, rep(c("sample1", "sample2"), each = 6))
})

test_that("intervals cover the truth for new donors only if donor variance is included", {
  withr::local_seed(3)
  coverage <- rowMeans(replicate(8, {
    cells <- simulatePurified(1500, 3, 16)
    isTraining <- rep(1:16, 3) <= 10
    # Sorting impurity shifts all markers together.
    impurity <- rep(runif(48, 0, 0.15), each = 1500)
    betas <- (1 - impurity) * cells$betas + impurity * rowMeans(cells$methylomes)
    truth <- simulateMixtures(cells$methylomes, 40)$proportions
    mixtures <- sapply(1:40, function(i) {
      betas[, 16 * 0:2 + sample(11:16, 3)] %*% unlist(truth[i, ]) + rnorm(1500, 0, 0.015)
    })
    rownames(mixtures) <- rownames(betas)
    computeCoverage <- function(...) {
      with(
        suppressOutput(proportionIntervals(mixtures, ..., laboratory = FALSE)),
        mean(t(truth) >= lower & t(truth) <= upper)
      )
    }
    library <- selectOptimal(betas[, isTraining], cells$cellType[isTraining], 120)
    c(
      computeCoverage(library),
      computeCoverage(library, method = "gls"),
      computeCoverage(library, method = "qp"),
      computeCoverage(selectGap(betas[, isTraining], cells$cellType[isTraining], 120)),
      computeCoverage(library$means)
    )
  }))
  expect_true(all(coverage[1:4] > 0.9 & coverage[1:4] < 0.99))
  expect_lt(coverage[5], 0.7)
})

test_that("intervals for read counts equal those of weighted least squares", {
  withr::local_seed(4)
  coverage <- matrix(rep(c(3, 60), 300), dimnames = list(rownames(blood), NULL))
  methylated <- array(rbinom(600, coverage, rowMeans(blood)), dim(coverage), dimnames(coverage))
  x <- newSummarizedExperiment(list(M = methylated, Cov = coverage))
  intervals <- suppressOutput(proportionIntervals(
    x,
    blood,
    method = "qp",
    constraint = "nonNegative"
  ))
  expected <- confint(lm(methylated / coverage ~ 0 + blood, weights = c(coverage)))
  expectClose(intervals[c("lower", "upper")], unname(expected))
})

test_that("every estimator's intervals cover the truth under noise", {
  mixtures <- withr::with_seed(5, simulateMixtures(blood, 100, concentration = 10, noise = 0.02))
  truth <- t(mixtures$proportions)
  for (method in c("robust", "lad")) {
    intervals <- suppressOutput(proportionIntervals(mixtures$betas, blood, method = method))
    expect_equal(mean(intervals$lower <= truth & truth <= intervals$upper), 0.95, tolerance = 0.04)
  }
})

test_that("adaptive intervals include between-laboratory error unless `laboratory` is FALSE", {
  withinLaboratory <- suppressOutput(proportionIntervals(mixed$betas, blood, laboratory = FALSE))
  expect_no_message(betweenLaboratories <- proportionIntervals(mixed$betas, blood))
  w <- betweenLaboratories$estimate
  expect_identical(w, as.vector(t(deconvolve(mixed$betas, blood))))
  noise <- ((withinLaboratory$upper - w) / qt(0.975, 594))^2
  expectClose(
    betweenLaboratories$upper - w,
    1.96 * sqrt(1.5^2 * noise + 0.06^2 * w * (1 - w) + 0.01^2),
    1e-4
  )
})

test_that("the interval of a sum of cell types includes their covariance", {
  withr::local_seed(6)
  twelveTypeMeans <- as.matrix(bundledLibrary("blood12"))
  betas <- simulateMixtures(twelveTypeMeans, 1, concentration = 20)$betas
  intervals <- suppressOutput(proportionIntervals(
    betas,
    "blood",
    method = "qp",
    constraint = "nonNegative"
  ))
  covariance <- vcov(lm(betas ~ 0 + twelveTypeMeans))
  isBcell <- colnames(twelveTypeMeans) %in% c("Bnv", "Bmem")
  expectClose(
    with(intervals[4, ], upper - estimate),
    qt(0.975, 228) * sqrt(sum(covariance[isBcell, isBcell]))
  )
})
