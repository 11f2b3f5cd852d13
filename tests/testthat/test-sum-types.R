test_that("summed intervals equal those of a library with built-in groups", {
  path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
  twelveTypes <- suppressOutput(proportionIntervals(path, "blood12"))
  sixTypes <- suppressOutput(proportionIntervals(path, "blood"))
  expect_equal(sumTypes(twelveTypes), sixTypes, ignore_attr = "errorModel")
  expect_equal(sumTypes(twelveTypes[13:24, ])$upper, sixTypes$upper[7:12])
  groups <- list(Tcell = c("CD4T", "CD8T"))
  expect_equal(sumTypes(sumTypes(twelveTypes), groups)$lower, sumTypes(sixTypes, groups)$lower)
})

test_that("the interval of a sum under least squares is that of lm()", {
  betas <- mixed$betas[, 1]
  intervals <- suppressOutput(proportionIntervals(betas, blood, 0.9, "qp", "nonNegative"))
  summed <- sumTypes(intervals, list(Tcell = c("CD4T", "CD8T")))
  variance <- sum(vcov(lm(betas ~ 0 + blood))[1:2, 1:2])
  expectClose(summed$upper[1] - summed$estimate[1], qt(0.95, 594) * sqrt(variance))
})

test_that("intervals without covariances are rejected", {
  intervals <- proportionIntervals(mixed$betas, blood)
  reversed <- proportionIntervals(mixed$betas[, 12:1] |> `colnames<-`(colnames(mixed$betas)), blood)
  for (x in list(data.frame(as.list(intervals)), rbind(intervals, reversed))) {
    expect_error(sumTypes(x), "covariances", class = "methprism_error_argument")
  }
})
