test_that("each odds ratio is drawn at its set, even if it is infinite or has no interval", {
  sets <- list(a = rownames(blood)[1:200], b = rownames(blood)[301:400], c = rownames(blood)[1:99])
  enrichment <- cpgEnrichment(blood, sets)
  enrichment[1:3, c("oddsRatio", "lower", "upper")] <- list(c(4, 0.5, 2), c(2, 0.25, 1), c(8, 2, 3))
  panel <- renderPlot(plotCpgEnrichment(enrichment))$panels[[1]]
  points <- readMarks(panel, "points", "y")
  bars <- readMarks(panel, "segments", "y")[-1, ]
  expect_identical(c(points$y, bars$y), rep(enrichment$set, 2))
  expectClose(c(points$x, bars$x0, bars$x1), log2(enrichment[c("oddsRatio", "lower", "upper")]))

  enrichment[1, c("oddsRatio", "upper")] <- Inf
  enrichment[2, c("lower", "upper")] <- NA
  points <- readMarks(renderPlot(plotCpgEnrichment(enrichment))$panels[[1]], "points", "y")
  expect_identical(points$y[order(points$x)], c("b", "c", "a"))
})
