# Scales, layers and data reshaping that are common to the plots.

# Returns `count` categorical colours: the colour-blind-safe Okabe-Ito palette, then 12 more
# distinguishable colours, then an HCL palette.
getPaletteColours <- function(count) {
  okabeIto <- unname(grDevices::palette.colors(9, "Okabe-Ito"))[c(6, 2, 4, 7, 3, 8, 5, 9)]
  darker <- c("#332288", "#882255", "#9CD98F", "#6B4A1B", "#222222", "#F7B6D2")
  # Each `additional` colour has a large CIELAB distance from all preceding colours.
  additional <- c("#778800", "#EE4466", "#005511", "#9988FF", "#990011", "#00EEEE")
  palette <- c(okabeIto, darker, additional)
  c(palette, grDevices::hcl.colors(max(count - length(palette), 1), "Dark 3"))[seq_len(count)]
}

newCategoricalScale <- function(levels, aesthetics, name = NULL) {
  ggplot2::scale_fill_manual(
    name,
    values = getPaletteColours(length(levels)),
    limits = levels,
    aesthetics = aesthetics
  )
}

newPlot <- function(data, ...) {
  ggplot2::ggplot(data, ggplot2::aes(...)) +
    ggplot2::theme_minimal(base_size = 11) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      plot.background = ggplot2::element_rect("white", NA)
    )
}

# Returns a discrete x axis for `count` names. Above 60, the labels are illegible and are hidden.
newNameAxis <- function(count) {
  text <- if (count > 60) {
    ggplot2::element_blank()
  } else {
    ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5, size = if (count > 25) 6.5 else 8.5)
  }
  list(
    ggplot2::scale_x_discrete(labels = abbreviateNames),
    ggplot2::theme(axis.text.x = text, panel.grid.major.x = ggplot2::element_blank())
  )
}

# Abbreviates `names` for labels. Names of up to 19 characters, the length of a Sentrix ID with its
# position, are unchanged. Longer names are cut to `maxLength` characters of their first word,
# prefix, suffix or both ends: the first of these that is unique. If none is, returns `names`.
abbreviateNames <- function(names, maxLength = 14) {
  nameLengths <- nchar(names)
  getSuffixes <- function(count) substring(names, nameLengths - count + 1)
  candidates <- list(
    paste0(substr(sub("[_ .].*", "", names), 1, maxLength), ".."),
    paste0(substr(names, 1, maxLength), ".."),
    paste0("..", getSuffixes(maxLength)),
    paste0(substr(names, 1, maxLength / 2), "..", getSuffixes(maxLength / 2))
  )
  candidates <- lapply(candidates, function(candidate) ifelse(nameLengths > 19, candidate, names))
  Find(Negate(anyDuplicated), candidates) %||% names
}

# Facets by the data's `panel` column, in balanced rows of at most `maxColumns` panels. Returns NULL
# if the factor `panels` has one level.
newPanelFacets <- function(panels, maxColumns = 4, ...) {
  if (nlevels(panels) > 1) {
    list(
      ggplot2::facet_wrap(
        ggplot2::vars(.data$panel),
        nrow = ceiling(nlevels(panels) / maxColumns),
        ...
      ),
      ggplot2::theme(panel.spacing.x = ggplot2::unit(1, "lines"))
    )
  }
}

drawPoints <- function(count, ...) {
  ggplot2::geom_point(
    ...,
    size = if (count > 500) 0.6 else 1.6,
    alpha = if (count > 500) 0.5 else 0.9,
    na.rm = TRUE
  )
}

# Draws one unit rectangle per row of the layer's data. `geom_raster()` is unsuitable: ggplot2 3.4
# truncates floating-point coordinates to pixel indices, which can merge adjacent rows or columns.
drawTiles <- function(...) {
  ggplot2::geom_tile(..., width = 1, height = 1)
}

# Draws horizontal intervals and their estimates. They are separate layers so that an estimate is
# drawn even if its interval is missing.
drawIntervals <- function(...) {
  list(
    ggplot2::geom_linerange(..., orientation = "y", na.rm = TRUE),
    ggplot2::geom_point(..., size = 2, na.rm = TRUE)
  )
}

drawReferenceLine <- function(geom, ...) {
  geom(..., colour = "grey45", linetype = "dashed")
}

# Returns `values` as a factor whose levels are in order of first appearance.
asFactorInOrder <- function(values) {
  factor(values, unique(values))
}

# Returns a data frame with the `row`, `column` and `value` of each element of the matrix `values`.
# `row` and `column` are factors with levels in the matrix's order.
pivotToLong <- function(values) {
  buildFactor <- function(names, index) {
    asFactorInOrder(make.unique(paste(names %||% seq_len(max(index)))))[index]
  }
  list2DF(list(
    row = buildFactor(rownames(values), c(row(values))),
    column = buildFactor(colnames(values), c(col(values))),
    value = as.vector(values)
  ))
}

# Returns the row order of a Ward dendrogram of `values`. Above 2,000 rows, sorts by the first
# principal component instead.
orderBySimilarity <- function(values) {
  values[is.na(values)] <- 0
  if (nrow(values) > 2000) {
    return(order(stats::prcomp(values, rank. = 1)$x))
  }
  if (nrow(values) < 3) {
    seq_len(nrow(values))
  } else {
    stats::hclust(stats::dist(values), "ward.D")$order
  }
}

checkResultColumns <- function(table, columns, producer, arg = deparse(substitute(table))) {
  if (isS4(table) || !is.data.frame(table) || !all(columns %in% names(table)) || nrow(table) == 0) {
    stopInvalidArgument(arg, paste("a result of", producer), table)
  }
  table
}
