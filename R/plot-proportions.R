#' Plot cell proportions
#'
#' These plots help you to look over estimated cell proportions, and to check them.
#'
#' * `plotComposition()` draws a stacked bar for each sample. With up to 60 samples, the bars are
#'   named, and long names are shortened. With more, the bars are sorted by the commonest cell type,
#'   so that unusual samples stand out. If you give `group`, it instead draws box plots that compare
#'   the groups, with a panel for each cell type.
#' * `plotProportionHeatmap()` puts samples of similar composition side by side, and shows their
#'   phenotypes above them. Use it to see whether composition follows a disease or a batch.
#' * `plotAccuracy()` plots estimates against the known truth, and gives each type's typical (root
#'   mean square) error in percentage points. Perfect estimates lie on the dashed diagonal.
#' * `plotFit()` shows which samples the library fits badly. Samples far to the right match no
#'   mixture of its types, and those high up seem to hold a type that it lacks. Each sample has its
#'   own limits, which [assessFit()] explains, and the dashed lines mark their medians. So go by a
#'   point's colour, and not by the side of a line on which it lies. If the library cannot show a
#'   missing type, the vertical axis only numbers the samples. A caption names samples that could
#'   not be deconvolved.
#'
#' @param proportions The samples' cell proportions, such as a result of [deconvolve()] or
#'   [factorize()].
#' @param group A label for each sample, such as case or control, to compare groups. By default,
#'   each sample is drawn by itself.
#' @param phenotypes A data frame of phenotypes to show above the heatmap, each in colours of its
#'   own. By default, none are shown.
#' @param standardize By default, the colours show how far a sample lies from each cell type's mean,
#'   in standard deviations, so that changes in rare types can be seen. With `FALSE`, they show the
#'   proportions themselves, and little but the commonest type stands out.
#' @param estimates Estimated proportions. Give a result of [proportionIntervals()] to draw the
#'   confidence intervals too.
#' @param truth The known composition of the same samples, as in [scoreProportions()].
#' @param assessment A result of [assessFit()].
#' @return A ggplot object.
#' @examples
#' # A simulated study.
#' study <- simulateStudy(cpgs = 1000, samples = 30)
#' plotComposition(study$proportions)
#' plotComposition(study$proportions, study$phenotypes$disease)
#' plotProportionHeatmap(study$proportions, study$phenotypes)
#'
#' # Mixtures simulated from one study's cells, and deconvolved with another study's library.
#' mixtures <- simulateMixtures("blood450k", samples = 20)
#' plotAccuracy(proportionIntervals(mixtures$betas, "bloodEPIC"), mixtures$proportions)
#' plotFit(assessFit(mixtures$betas, "bloodEPIC"))
#' @export
plotComposition <- function(proportions, group = NULL) {
  checkRequired(proportions)
  table <- asProportionTable(proportions, "proportions")
  samples <- getTableSamples(table)
  values <- getNamedProportions(table, samples)
  if (!is.null(group)) {
    return(plotGroupBoxplots(
      values,
      as.factor(coerceLabels(alignVector(group, samples, "group"), "group"))
    ))
  }
  isLargeCohort <- nrow(values) > 60
  dominantType <- which.max(colSums(values, na.rm = TRUE))
  title <- if (isLargeCohort) {
    paste0(
      formatCount(nrow(values), "sample"),
      ", by their share of ",
      colnames(values)[dominantType]
    )
  }
  plotData <- pivotToLong(
    if (isLargeCohort) values[order(values[, dominantType]), , drop = FALSE] else values
  )
  # A sample with no estimate is drawn as a bar of zero height.
  plotData$value[is.na(plotData$value)] <- 0
  newPlot(plotData, .data$row, .data$value, fill = .data$column) +
    ggplot2::geom_col(
      width = if (isLargeCohort) 1 else 0.9,
      colour = if (isLargeCohort) NA else "white",
      linewidth = 0.15,
      position = ggplot2::position_stack(reverse = TRUE)
    ) +
    newCategoricalScale(levels(plotData$column), "fill") +
    # A single-column legend lists the cell types in stacking order.
    ggplot2::guides(
      fill = ggplot2::guide_legend(reverse = TRUE, ncol = ceiling(ncol(values) / 20))
    ) +
    ggplot2::theme(legend.key.size = ggplot2::unit(if (ncol(values) > 12) 0.8 else 1.2, "lines")) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(c(0, 0.02))) +
    ggplot2::labs(x = title, y = "Proportion") +
    newNameAxis(nrow(values))
}

countPanelRows <- function(typeCount) {
  ceiling(typeCount / 4)
}

plotGroupBoxplots <- function(values, group) {
  group <- droplevels(replace(group, !stats::complete.cases(values), NA))
  if (nlevels(group) == 0) {
    stopWith("argument", "Every sample has a missing value in `group` or in `proportions`.")
  }
  levels(group) <- sprintf(
    "%s (n = %s)",
    levels(group),
    formatNumber(tabulate(group, nlevels(group)))
  )
  plotData <- pivotToLong(values)
  plotData$group <- rep(group, ncol(values))
  newPlot(plotData[!is.na(plotData$group), ], .data$group, .data$value) +
    ggplot2::geom_boxplot(
      ggplot2::aes(fill = .data$group),
      alpha = 0.25,
      outlier.shape = NA,
      linewidth = 0.4,
      colour = "grey20"
    ) +
    drawPoints(
      4 * nrow(values),
      ggplot2::aes(colour = .data$group),
      position = ggplot2::position_jitter(0.22, 0, seed = 1)
    ) +
    ggplot2::facet_wrap(
      ggplot2::vars(.data$column),
      scales = "free_y",
      nrow = countPanelRows(ncol(values))
    ) +
    newCategoricalScale(levels(group), c("fill", "colour")) +
    ggplot2::labs(x = NULL, y = "Proportion") +
    ggplot2::theme(
      axis.text.x = ggplot2::element_blank(),
      panel.grid.major.x = ggplot2::element_blank(),
      legend.position = "top"
    )
}

#' @rdname plotComposition
#' @export
plotAccuracy <- function(estimates, truth) {
  checkRequired(estimates, truth)
  hasIntervals <- !isS4(estimates) &&
    is.data.frame(estimates) &&
    all(c("sample", "cellType", "estimate", "lower", "upper") %in% names(estimates))
  pivotToMatrix <- function(column) {
    tapply(estimates[[column]], lapply(estimates[c("sample", "cellType")], asFactorInOrder), mean)
  }
  pair <- pairWithTruth(if (hasIntervals) pivotToMatrix("estimate") else estimates, truth)
  plotData <- cbind(pivotToLong(pair$estimates), truth = as.vector(pair$truth))
  errors <- 100 * (pair$estimates - pair$truth)
  levels(plotData$column) <- sprintf(
    "%s (error %.1f)",
    levels(plotData$column),
    apply(errors, 2, computeRootMeanSquare)
  )
  intervalLayer <- NULL
  if (hasIntervals) {
    plotData[c("lower", "upper")] <- lapply(c("lower", "upper"), function(column) {
      as.vector(pivotToMatrix(column))
    })
    intervalLayer <- ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      colour = getPaletteColours(5)[5],
      na.rm = TRUE
    )
  }
  newPlot(plotData, .data$truth, .data$value) +
    intervalLayer +
    drawReferenceLine(ggplot2::geom_abline) +
    drawPoints(nrow(plotData), colour = getPaletteColours(1)) +
    # The transposed points give each panel equal x and y limits.
    ggplot2::geom_blank(ggplot2::aes(.data$value, .data$truth)) +
    ggplot2::facet_wrap(ggplot2::vars(.data$column), scales = "free") +
    ggplot2::scale_x_continuous(n.breaks = 4) +
    ggplot2::scale_y_continuous(n.breaks = 4) +
    ggplot2::labs(
      x = "True proportion",
      y = "Estimate",
      caption = sprintf(
        "Errors are root mean square, in percentage points. Over all types: %.1f.",
        computeRootMeanSquare(errors)
      )
    ) +
    ggplot2::theme(panel.spacing.x = ggplot2::unit(1, "lines"))
}

#' @rdname plotComposition
#' @export
plotFit <- function(assessment) {
  checkRequired(assessment)
  plotData <- checkResultColumns(assessment, c("misfit", "foreign", "poorFit"), "`assessFit()`")
  hasForeign <- !all(is.na(plotData$foreign))
  plotData$height <- if (hasForeign) {
    replace(plotData$foreign, is.na(plotData$foreign), 0)
  } else {
    seq_len(nrow(plotData))
  }
  plotData$fit <- ifelse(plotData$poorFit, "poor", "good")
  plotData$sample <- abbreviateNames(rownames(plotData))
  flagged <- plotData[plotData$poorFit, ]
  omittedSamples <- plotData$sample[is.na(plotData$misfit)]
  caption <- c(
    "Each sample has its own limits. A dashed line marks their median.",
    if (length(omittedSamples) > 0) {
      sprintf("Not shown, as they could not be deconvolved: %s.", formatNames(omittedSamples, 3))
    }
  )
  # `flagLimits` is the lower bound, and applies if `assessment` has no limits.
  computeMedianLimit <- function(name) {
    limits <- as.double(plotData[[paste0(name, "Limit")]])
    max(flagLimits[[name]], stats::median(limits, na.rm = TRUE), na.rm = TRUE)
  }
  newPlot(plotData, .data$misfit, .data$height, colour = .data$fit, shape = .data$fit) +
    drawReferenceLine(ggplot2::geom_vline, xintercept = computeMedianLimit("misfit")) +
    (if (hasForeign) {
      drawReferenceLine(ggplot2::geom_hline, yintercept = computeMedianLimit("foreign"))
    }) +
    drawPoints(nrow(plotData)) +
    drawPoints(nrow(flagged), data = flagged) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$sample),
      flagged[seq_len(nrow(flagged) * (nrow(flagged) <= 20)), ],
      vjust = -0.8,
      size = 3,
      check_overlap = TRUE,
      show.legend = FALSE,
      na.rm = TRUE
    ) +
    newCategoricalScale(c("good", "poor"), "colour", "Fit") +
    ggplot2::scale_shape("Fit", limits = c("good", "poor")) +
    ggplot2::expand_limits(x = 0, y = 0) +
    # The upper margins are larger, to fit the labels of the outermost points.
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0.05, 0.12))) +
    ggplot2::scale_y_continuous(
      breaks = if (hasForeign) ggplot2::waiver() else unique(round(pretty(plotData$height))),
      expand = ggplot2::expansion(c(0.05, 0.12))
    ) +
    ggplot2::labs(
      x = "Misfit, after allowing for scale",
      y = if (hasForeign) "Share like no type in the reference" else "Sample number",
      caption = paste(caption, collapse = "\n")
    )
}
