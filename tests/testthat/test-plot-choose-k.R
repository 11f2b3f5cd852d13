test_that("the deviance plot shows each K's quartiles and marks the chosen K", {
  choice <- withr::with_seed(3, suppressOutput(chooseK(mixed$betas, c(1, 2, 4), 5)))
  panel <- renderPlot(plot(choice))$panels[[1]]
  excess <- unname(choice$bootstraps - apply(choice$bootstraps, 1, min))
  expectClose(
    readMarks(panel, "points")[c("x", "y")],
    list(c(1, 2, 4), apply(excess, 2, mean, trim = 0.25)),
    1e-6
  )
  segments <- readMarks(panel, "segments")
  expectClose(segments$x[1], choice$k)
  expectClose(segments[-1, c("y0", "y1")], c(t(apply(excess, 2, quantile, c(0.25, 0.75)))), 1e-6)
})
