readTiles <- function(rendered) readMarks(rendered$panels[[1]], "rect", c("x", "y"))

test_that("each proportion is drawn under its labels, for any count of types, samples and tracks", {
  sizes <- rbind(
    expand.grid(typeCount = 2:8, sampleCount = 40, trackCount = 0:3),
    data.frame(typeCount = c(1, 3, 25, 4), sampleCount = c(3, 1, 7, 60), trackCount = c(1, 1, 7, 2))
  )
  for (size in split(sizes, seq_len(nrow(sizes)))) {
    values <- simulateProportions(size$sampleCount, size$typeCount)
    phenotypes <- as.data.frame(outer(seq_len(size$sampleCount), seq_len(size$trackCount)))
    plot <- plotProportionHeatmap(values, if (size$trackCount > 0) phenotypes, standardize = FALSE)
    tiles <- readTiles(renderPlot(plot))
    expectTiles(tiles[tiles$layer == 1, ], values, ggplot2::scale_fill_viridis_c())
    expect_identical(
      sort(tiles$y[tiles$layer == 2]),
      sort(rep(as.character(names(phenotypes)), size$sampleCount))
    )
  }
})

test_that("standardized colours are z-scores clamped at 3, and missing values are grey", {
  values <- simulateProportions(40, 4)
  values[1, ] <- c(1, 0, 0, 0)
  values[2, ] <- NA
  expect_gt(max(scale(values), na.rm = TRUE), 3)
  expectTiles(
    readTiles(renderPlot(plotProportionHeatmap(values))),
    pmin(scale(values), 3),
    ggplot2::scale_fill_gradient2(
      low = "#2166AC",
      high = "#B2182B",
      limits = c(-3, 3),
      na.value = "grey80"
    )
  )
})

test_that("each phenotype is drawn over its sample, in the colour that the legend gives it", {
  values <- simulateProportions(6, 4)
  phenotypes <- data.frame(
    sex = c("F", "M", NA, "F", "M", "M"),
    smoker = c(0, 1, NaN, 1, 1, 0),
    year = c(2011, 2014, 2012, 2013, 2014, 2011),
    row.names = rownames(values)
  )
  rendered <- renderPlot(plotProportionHeatmap(values, phenotypes[6:1, ]))
  tiles <- readTiles(rendered)
  readTrack <- function(name) {
    track <- tiles[tiles$y == name, ]
    matchLegend(rendered, track$colour[match(rownames(values), track$x)])
  }
  expect_identical(readTrack("sex"), replace(paste("sex:", phenotypes$sex), 3, NA))
  expect_identical(readTrack("smoker"), replace(paste("smoker:", phenotypes$smoker), 3, NA))
  expect_identical(readTrack("year"), replace(paste("year:", phenotypes$year), 3:4, NA))
})

test_that("a large cohort has a column for each sample", {
  for (sampleCount in c(61, 658, 2001)) {
    plot <- plotProportionHeatmap(simulateProportions(sampleCount, 4))
    tiles <- findGrobs(renderPlot(plot)$panels[[1]]$grob, "rect")[[1]]
    expect_equal(as.vector(table(as.numeric(tiles$x))), rep(4, sampleCount))
  }
})
