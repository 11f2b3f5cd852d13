test_that("a library's heatmap shows each mean under its CpG and type, at any size", {
  for (typeCount in 2:6) {
    for (cpgCount in c(7, 23, 60)) {
      means <- blood[seq(1, 600, length.out = cpgCount), seq_len(typeCount)]
      expectBetaHeatmap(plot(suppressOutput(cellLibrary(means, colnames(means)))), means)
    }
  }
})

test_that("a large library's heatmap has a column for each of 2,000 CpGs", {
  rendered <- renderPlot(plot(cellLibrary(sorted$betas, sorted$cellType)))
  tiles <- findGrobs(rendered$panels[[1]]$grob, "rect")[[1]]
  expect_equal(as.vector(table(as.numeric(tiles$x))), rep(4, 2000))
  expect_true("2,000 CpGs, clustered" %in% rendered$text)
})

test_that("a library's plots show each sorted sample in its type's colour, and the search", {
  library <- withr::with_seed(2, selectReset(sorted$betas, sorted$cellType, 30, iterations = 100))
  rendered <- renderPlot(plot(library, "pca"))
  points <- readMarks(rendered$panels[[1]], "points")
  pca <- prcomp(t(library$replicates))
  expectClose(abs(points[c("x", "y")]), c(abs(pca$x[, 1:2])), 1e-6)
  expect_identical(matchLegend(rendered, points$colour), as.character(library$cellType))
  titles <- sprintf("PC%d (%.0f%% of variance)", 1:2, 100 * proportions(pca$sdev^2)[1:2])
  expect_true(all(titles %in% rendered$text))

  panel <- renderPlot(plot(library, "trace"))$panels[[1]]
  expectClose(
    readMarks(panel, "points")[c("x", "y")],
    as.list(library$trace[c("iteration", "score")])
  )
  steps <- readMarks(panel, "polyline")
  expectClose(steps$y[!duplicated(steps$x, fromLast = TRUE)], library$trace$best)
  expect_error(plot(bundledLibrary("bloodEPIC"), "trace"), class = "methprism_error_argument")
})

test_that("a hierarchy's plot shows the requested library", {
  root <- blood[seq(1, 600, 20), 1:3]
  child <- blood[seq(2, 600, 30), 4:6]
  hierarchy <- cellHierarchy(root, list(CD4T = child))
  expectBetaHeatmap(plot(hierarchy), root)
  expectBetaHeatmap(plot(hierarchy, split = "CD4T"), child)
})
