#' Plot estimates with their intervals
#'
#' These draw *forest plots*, in which each estimate is a point, its confidence interval is a bar,
#' and a dashed line marks no effect. A bar that crosses the line is compatible with no effect. The
#' bars do not allow for the number of tests.
#'
#' `plotCompositionEffects()` shows how much each cell type differs with a phenotype, in percentage
#' points or as a log-ratio. `plotCpgEnrichment()` shows which of your sets of CpGs are rich in the
#' CpGs that tell a factorization's components apart; those sets lie to the right of the line.
#'
#' @param effects A result of [compositionEffects()].
#' @param enrichment A result of [cpgEnrichment()].
#' @return A ggplot object.
#' @examples
#' # A simulated study.
#' study <- simulateStudy(cpgs = 2000)
#' plotCompositionEffects(compositionEffects(study$proportions, ~disease, study$phenotypes))
#'
#' # Two arbitrary sets of CpGs, which should not be enriched.
#' cpgs <- rownames(study$betas)
#' sets <- list(first = cpgs[1:200], last = cpgs[1801:2000])
#' plotCpgEnrichment(cpgEnrichment(study$methylomes, sets))
#' @export
plotCompositionEffects <- function(effects) {
  checkRequired(effects)
  plotData <- checkResultColumns(
    effects,
    c("cellType", "contrast", "estimate", "lower", "upper", "scale", "baseline"),
    "`compositionEffects()`"
  )
  valueColumns <- c("estimate", "lower", "upper")
  plotData[valueColumns] <- plotData[valueColumns] * ifelse(plotData$scale == "proportion", 100, 1)
  plotData$name <- factor(plotData$cellType, rev(unique(plotData$cellType)))
  plotData$label <- asFactorInOrder(formatContrasts(
    plotData$contrast,
    plotData$baseline,
    plotData[["term"]]
  ))
  units <- c(proportion = "Percentage points", logRatio = "log2 of the ratio")
  plotData$panel <- asFactorInOrder(unname(units[plotData$scale]))
  hasSeveralContrasts <- nlevels(plotData$label) > 1
  title <- paste0(
    "Difference",
    if (!hasSeveralContrasts) paste(" for", levels(plotData$label)),
    ", with its interval"
  )
  newPlot(
    plotData,
    .data$estimate,
    .data$name,
    xmin = .data$lower,
    xmax = .data$upper,
    colour = .data$label
  ) +
    drawReferenceLine(ggplot2::geom_vline, xintercept = 0) +
    drawIntervals(position = ggplot2::position_dodge(0.6), show.legend = hasSeveralContrasts) +
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), scales = "free") +
    newCategoricalScale(levels(plotData$label), "colour") +
    ggplot2::labs(x = title, y = NULL) +
    ggplot2::theme(legend.position = "top")
}

# Returns labels such as "disease: case against control at age = 51.2". `contrast` is a design
# column's name, which may end in a condition such as " at age = 51.2". The level can be separated
# from that name only if `term` is given; otherwise the label is "diseasecase (baseline: control)".
formatContrasts <- function(contrast, baseline, term = NULL) {
  contrast <- as.character(contrast)
  term <- as.character(term %||% rep(NA, length(contrast)))
  columnName <- sub("^(.+) at .+ = .+$", "\\1", contrast, perl = TRUE)
  condition <- substring(contrast, nchar(columnName) + 1)
  level <- substring(columnName, nchar(term) + 1)
  labels <- ifelse(
    startsWith(columnName, term) %in% TRUE,
    sprintf("%s: %s against %s", gsub("`", "", term, fixed = TRUE), level, baseline),
    sprintf("%s (baseline: %s)", columnName, baseline)
  )
  ifelse(is.na(baseline), contrast, paste0(labels, condition))
}
