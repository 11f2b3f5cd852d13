#' @rdname plotComposition
#' @export
plotProportionHeatmap <- function(proportions, phenotypes = NULL, standardize = TRUE) {
  checkRequired(proportions)
  table <- asProportionTable(proportions, "proportions")
  samples <- getTableSamples(table)
  values <- getNamedProportions(table, samples)
  if (checkFlag(standardize)) {
    values[] <- replace(scale(values), !is.finite(scale(values)) & !is.na(values), 0)
  }
  sampleOrder <- orderBySimilarity(values)
  plotData <- pivotToLong(values[sampleOrder, , drop = FALSE])
  phenotypeTable <- alignPhenotypes(phenotypes, samples, arg = "phenotypes")$table
  phenotypeTable[] <- Map(coerceVariable, phenotypeTable, names(phenotypeTable), "other")
  tracks <- buildPhenotypeTracks(phenotypeTable[sampleOrder, , drop = FALSE], levels(plotData$row))
  axisLabels <- c(
    rev(levels(plotData$column)),
    if (!is.null(tracks)) c("", rev(names(tracks$rows)))
  )
  plotData$height <- ncol(values) + 1 - as.integer(plotData$column)
  fillScale <- if (standardize) {
    ggplot2::scale_fill_gradient2(
      "SDs from the\ntype's mean\n",
      low = "#2166AC",
      high = "#B2182B",
      limits = c(-3, 3),
      oob = function(x, range) pmin(pmax(x, range[1]), range[2]),
      na.value = "grey80"
    )
  } else {
    ggplot2::scale_fill_viridis_c("Proportion", na.value = "grey80")
  }
  newPlot(plotData, .data$row, .data$height) +
    drawTiles(ggplot2::aes(fill = .data$value)) +
    (if (!is.null(tracks)) buildTrackLayers(tracks, length(axisLabels))) +
    ggplot2::scale_y_continuous(
      breaks = seq_along(axisLabels),
      labels = axisLabels,
      expand = c(0, 0)
    ) +
    fillScale +
    ggplot2::labs(x = paste0(formatCount(nrow(values), "sample"), ", clustered"), y = NULL) +
    newNameAxis(nrow(values)) +
    ggplot2::theme(
      panel.grid.major.y = ggplot2::element_blank(),
      legend.key.size = ggplot2::unit(0.8, "lines"),
      legend.spacing.y = ggplot2::unit(0.2, "lines"),
      legend.title = ggplot2::element_text(size = 9)
    )
}

# Returns the annotation tracks: `samples`, a vector of tile colours for each phenotype (`rows`),
# and the named `legend` colours. Returns NULL if no column of `phenotypes` can be drawn.
buildPhenotypeTracks <- function(phenotypes, samples) {
  levelCounts <- vapply(phenotypes, function(values) length(unique(values[!is.na(values)])), 1L)
  hasContinuousValues <- function(values) is.numeric(values) && sum(is.finite(unique(values))) > 2
  isContinuous <- vapply(phenotypes, hasContinuousValues, TRUE)
  isDrawn <- levelCounts > 0 & (isContinuous | levelCounts <= 14)
  if (!all(isDrawn)) {
    informWith(
      "columns",
      sprintf(
        "Omitting %s from `phenotypes`: a column needs 1 to 14 categories, or numeric values.",
        formatNames(names(phenotypes)[!isDrawn])
      )
    )
  }
  if (!any(isDrawn)) {
    return(NULL)
  }
  palette <- getPaletteColours(sum(levelCounts[isDrawn & !isContinuous]) + 1)
  paletteOffsets <- cumsum(levelCounts * (isDrawn & !isContinuous)) - levelCounts
  gradientNames <- c("Greens 3", "Purples 3", "Grays", "Oranges", "Teal")
  gradients <- rep_len(gradientNames, length(levelCounts))[pmax(1, cumsum(isContinuous))]
  tracks <- lapply(which(isDrawn), function(j) {
    track <- if (isContinuous[j]) {
      buildContinuousTrack(phenotypes[[j]], gradients[j])
    } else {
      buildCategoricalTrack(phenotypes[[j]], palette[paletteOffsets[j] + seq_len(levelCounts[j])])
    }
    names(track$legend) <- paste0(names(phenotypes)[j], ": ", names(track$legend))
    track
  })
  list(
    samples = samples,
    rows = lapply(tracks, `[[`, "tileColours"),
    legend = unlist(unname(lapply(tracks, `[[`, "legend")))
  )
}

buildCategoricalTrack <- function(values, colours) {
  values <- factor(replace(values, is.na(values), NA))
  list(tileColours = colours[values], legend = stats::setNames(colours, levels(values)))
}

buildContinuousTrack <- function(values, palette) {
  colours <- grDevices::hcl.colors(110, palette, rev = TRUE)[10:110]
  limits <- range(values, finite = TRUE)
  colourOffsets <- round(
    100 * (pmin(pmax(values, limits[1]), limits[2]) - limits[1]) / diff(limits)
  )
  # The labels resolve 1% of the range, so that years such as 2011 and 2014 are not rounded.
  labels <- round(limits, max(0, 2 - floor(log10(diff(limits)))))
  list(
    tileColours = colours[1 + colourOffsets],
    legend = stats::setNames(colours[c(1, 101)], labels)
  )
}

# Returns the layers for `tracks`, from y = `top` downwards. A ggplot has only one fill scale, so
# the tiles have literal colours, and transparent points generate their legend.
buildTrackLayers <- function(tracks, top) {
  tiles <- data.frame(
    row = asFactorInOrder(tracks$samples),
    height = rep(top + 1 - seq_along(tracks$rows), each = length(tracks$samples))
  )
  colours <- unlist(tracks$rows, use.names = FALSE)
  labels <- make.unique(names(tracks$legend))
  list(
    drawTiles(data = tiles, fill = replace(colours, is.na(colours), "white")),
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$label),
      data.frame(tiles[1, ], label = labels, row.names = NULL),
      alpha = 0
    ),
    ggplot2::scale_colour_manual(NULL, values = unname(tracks$legend), limits = labels),
    ggplot2::guides(
      colour = ggplot2::guide_legend(
        ncol = ceiling(length(labels) / 12),
        override.aes = list(alpha = 1, shape = 15, size = 4)
      )
    )
  )
}
