#' Plot a factorization
#'
#' Shows what [factorize()] found. Its *components* are patterns of methylation that stand in for
#' cell types. There are three plots to choose from.
#'
#' * `"proportions"` shows how much of each component each sample holds, as [plotComposition()]
#'   does.
#' * `"methylomes"` shows the components' beta values, at the CpGs where they differ most.
#' * `"convergence"` shows how the fit improved with each iteration. It plots the residual sum of
#'   squares, which is the variation that the fit leaves unexplained, and which should level off.
#'
#' @param x A result of [factorize()].
#' @param type Which plot to draw: `"proportions"`, which is the default, `"methylomes"` or
#'   `"convergence"`.
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' # Simulated mixtures in which every type varies widely, unlike in real blood.
#' fit <- factorize(simulateMixtures("bloodEPIC", samples = 40)$betas, k = 6)
#' plot(fit)
#' plot(fit, "methylomes")
#' @export
plot.Factorization <- function(x, type = "proportions", ...) {
  switch(
    checkChoice(type, c("proportions", "methylomes", "convergence")),
    proportions = plotComposition(x),
    methylomes = plotBetaHeatmap(stats::na.omit(x$methylomes[x$fitted, , drop = FALSE])),
    convergence = newPlot(
      data.frame(step = seq_along(x$objective), objective = x$objective),
      .data$step,
      .data$objective
    ) +
      ggplot2::geom_step(colour = getPaletteColours(1)) +
      drawPoints(length(x$objective), colour = getPaletteColours(1)) +
      ggplot2::labs(x = "Iteration", y = "Residual sum of squares")
  )
}
