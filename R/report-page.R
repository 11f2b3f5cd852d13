# Renders a result of `analyzeForReport()` as HTML. htmltools escapes all text, implicitly except in
# `renderCells()`.

# The maximum number of cell type columns that fit the page width in one table.
maxTypesPerTable <- 7

reportStyle <- "
body { font: 16px/1.5 system-ui, sans-serif; color: #222 }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ccc }
img { width: 100% }
.scroll { max-height: 28rem; overflow: auto; margin-bottom: 1.5rem }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 0.2rem 0.7rem; text-align: right; border-bottom: 1px solid #eee }
th { position: sticky; top: 0; background: #f3f5f7 }
th:first-child, td:first-child, .reasons td, .reasons th { text-align: left }
td small { display: block; color: #555; white-space: nowrap }
.composition .scroll { max-height: none }
li { white-space: pre-line }
.flagged { background: #fdeee4 }
@media print { .scroll { max-height: none } }"

renderReportPage <- function(title, analysis, notes) {
  tags <- htmltools::tags
  proportions <- analysis$margins$proportions
  rownames(proportions) <- analysis$labels
  reasons <- formatFlagReasons(analysis)
  isFlagged <- nzchar(reasons)
  sampleColumn <- newDetailedColumn(analysis$labels, analysis$ids)
  buildSampleTable <- function(columns, digits = 1, isShaded = isFlagged) {
    buildTable(c(list(Sample = sampleColumn), columns), digits, isShaded)
  }
  methods <- buildMethodsParagraph(analysis)
  head <- tags$head(
    tags$meta(charset = "utf-8"),
    tags$meta(name = "viewport", content = "width=device-width, initial-scale=1"),
    tags$title(title),
    tags$style(htmltools::HTML(reportStyle))
  )
  body <- tags$body(
    tags$h1(title),
    tags$p(sprintf(
      "%s and %s. Flagged samples: %s.",
      formatCount(nrow(proportions), "sample"),
      formatCount(ncol(proportions), "cell type"),
      if (any(isFlagged)) formatNumber(sum(isFlagged)) else "none"
    )),
    if (any(isFlagged)) {
      flaggedColumn <- newDetailedColumn(analysis$labels[isFlagged], analysis$ids[isFlagged])
      table <- buildTable(list(Sample = flaggedColumn, Why = reasons[isFlagged]))
      buildSection("Flagged samples", class = "reasons", table)
    },
    if (!all(is.na(proportions))) buildCompositionSection(proportions, analysis$group),
    buildIntervalSection(analysis, buildSampleTable),
    buildFitSection(analysis, buildSampleTable),
    if (!is.null(analysis$arrays)) buildQualitySection(analysis$arrays$quality, buildSampleTable),
    if (length(notes) > 0) buildSection("Notes from the analysis", buildList(notes)),
    buildSection("Methods", tags$p(methods$text), buildList(methods$references))
  )
  c("<!DOCTYPE html>", htmltools::doRenderTags(tags$html(lang = "en", head, body)))
}

buildCompositionSection <- function(proportions, group) {
  quartiles <- apply(100 * proportions, 2, stats::quantile, na.rm = TRUE)
  rownames(quartiles) <- c("Minimum", "Lower quartile", "Median", "Upper quartile", "Maximum")
  buildSection(
    "Composition",
    class = "composition",
    buildFigure(plotComposition(proportions), "Each sample's cell proportions", 4.6),
    buildTable(c(list(`Cell type (%)` = colnames(proportions)), asplit(quartiles, 1))),
    if (any(!is.na(group) & stats::complete.cases(proportions))) {
      height <- 1 + 1.8 * countPanelRows(ncol(proportions))
      buildFigure(plotComposition(proportions, group), "Proportions by group", height)
    }
  )
}

buildIntervalSection <- function(analysis, buildSampleTable) {
  intervals <- formatIntervals(analysis$margins, NULL)
  columns <- lapply(split(intervals, asFactorInOrder(intervals$cellType)), function(rows) {
    bounds <- sprintf("%.1f\u2013%.1f", 100 * rows$lower, 100 * rows$upper)
    newDetailedColumn(100 * rows$estimate, replace(bounds, is.na(rows$lower), NA))
  })
  tableCount <- ceiling(length(columns) / maxTypesPerTable)
  chunks <- splitIntoChunks(columns, ceiling(length(columns) / tableCount))
  groupColumn <- if (!is.null(analysis$group)) list(Group = as.character(analysis$group))
  buildSection(
    "Each sample",
    htmltools::tags$p(sprintf(
      "Proportions are in percent, with %s confidence intervals. Flagged samples are shaded.",
      formatLevel(analysis$errorModel)
    )),
    lapply(chunks, function(chunk) buildSampleTable(c(groupColumn, chunk)))
  )
}

buildFitSection <- function(analysis, buildSampleTable) {
  flags <- analysis$flags
  assessment <- data.frame(
    flags,
    poorFit = flags$hasLargeMisfit | flags$hasMissingType,
    row.names = analysis$labels
  )
  columns <- list(
    CpGs = as.integer(flags$cpgs),
    `Predicted error` = flags$predictedError,
    Misfit = flags$misfit,
    `Misfit limit` = flags$misfitLimit,
    Foreign = flags$foreign,
    `Foreign limit` = flags$foreignLimit,
    Scale = flags$scale
  )
  explanation <- c(
    "Predicted error is the typical error of a proportion, as a fraction, that follows from the",
    "CpGs that a sample has. Misfit is how far its betas lie from the best mixture of the",
    "library's types.",
    if (all(is.na(flags$foreign))) {
      "These samples could not be checked for a cell type that the library lacks."
    } else {
      "Foreign is the fraction that resembles none of them."
    },
    "Scale compares the range of its betas with the library's, and 1 means the same."
  )
  buildSection(
    "Fit",
    htmltools::tags$p(paste(explanation, collapse = " ")),
    buildFigure(plotFit(assessment), "How well the library fits each sample", 3.6),
    buildSampleTable(dropEmptyColumns(columns), 3)
  )
}

buildQualitySection <- function(quality, buildSampleTable) {
  columns <- list(
    Array = quality$array,
    `Failed probes (%)` = 100 * quality$failedProbes,
    `Methylated (log2)` = quality$medianMethylated,
    `Unmethylated (log2)` = quality$medianUnmethylated,
    Conversion = quality$bisulfiteConversion,
    `Predicted sex` = quality$predictedSex
  )
  buildSection(
    "Array quality",
    htmltools::tags$p(paste(
      "A good array has about 1% of failed probes or fewer, median signals above 10.5,",
      "and a bisulfite conversion well above 1."
    )),
    buildSampleTable(dropEmptyColumns(columns), 1, !is.na(quality$problem))
  )
}

dropEmptyColumns <- function(columns) {
  Filter(function(values) !all(is.na(values)), columns)
}

buildSection <- function(title, ...) {
  htmltools::tags$section(htmltools::tags$h2(title), ...)
}

buildList <- function(items) {
  htmltools::tags$ul(lapply(items, htmltools::tags$li))
}

# `height` is in inches.
buildFigure <- function(plot, description, height) {
  path <- withr::local_tempfile(fileext = ".png")
  withr::with_png(path, print(plot), width = 9, height = height, units = "in", res = 170)
  htmltools::tags$img(alt = description, src = base64enc::dataURI(file = path, mime = "image/png"))
}

# Returns a table column whose cells show `details` on a second line, except where it is NA.
newDetailedColumn <- function(values, details) {
  list(values = values, details = details)
}

# `columns` is a named list of vectors or results of `newDetailedColumn()`. Doubles are formatted
# with `digits` decimals.
buildTable <- function(columns, digits = 1, isShaded = FALSE) {
  tags <- htmltools::tags
  cells <- do.call(paste0, lapply(unname(columns), renderCells, digits))
  rows <- renderElements(tags$tr, cells)
  rows[isShaded] <- renderElements(tags$tr, cells[isShaded], class = "flagged")
  tags$div(
    class = "scroll",
    tags$table(
      tags$thead(tags$tr(lapply(names(columns), tags$th))),
      tags$tbody(htmltools::HTML(paste(rows, collapse = "\n")))
    )
  )
}

# Returns the HTML of each cell of `column`, with its text escaped.
renderCells <- function(column, digits) {
  tags <- htmltools::tags
  escapeText <- function(values) htmltools::htmlEscape(enc2utf8(paste(values)))
  column <- if (is.list(column)) column else newDetailedColumn(column, NA)
  values <- column$values
  text <- if (is.double(values)) sprintf("%.*f", digits, values) else values
  details <- paste("", renderElements(tags$small, escapeText(column$details)))
  renderElements(
    tags$td,
    paste0(
      escapeText(replace(text, is.na(values), NA)),
      replace(details, is.na(column$details), "")
    )
  )
}

# Wraps each string of `innerHtml` in the element that `tagFunction` creates with attributes `...`.
# The tag is rendered once, as a format string, because a tag object for each cell takes many
# seconds in a large cohort.
renderElements <- function(tagFunction, innerHtml, ...) {
  sprintf(as.character(tagFunction("%s", ...)), innerHtml)
}
