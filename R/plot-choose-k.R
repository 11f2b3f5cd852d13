#' Plot the deviance against K
#'
#' Shows how clear the choice made by [chooseK()] was. K is the number of components, and the
#' *deviance* measures how badly a fit with K components predicts samples that were left out of it,
#' so lower is better. Look for the K at which the curve stops falling steeply. If it falls
#' smoothly, with no such bend, the data do not point to any one K.
#'
#' The deviance is measured on many *bootstraps*, which are random resamplings of your samples.
#' Bootstraps differ from one another more than neighbouring values of K do. So each bootstrap's
#' lowest deviance is subtracted from all of its deviances before they are plotted.
#'
#' @param x A result of [chooseK()].
#' @param ... Unused.
#' @return A ggplot object. Each point is the mean of the middle half of the bootstraps, and its bar
#'   runs from their lower to their upper quartile. A dashed line marks the chosen K.
#' @examples
#' # Simulated mixtures of six types that all vary widely. Real data seldom give so clear a bend.
#' plot(chooseK(simulateMixtures("bloodEPIC", samples = 60)$betas, k = 1:8, bootstraps = 10))
#' @export
plot.KChoice <- function(x, ...) {
  excessDeviance <- x$bootstraps - apply(x$bootstraps, 1, min)
  quartiles <- apply(excessDeviance, 2, stats::quantile, c(0.25, 0.75))
  plotData <- data.frame(
    k = x$deviances$k,
    deviance = apply(excessDeviance, 2, mean, trim = 0.25),
    lower = quartiles[1, ],
    upper = quartiles[2, ]
  )
  newPlot(plotData, .data$k, .data$deviance, ymin = .data$lower, ymax = .data$upper) +
    drawReferenceLine(ggplot2::geom_vline, xintercept = x$k) +
    ggplot2::geom_line(colour = getPaletteColours(1)) +
    ggplot2::geom_pointrange(colour = getPaletteColours(1), size = 0.3) +
    ggplot2::scale_x_continuous(breaks = plotData$k) +
    ggplot2::labs(x = "Components (K)", y = "Out-of-bag deviance above the least")
}
