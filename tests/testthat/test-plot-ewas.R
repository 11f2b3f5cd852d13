adjusted <- ewas(study$betas, ~disease, study$phenotypes, study$proportions)
byType <- cellTypeEffects(study$betas, ~disease, study$phenotypes, study$proportions)

# Expects each of `points` to equal an (`x`, `y`) pair, and each pair to be within 1% of the axis
# ranges of a point.
expectThinnedPoints <- function(points, x, y) {
  distances <- pmax(
    abs(outer(x, points$x, "-")) / diff(range(x)),
    abs(outer(y, points$y, "-")) / diff(range(y, points$y, na.rm = TRUE))
  )
  expect_lt(max(apply(distances, 2, min)), 1e-6)
  expect_lt(max(apply(distances, 1, min)), 0.01)
}

test_that("a Q-Q plot shows each study's p-values in the colour of its name and inflation", {
  studies <- list(raw = ewas(study$betas, ~disease, study$phenotypes), adjusted = adjusted)
  rendered <- renderPlot(plotQq(studies))
  points <- readMarks(rendered$panels[[1]], "points")
  for (name in names(studies)) {
    label <- sprintf("%s (inflation %.2f)", name, attr(studies[[name]], "inflation"))
    expectClose(
      points[matchLegend(rendered, points$colour) == label, c("x", "y")],
      list(-log10((1:600 - 0.5) / 600), -log10(sort(studies[[name]]$pValue)))
    )
  }
  expect_equal(max(ggplot2::layer_data(plotQq(adjusted))$ymax), -log10(1 - 0.975^(1 / 600)))
})

test_that("a Q-Q plot shows each cell type's p-values and inflation in its panel", {
  rendered <- renderPlot(plotQq(byType))
  expect_named(rendered$panels, colnames(study$proportions))
  for (panel in rendered$panels) {
    pValues <- byType$pValue[byType$cellType == panel$title]
    expectClose(readMarks(panel, "points")$y, -log10(sort(pValues)))
    inflation <- median(qchisq(pValues, 1, lower.tail = FALSE)) / qchisq(0.5, 1)
    expect_identical(readMarks(panel, "text")$label, sprintf("inflation %.2f", inflation))
  }
})

test_that("a volcano plot shows the effects, colours and names the hits, and marks the threshold", {
  rendered <- renderPlot(plotVolcano(adjusted, labels = 3))
  panel <- rendered$panels[[1]]
  points <- readMarks(panel, "points")
  expectThinnedPoints(points, adjusted$betaEstimate, -log10(adjusted$pValue))
  threshold <- -log10(max(adjusted$pValue[adjusted$fdr < 0.05]))
  expectClose(readMarks(panel, "segments")$y, threshold)
  expect_identical(
    matchLegend(rendered, points$colour),
    ifelse(points$y > threshold - 1e-8, "FDR < 0.05", "Other CpGs")
  )
  topHits <- adjusted[order(adjusted$pValue)[1:3], ]
  labels <- readMarks(panel, "text")
  expect_identical(labels$label, topHits$cpg)
  expectClose(labels[c("x", "y")], list(topHits$betaEstimate, -log10(topHits$pValue)))
  expect_null(readMarks(renderPlot(plotVolcano(adjusted, fdr = 0))$panels[[1]], "text"))
})

test_that("a volcano plot's axis names the scale of the effects that it shows", {
  readTitle <- function(results) {
    grep("^Effect", renderPlot(plotVolcano(results))$text, value = TRUE)
  }
  expect_identical(readTitle(adjusted), "Effect on the beta scale")
  expect_identical(readTitle(byType), "Effect on the beta scale")
  columns <- adjusted[c("estimate", "pValue", "fdr")]
  expect_identical(readTitle(columns), "Effect")
  expect_identical(readTitle(cbind(columns, scale = "M")), "Effect on the M scale")
})

test_that("a panel with small effects keeps its points beside a panel with large effects", {
  results <- data.frame(
    cellType = rep(c("common", "rare"), each = 100),
    estimate = c(1:100 / 1e4, 1:100),
    pValue = rep(c(0.5, 0.01), 100),
    fdr = 1
  )
  rendered <- renderPlot(plotVolcano(results))
  expect_named(rendered$panels, c("common", "rare"))
  for (panel in rendered$panels) {
    expected <- results$estimate[results$cellType == panel$title]
    expectClose(sort(readMarks(panel, "points")$x), expected)
  }
})

test_that("a Manhattan plot shows each CpG over its chromosome, in order, and names the hits", {
  results <- data.frame(
    cpg = paste0("cg", 1:6),
    chr = c("chrX", "chr2", "chr2", "chr10", "chr1", "chr1"),
    pos = c(9e6, 9e6, 8e6, 9e6, 9e6, 8.5e6),
    gene = c("A;B", "", NA, "C", "D", "E"),
    pValue = 10^-(9:4),
    fdr = c(0, 0, 0, 0, 1, 1)
  )
  panel <- renderPlot(plotManhattan(results))$panels[[1]]
  expect_named(panel$x, c("1", "2", "10", "X"))
  points <- readMarks(panel, "points", "x")
  expect_identical(points$x[order(-points$y)], sub("chr", "", results$chr))
  expectClose(sort(points$y), 4:9)
  positions <- as.numeric(findGrobs(panel$grob, "points")[[1]]$x)
  expectClose(points$y[order(positions)], c(4, 5, 7, 8, 6, 9))
  labels <- readMarks(panel, "text", "x")
  expect_identical(labels$label, c("A", "cg2", "cg3", "C"))
  expectClose(labels$y, 9:6)
  expectClose(readMarks(panel, "segments", "x")$y, 6)

  results$pos[c(1, 6)] <- NA
  expect_message(
    plot <- plotManhattan(results),
    "2 results with no position, 1 of them",
    class = "methprism_message_absent"
  )
  expect_named(renderPlot(plot)$panels[[1]]$x, c("1", "2", "10"))
  expect_error(plotManhattan(adjusted), "annotateCpgs", class = "methprism_error_argument")
})

test_that("a Manhattan plot shows each cell type's results in its panel", {
  positions <- data.frame(cpg = adjusted$cpg, chr = rep(1:3, each = 200), pos = 1:200)
  results <- suppressOutput(annotateCpgs(byType, positions))
  rendered <- renderPlot(plotManhattan(results))
  expect_named(rendered$panels, colnames(study$proportions))
  for (panel in rendered$panels) {
    points <- readMarks(panel, "points", "x")
    expected <- results[results$cellType == panel$title, ]
    expectClose(tapply(points$y, points$x, max), tapply(-log10(expected$pValue), expected$chr, max))
  }
})
