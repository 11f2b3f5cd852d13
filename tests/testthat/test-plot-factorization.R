test_that("a factorization's plots show its proportions, methylomes and objective", {
  fit <- withr::with_seed(1, suppressOutput(factorize(mixed$betas[seq(1, 600, 10), ], 4)))
  expectStackedBars(plot(fit), as.matrix(fit$proportions))
  expectBetaHeatmap(plot(fit, "methylomes"), fit$methylomes[fit$fitted, ])
  points <- readMarks(renderPlot(plot(fit, "convergence"))$panels[[1]], "points")
  expectClose(points[c("x", "y")], list(seq_along(fit$objective), fit$objective))
})
