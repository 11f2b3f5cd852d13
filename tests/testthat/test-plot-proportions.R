test_that("stacked bars show each proportion over its sample and in its type's colour", {
  for (typeCount in c(2, 6, 25)) {
    values <- simulateProportions(5, typeCount)
    expectStackedBars(plotComposition(values), values)
  }
  values[2, ] <- NA
  expectStackedBars(plotComposition(values), replace(values, is.na(values), 0))
})

test_that("a large cohort has a bar for each sample, sorted by the most abundant type", {
  values <- withr::with_seed(4, simulateMixtures(blood, 658))$proportions
  rendered <- renderPlot(plotComposition(values))
  panel <- rendered$panels[[1]]
  # The x axis has no labels, so an identity axis returns the raw positions.
  panel$x <- c(`0` = 0, `1` = 1)
  bars <- readMarks(panel, "rect")
  heights <- tapply(bars$y1 - bars$y0, list(bars$x, matchLegend(rendered, bars$colour)), sum)
  dominantType <- names(which.max(colSums(values)))
  expectClose(
    unname(heights[, colnames(values)]),
    as.matrix(values)[order(values[, dominantType]), ]
  )
  expect_true(paste("658 samples, by their share of", dominantType) %in% rendered$text)
})

test_that("groups show each sample in its type's panel and its group's colour", {
  values <- simulateProportions(9, 5)
  group <- c("b", "a", "b", "b", NA, "a", "b", "a", "b")
  plot <- plotComposition(values, group)
  rendered <- renderPlot(plot)
  expect_named(rendered$panels, colnames(values))
  for (panel in rendered$panels) {
    panel$x <- c(`0` = 0, `1` = 1)
    points <- readMarks(panel, "points")
    expected <- setNames(split(values[, panel$title], group), c("a (n = 3)", "b (n = 5)"))
    actual <- split(points$y, matchLegend(rendered, points$colour))
    expect_equal(lapply(actual, sort), lapply(expected, function(x) sort(unname(x))))
  }
  medians <- apply(values, 2, tapply, group, median)
  expectClose(ggplot2::layer_data(plot, 1)$middle, c(medians))
})

test_that("accuracy shows each estimate against its sample's truth, under its type's error", {
  truth <- simulateProportions(7, 5)
  estimates <- truth[, 5:1] / 2
  rendered <- renderPlot(plotAccuracy(estimates, truth[7:1, ]))
  errors <- 100 * sqrt(colMeans(estimates^2))
  expect_named(rendered$panels, sprintf("%s (error %.1f)", colnames(estimates), errors))
  for (index in 1:5) {
    points <- readMarks(rendered$panels[[index]], "points")
    expectClose(points[c("x", "y")], list(2 * estimates[, index], estimates[, index]))
  }
})

test_that("accuracy shows each interval at its sample's truth", {
  intervals <- suppressOutput(proportionIntervals(mixed$betas, blood))
  rendered <- renderPlot(plotAccuracy(intervals, mixed$proportions))
  expect_length(rendered$panels, ncol(blood))
  for (panel in rendered$panels) {
    type <- sub(" .*", "", panel$title)
    expected <- intervals[intervals$cellType == type, ]
    bars <- readMarks(panel, "segments")
    expectClose(
      bars[bars$layer == 1, c("x", "y0", "y1")],
      list(mixed$proportions[expected$sample, type], expected$lower, expected$upper)
    )
  }
})

test_that("the fit plot shows every sample, and names those that fit poorly", {
  assessment <- assessFit(mixed$betas, blood[, -6])
  assessment$poorFit <- seq_len(nrow(assessment)) %in% c(2, 5)
  rendered <- renderPlot(plotFit(assessment))
  points <- readMarks(rendered$panels[[1]], "points")
  points <- points[points$layer == 1, ]
  expectClose(points[c("x", "y")], list(assessment$misfit, assessment$foreign))
  expect_identical(matchLegend(rendered, points$colour), ifelse(assessment$poorFit, "poor", "good"))
  labels <- readMarks(rendered$panels[[1]], "text")
  expect_identical(labels$label, rownames(assessment)[c(2, 5)])
  expectClose(labels$x, assessment$misfit[c(2, 5)])
  thresholds <- readMarks(rendered$panels[[1]], "segments")
  expectClose(
    c(thresholds$x[1], thresholds$y[2]),
    c(median(assessment$misfitLimit), median(assessment$foreignLimit))
  )
})

test_that("the fit plot names a sample that has no misfit to draw", {
  betas <- mixed$betas
  betas[, 2] <- NA
  assessment <- suppressWarnings(suppressOutput(assessFit(betas, blood)))
  expect_match(renderPlot(plotFit(assessment))$text, 'Not shown.*: "sample2"\\.$', all = FALSE)
})

test_that("the fit plot draws no missing-type limit for a library that has no such check", {
  assessment <- suppressOutput(assessFit(mixed$betas, blood[, 5:6]))
  panel <- renderPlot(plotFit(assessment))$panels[[1]]
  points <- readMarks(panel, "points")
  expectClose(points$y[points$layer == 1], seq_len(nrow(assessment)))
  expect_identical(nrow(readMarks(panel, "segments")), 1L)
})
