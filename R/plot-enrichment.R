#' @rdname plotCompositionEffects
#' @export
plotCpgEnrichment <- function(enrichment) {
  checkRequired(enrichment)
  plotData <- checkResultColumns(
    enrichment,
    c("set", "oddsRatio", "lower", "upper"),
    "`cpgEnrichment()`"
  )
  plotData$set <- factor(plotData$set, unique(plotData$set[order(plotData$oddsRatio)]))
  valueColumns <- c("oddsRatio", "lower", "upper")
  # An `oddsRatio` of 0 or Inf, from a set whose CpGs are all in one class, is drawn at the edge.
  plotData[valueColumns] <- lapply(plotData[valueColumns], log2)
  newPlot(plotData, .data$oddsRatio, .data$set, xmin = .data$lower, xmax = .data$upper) +
    drawReferenceLine(ggplot2::geom_vline, xintercept = 0) +
    drawIntervals(colour = getPaletteColours(1)) +
    ggplot2::labs(x = "log2 odds ratio of being discriminating, with 95% interval", y = NULL)
}
