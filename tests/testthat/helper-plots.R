# Helpers that read a plot from its rendered grobs: a mark's value comes from the axis labels, and
# its group from the legend. They use only grid's and gtable's structures.

# Returns the plot's `panels`, named by their strips, its `legend` and all of its `text`.
renderPlot <- function(plot) {
  withr::local_pdf(NULL)
  expect_silent(table <- ggplot2::ggplotGrob(plot))
  expect_silent(grid::grid.draw(table))
  cells <- table$layout
  hasText <- vapply(table$grobs, function(grob) length(readText(grob)) > 0, TRUE)
  # Returns the text grob with the smallest positive `distance`, among those whose layout name
  # matches `pattern` and that pass `isAligned`.
  findNearestGrob <- function(pattern, isAligned, distance) {
    indices <- which(grepl(pattern, cells$name) & hasText & isAligned & distance > 0)
    if (length(indices) > 0) table$grobs[[indices[which.min(distance[indices])]]]
  }
  isPanel <- grepl("^panel", cells$name) & vapply(table$grobs, inherits, TRUE, "gTree")
  panels <- lapply(intersect(order(cells$t, cells$l), which(isPanel)), function(index) {
    rowOffsets <- cells$t - cells$t[index]
    columnOffsets <- cells$l - cells$l[index]
    list(
      grob = table$grobs[[index]],
      title = toString(readText(findNearestGrob("^strip", columnOffsets == 0, -rowOffsets))),
      x = readAxis(findNearestGrob("^axis-b", columnOffsets == 0, rowOffsets), "x"),
      y = readAxis(findNearestGrob("^axis-l", rowOffsets == 0, -columnOffsets), "y")
    )
  })
  list(
    panels = setNames(panels, vapply(panels, `[[`, "", "title")),
    legend = readLegend(table$grobs[grepl("^guide-box", cells$name)]),
    text = readText(table)
  )
}

listChildren <- function(grob) {
  unname(
    if (inherits(grob, "gtable")) {
      grob$grobs
    } else if (inherits(grob, "gTree")) {
      grob$children
    }
  )
}

# Returns `grob` and its descendants that have `class`, in drawing order.
findGrobs <- function(grob, class) {
  descendants <- do.call(c, lapply(listChildren(grob), findGrobs, class))
  c(if (inherits(grob, class)) list(grob), descendants)
}

readText <- function(grob) {
  unlist(lapply(findGrobs(grob, "text"), function(text) as.character(text$label)))
}

# Returns the positions of an axis's labels, in increasing order and named by the labels.
readAxis <- function(grob, dimension) {
  positions <- lapply(findGrobs(grob, "text"), function(text) as.numeric(text[[dimension]]))
  sort(setNames(as.numeric(unlist(positions)), readText(grob)))
}

# Converts `positions` to values on a numeric axis, and otherwise to the nearest labels.
convertPositions <- function(positions, axis, isNumeric) {
  positions <- as.numeric(positions)
  if (!isNumeric) {
    return(vapply(positions, function(position) names(which.min(abs(axis - position))), ""))
  }
  values <- as.numeric(gsub(",", "", names(axis)))
  values[1] + (positions - axis[[1]]) * diff(values[1:2]) / diff(unname(axis[1:2]))
}

# Converts `colours` to "#RRGGBB" strings, with no alpha channel.
normalizeColours <- function(colours) {
  grDevices::rgb(t(grDevices::col2rgb(colours)), maxColorValue = 255)
}

readColours <- function(grob) {
  isFilled <- inherits(grob, "rect") || any(grob$pch %in% 21:25)
  normalizeColours(if (isFilled) grob$gp$fill else grob$gp$col)
}

# Returns the colours of the legend's keys, named by the labels to their right.
readLegend <- function(boxes) {
  readKeys <- function(table) {
    cells <- table$layout
    # A colour bar has labels but no keys.
    lapply(grep("^label-", cells$name), function(index) {
      isKey <- grepl("^key", cells$name) & cells$t == cells$t[index] & cells$l < cells$l[index]
      keys <- table$grobs[isKey & cells$l == max(0, cells$l[isKey])]
      marks <- do.call(c, lapply(keys, findGrobs, c("points", "rect")))
      if (length(marks) > 0) {
        setNames(readColours(marks[[length(marks)]]), readText(table$grobs[[index]]))
      }
    })
  }
  unlist(lapply(do.call(c, lapply(unname(boxes), findGrobs, "gtable")), readKeys))
}

# Returns a row for each mark of grid's `class` ("points", "rect", "segments", "polyline" or "text")
# in a panel: its `colour`, `layer` and coordinates. Those on the axes named in `discrete` are
# labels. Rectangles and segments run from `x0`, `y0` to `x1`, `y1`, with `x`, `y` at the centre.
readMarks <- function(panel, class, discrete = character()) {
  layers <- Filter(function(grob) !startsWith(grob$name, "grill"), listChildren(panel$grob))
  grobs <- do.call(c, lapply(layers, findGrobs, class))
  marks <- lapply(seq_along(grobs), function(layer) {
    grob <- grobs[[layer]]
    coordinates <- readCoordinates(grob)
    for (name in names(coordinates)) {
      axis <- substr(name, 1, 1)
      coordinates[[name]] <- convertPositions(
        coordinates[[name]],
        panel[[axis]],
        !axis %in% discrete
      )
    }
    label <- if (class == "text") grob$label else NA
    data.frame(coordinates, colour = readColours(grob), layer, label)
  })
  do.call(rbind, marks)
}

readCoordinates <- function(grob) {
  readNumbers <- function(names) lapply(unclass(grob)[names], as.numeric)
  if (!inherits(grob, c("rect", "segments"))) {
    return(readNumbers(c("x", "y")))
  }
  limits <- if (inherits(grob, "segments")) {
    readNumbers(c("x0", "x1", "y0", "y1"))
  } else {
    box <- readNumbers(c("x", "y", "width", "height"))
    x0 <- box$x - box$width * grid::resolveHJust(grob$just, grob$hjust)
    y0 <- box$y - box$height * grid::resolveVJust(grob$just, grob$vjust)
    list(x0 = x0, x1 = x0 + box$width, y0 = y0, y1 = y0 + box$height)
  }
  c(limits, list(x = (limits$x0 + limits$x1) / 2, y = (limits$y0 + limits$y1) / 2))
}

# Returns the legend's label for each of `colours`.
matchLegend <- function(rendered, colours) {
  names(rendered$legend)[match(colours, rendered$legend)]
}

# Returns the colours that a continuous fill `scale` gives to `values`.
mapColours <- function(values, scale) {
  plot <- ggplot2::ggplot() + ggplot2::geom_point(ggplot2::aes(1, 1, fill = c(values))) + scale
  normalizeColours(ggplot2::layer_data(plot)$fill)
}

# Expects one tile for each cell of `values`, with the row's name on the x axis and the column's on
# the y axis, in the colour that `scale` gives to the cell.
expectTiles <- function(tiles, values, scale) {
  keys <- paste(rownames(values)[row(values)], colnames(values)[col(values)])
  expect_identical(sort(paste(tiles$x, tiles$y)), sort(keys))
  expect_identical(tiles$colour[match(keys, paste(tiles$x, tiles$y))], mapColours(values, scale))
}

# Expects `plot` to be a heatmap of the beta values in `means`.
expectBetaHeatmap <- function(plot, means) {
  tiles <- readMarks(renderPlot(plot)$panels[[1]], "rect", c("x", "y"))
  expectTiles(tiles, means, ggplot2::scale_fill_viridis_c(option = "cividis", limits = c(0, 1)))
}

# Expects one bar for each cell of `values`, over the row's name and in the column's colour.
expectStackedBars <- function(plot, values) {
  rendered <- renderPlot(plot)
  bars <- readMarks(rendered$panels[[1]], "rect", "x")
  expect_identical(nrow(bars), length(values))
  heights <- tapply(bars$y1 - bars$y0, list(bars$x, matchLegend(rendered, bars$colour)), sum)
  expectClose(heights[rownames(values), colnames(values), drop = FALSE], values)
  expectClose(tapply(bars$y1, bars$x, max)[rownames(values)], rowSums(values))
}

simulateProportions <- function(sampleCount, typeCount) {
  names <- list(paste0("{s}%d", seq_len(sampleCount)), paste("B cell +", seq_len(typeCount)))
  values <- withr::with_seed(1, rexp(sampleCount * typeCount))
  proportions(matrix(values, sampleCount, dimnames = names), 1)
}
