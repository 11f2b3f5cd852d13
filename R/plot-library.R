#' Plot a library
#'
#' Shows how well a library's CpGs tell its cell types apart. There are three plots to choose from.
#'
#' * `"heatmap"` shows each cell type's mean beta value at each CpG. Every type should have some
#'   CpGs at which it stands out. For a large library, only the 2,000 CpGs that vary most are shown.
#' * `"pca"` shows each sorted sample on the first two principal components, which are the two
#'   directions in which the samples differ most. Samples of one type should lie together, so one
#'   that lies among another type may be mislabelled or impure. If the library holds only the types'
#'   means, those are plotted instead.
#' * `"trace"` shows how the score improved during the search of [selectReset()] or [selectIdol()].
#'   If the line is still improving at the end, try more iterations.
#'
#' @param x A [CellLibrary], or a [cellHierarchy()].
#' @param split For a hierarchy, the name of a type that is split, to plot the library that splits
#'   it. By default, the first library is plotted.
#' @param type Which plot to draw: `"heatmap"`, which is the default, `"pca"` or `"trace"`.
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' # A library from simulated sorted cells.
#' sorted <- simulatePurified()
#' library <- selectReset(sorted$betas, sorted$cellType, size = 120, iterations = 5000)
#' plot(library)
#' plot(library, "pca")
#' plot(library, "trace")
#' @export
plot.CellLibrary <- function(x, type = "heatmap", ...) {
  switch(
    checkChoice(type, c("heatmap", "pca", "trace")),
    heatmap = plotBetaHeatmap(x$means),
    pca = plotPrincipalComponents(x),
    trace = plotSearchTrace(x)
  )
}

#' @rdname plot.CellLibrary
#' @export
plot.CellHierarchy <- function(x, type = "heatmap", split = NULL, ...) {
  levels <- listHierarchyLevels(x)
  plot(levels[[if (is.null(split)) 1 else checkChoice(split, names(levels)[-1])]], type)
}

plotBetaHeatmap <- function(means) {
  means <- means[utils::head(order(-rowSums((means - rowMeans(means))^2)), 2000), , drop = FALSE]
  newPlot(
    pivotToLong(means[orderBySimilarity(means), , drop = FALSE]),
    .data$row,
    .data$column,
    fill = .data$value
  ) +
    drawTiles() +
    ggplot2::scale_y_discrete(limits = rev) +
    ggplot2::scale_fill_viridis_c("Beta", option = "cividis", limits = range(0, 1, means)) +
    ggplot2::labs(x = paste0(formatCount(nrow(means), "CpG"), ", clustered"), y = NULL) +
    newNameAxis(nrow(means))
}

plotPrincipalComponents <- function(library) {
  labels <- library$cellType %||% colnames(library)
  values <- imputeRowMeans(newMatrixBlock(library$replicates %||% library$means))
  svd <- computeImputedSvd(newMatrixBlock(values - rowMeans(values)), 2)
  sumsOfSquares <- c(svd$d^2, 0)[1:2]
  scores <- cbind(svd$v, 0)[, 1:2, drop = FALSE] * rep(sqrt(sumsOfSquares), each = length(labels))
  plotData <- data.frame(
    pc1 = scores[, 1],
    pc2 = scores[, 2],
    type = factor(labels, colnames(library))
  )
  titles <- sprintf("PC%d (%.0f%% of variance)", 1:2, 100 * sumsOfSquares / sum(svd$d^2))
  newPlot(plotData, .data$pc1, .data$pc2, fill = .data$type, shape = .data$type) +
    ggplot2::geom_point(size = 2.4, stroke = 0.3) +
    newCategoricalScale(colnames(library), "fill") +
    ggplot2::scale_shape_manual(
      NULL,
      values = rep_len(21:25, ncol(library)),
      limits = colnames(library)
    ) +
    ggplot2::guides(fill = ggplot2::guide_legend(ncol = ceiling(ncol(library) / 13))) +
    ggplot2::labs(x = titles[1], y = titles[2])
}

plotSearchTrace <- function(library) {
  if (is.null(library$trace)) {
    stopWith(
      "argument",
      "`x` has no search trace: only `selectReset()` and `selectIdol()` record one."
    )
  }
  newPlot(library$trace, .data$iteration, .data$score) +
    drawPoints(nrow(library$trace), colour = "grey55") +
    ggplot2::geom_step(
      ggplot2::aes(y = .data$best),
      colour = getPaletteColours(1),
      linewidth = 0.8
    ) +
    ggplot2::scale_x_continuous(labels = formatNumber) +
    ggplot2::labs(
      x = "Iteration",
      y = if (library$method == "IDOL") "Root mean square error" else "Modified DSC",
      caption = "Points: libraries drawn. Line: the best so far."
    )
}
