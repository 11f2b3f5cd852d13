test_that("the Modified DSC equals its definition, and the paper's Figure 3", {
  withr::local_seed(3)
  for (distance in c("euclidean", "manhattan")) {
    means <- cellLibrary(sorted$betas, sorted$cellType)$means
    centroidDistances <- vapply(
      1:20,
      function(j) dist(rbind(sorted$betas[, j], means[, sorted$cellType[j]]), distance)[1],
      1
    )
    expectClose(
      modifiedDSC(sorted$betas, sorted$cellType, distance),
      min(dist(t(means), distance)) / min(tapply(centroidDistances, sorted$cellType, mean))
    )
  }
  simulateMeanDsc <- function(features, delta) {
    mean(replicate(30, {
      means <- rbind(
        t(replicate(100, sample(c(-delta, 0, delta))))[seq_len(features), ],
        matrix(0, 100 - features, 3)
      )
      modifiedDSC(means[, rep(1:3, 6)] + rnorm(1800), rep(1:3, 6))
    }))
  }
  expect_equal(
    c(simulateMeanDsc(0, 0), simulateMeanDsc(50, 5), simulateMeanDsc(90, 10)) / c(0.6, 5.4, 15),
    rep(1, 3),
    tolerance = 0.05
  )
})
