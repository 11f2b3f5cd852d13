#' Plot the results of an association study
#'
#' These are the three usual plots of an epigenome-wide association study. Each point is a CpG, and
#' the higher it is, the smaller its p-value. Results of [cellTypeEffects()] get a panel for each
#' cell type.
#'
#' `plotQq()` checks the study as a whole, by plotting the p-values against those that chance would
#' give. In a sound study, most points follow the diagonal, and only the real hits rise above it, at
#' the right. If the points leave the diagonal early, suspect confounding. If nothing were
#' associated and the CpGs were independent, each point would lie within the grey band 95% of the
#' time. The plot also gives the inflation factor, which [summarizeEwas()] explains.
#'
#' `plotVolcano()` plots the p-values against the size of the effect, as a change in beta value. It
#' shows whether the significant effects are also large, and in which direction they go.
#'
#' `plotManhattan()` plots the p-values along the genome, so that neighbouring hits stand out as a
#' peak. CpGs with no position are omitted, and a message counts them and the hits among them.
#'
#' @param results A result of [ewas()] or [cellTypeEffects()]. To compare several in `plotQq()`,
#'   give a named list of them. For `plotManhattan()`, first add the CpGs' positions with
#'   [annotateCpgs()].
#' @param fdr The false discovery rate below which a CpG is coloured as a hit. If there are any
#'   hits, a dashed line marks the p-value of the weakest.
#' @param labels How many of the best hits to name. They are named by their gene if the results have
#'   one, and otherwise by their ID. A name is left out where it would cover another.
#' @return A ggplot object. Where points are too dense to tell apart, some are left out.
#' @examples
#' # A simulated study, in which cell composition confounds the comparison.
#' study <- simulateStudy(cpgs = 2000)
#' adjusted <- ewas(study$betas, ~disease, study$phenotypes, study$proportions)
#' plotQq(list(unadjusted = ewas(study$betas, ~disease, study$phenotypes), adjusted = adjusted))
#' plotVolcano(adjusted)
#'
#' # Made-up positions, in place of an annotation package.
#' positions <- data.frame(cpg = adjusted$cpg, chr = rep(1:20, each = 100), pos = 1e5 * (1:100))
#' plotManhattan(annotateCpgs(adjusted, positions))
#' @export
plotQq <- function(results) {
  checkRequired(results)
  tables <- if (rlang::is_bare_list(results) && rlang::is_named(results)) {
    results
  } else {
    list(EWAS = results)
  }
  plotData <- do.call(rbind, Map(buildQqPoints, tables, names(tables)))
  plotData$panel <- asFactorInOrder(plotData$panel)
  hasPanels <- nlevels(plotData$panel) > 1
  inflation <- sprintf("inflation %.2f", plotData$inflation)
  plotData$label <- asFactorInOrder(
    if (hasPanels) plotData$name else sprintf("%s (%s)", plotData$name, inflation)
  )
  annotations <- unique(data.frame(plotData[c("panel", "label")], text = inflation))
  confidenceBand <- plotData[as.integer(plotData$label) == 1, ]
  newPlot(plotData, .data$expected, .data$observed) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      confidenceBand,
      fill = "grey85",
      na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$label), size = 1, na.rm = TRUE) +
    drawReferenceLine(ggplot2::geom_abline) +
    (if (hasPanels) {
      ggplot2::geom_text(
        ggplot2::aes(
          -Inf,
          Inf,
          label = .data$text,
          colour = .data$label,
          vjust = 1.4 * as.integer(.data$label)
        ),
        annotations,
        hjust = -0.1,
        size = 3,
        show.legend = FALSE
      )
    }) +
    newPanelFacets(plotData$panel) +
    newCategoricalScale(levels(plotData$label), "colour") +
    ggplot2::labs(x = quote(Expected ~ -log[10] ~ p), y = quote(Observed ~ -log[10] ~ p)) +
    ggplot2::theme(legend.position = if (hasPanels && length(tables) == 1) "none" else "top")
}

buildQqPoints <- function(table, name) {
  checkResultColumns(table, "pValue", "`ewas()`", "results")
  panels <- split(table$pValue, getTestFamilies(table))
  buildPanelPoints <- function(pValues, panel) {
    pValues <- sort(pValues)
    count <- max(length(pValues), 1)
    # Keeps the first 1,000 ranks, and log-spaced ranks after them.
    ranks <- unique(c(seq_len(min(count, 1000)), round(exp(seq(0, log(count), length.out = 3000)))))
    computeBound <- function(probability) {
      -log10(stats::qbeta(probability, ranks, count + 1 - ranks))
    }
    data.frame(
      expected = -log10((ranks - 0.5) / count),
      observed = computeNegativeLog10(pValues[ranks]),
      lower = computeBound(0.975),
      upper = computeBound(0.025),
      inflation = computeInflationFactor(pValues),
      name,
      panel
    )
  }
  do.call(rbind, Map(buildPanelPoints, unname(panels), names(panels)))
}

computeNegativeLog10 <- function(pValues) {
  -log10(pmax(pValues, .Machine$double.xmin))
}

# Returns data frames of the thinned `points` at coordinates `x`, the top `labels` hits of each
# panel (`labelled`), and each panel's least significant hit (`thresholds`). `binCount` is the
# horizontal resolution of the thinning.
buildTestPoints <- function(results, x, fdr, labels, binCount) {
  checkNumber(fdr, 0, 1)
  height <- computeNegativeLog10(results$pValue)
  panel <- getTestFamilies(results)
  rows <- order(-height, na.last = NA)
  rows <- rows[!is.na(x[rows])]
  # Points are binned on a grid, and only the most significant point of each bin is drawn.
  assignBins <- function(values, count) {
    limits <- range(values[is.finite(values)], if (!any(is.finite(values))) 0)
    round(count * (values - limits[1]) / max(diff(limits), 1e-300))
  }
  isHit <- (results$fdr[rows] < fdr) %in% TRUE
  # Each panel is binned separately, because panels may have independent x axes.
  bins <- stats::ave(x[rows], droplevels(panel[rows]), FUN = function(x) assignBins(x, binCount)) +
    1e4 * assignBins(height[rows], 250) +
    1e7 * (2 * as.integer(panel[rows]) + isHit)
  buildPointTable <- function(rows, isHit) {
    list2DF(list(
      x = x[rows],
      height = height[rows],
      panel = panel[rows],
      isHit = isHit,
      row = rows
    ))
  }
  hitRows <- split(rows[isHit], panel[rows[isHit]])
  labelledRows <- as.integer(unlist(lapply(hitRows, utils::head, checkCount(labels, 0))))
  thresholdRows <- as.integer(unlist(lapply(hitRows, utils::tail, 1)))
  hitNames <- sub(";.*", "", results[["gene"]][labelledRows] %||% character(length(labelledRows)))
  isUnnamed <- hitNames %in% c("", NA)
  hitNames[isUnnamed] <- as.character(results[["cpg"]][labelledRows[isUnnamed]] %||% "")
  keptIndices <- rev(which(!duplicated(bins)))
  list(
    points = buildPointTable(rows[keptIndices], isHit[keptIndices]),
    labelled = cbind(buildPointTable(labelledRows, labelledRows > 0), name = hitNames),
    thresholds = buildPointTable(thresholdRows, thresholdRows > 0)
  )
}

# Returns the threshold lines, hit labels, facets and y scale for a result of `buildTestPoints()`.
buildHitLayers <- function(layerData, ...) {
  list(
    drawReferenceLine(
      ggplot2::geom_hline,
      ggplot2::aes(yintercept = .data$height),
      layerData$thresholds
    ),
    ggplot2::geom_text(
      ggplot2::aes(label = .data$name),
      layerData$labelled,
      colour = "black",
      size = 2.7,
      vjust = -0.7,
      hjust = "inward",
      check_overlap = TRUE
    ),
    newPanelFacets(layerData$points$panel, ...),
    ggplot2::coord_cartesian(clip = "off"),
    ggplot2::scale_y_continuous(quote(-log[10] ~ p), expand = ggplot2::expansion(c(0.01, 0.1)))
  )
}

#' @rdname plotQq
#' @export
plotVolcano <- function(results, fdr = 0.05, labels = 10) {
  checkRequired(results)
  checkResultColumns(results, c("estimate", "pValue", "fdr"), "`ewas()`")
  layerData <- buildTestPoints(
    results,
    results[["betaEstimate"]] %||% results$estimate,
    fdr,
    labels,
    500
  )
  legendLabels <- c("Other CpGs", paste("FDR <", fdr))
  newPlot(layerData$points, .data$x, .data$height) +
    ggplot2::geom_point(
      ggplot2::aes(colour = legendLabels[1 + .data$isHit]),
      size = 1,
      show.legend = TRUE
    ) +
    buildHitLayers(layerData, scales = "free_x") +
    ggplot2::scale_colour_manual(
      NULL,
      values = c("grey65", getPaletteColours(4)[4]),
      limits = legendLabels
    ) +
    ggplot2::scale_x_continuous(formatEffectTitle(results), n.breaks = 4) +
    ggplot2::theme(legend.position = "top")
}

# Returns the title of the volcano plot's x axis. It names the scale only if `results` determines
# it: `betaEstimate` and the estimates for cell types are always on the beta scale.
formatEffectTitle <- function(results) {
  scale <- if (any(c("betaEstimate", "cellType") %in% names(results))) {
    "beta"
  } else {
    unique(results[["scale"]] %||% attr(results, "scale"))
  }
  if (length(scale) == 1) sprintf("Effect on the %s scale", scale) else "Effect"
}

#' @rdname plotQq
#' @export
plotManhattan <- function(results, fdr = 0.05, labels = 10) {
  checkRequired(results)
  checkResultColumns(results, c("pValue", "fdr"), "`ewas()`")
  positions <- getColumnPositions(results, results[["cpg"]]) %||%
    if (hasSiteNames(results[["cpg"]])) parseSiteNames(results$cpg)
  if (is.null(positions) || all(is.na(positions$pos))) {
    stopWith(
      "argument",
      "`results` has no genomic positions.",
      i = "Add them with `annotateCpgs()`."
    )
  }
  isUnmapped <- !stats::complete.cases(positions) & !is.na(results$pValue)
  if (any(isUnmapped)) {
    informWith(
      "absent",
      sprintf(
        "Omitting %s with no position, %s of them with `fdr` below %s.",
        formatCount(sum(isUnmapped), "result"),
        formatNumber(sum(results$fdr[isUnmapped] < checkNumber(fdr, 0, 1), na.rm = TRUE)),
        fdr
      )
    )
  }
  keys <- normalizeChromosomeNames(levels(positions$chr))
  chr <- factor(
    keys,
    unique(keys[order(suppressWarnings(as.numeric(keys)), !keys %in% c("X", "Y"), keys)])
  )[positions$chr]
  ends <- vapply(split(positions$pos, chr), function(pos) max(pos, 1, na.rm = TRUE), 1)
  spans <- ends + 0.005 * sum(ends)
  offsets <- cumsum(spans) - spans
  layerData <- buildTestPoints(results, unname(offsets)[chr] + positions$pos, fdr, labels, 900)
  # Each label is centred on its chromosome's points, since a break outside the data is not drawn.
  centres <- tapply(layerData$points$x, chr[layerData$points$row], function(x) mean(range(x)))
  centres <- centres[!is.na(centres)]
  colourIndex <- ifelse(layerData$points$isHit, 3, 1 + as.integer(chr)[layerData$points$row] %% 2)
  newPlot(cbind(layerData$points, colourIndex = factor(colourIndex, 1:3)), .data$x, .data$height) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$colourIndex),
      size = 0.9,
      shape = 16,
      show.legend = FALSE
    ) +
    buildHitLayers(layerData, maxColumns = ceiling(nlevels(layerData$points$panel) / 4)) +
    ggplot2::scale_colour_manual(
      values = c("#9DB4C8", "#3D5A73", getPaletteColours(4)[4]),
      drop = FALSE
    ) +
    ggplot2::scale_x_continuous(
      "Chromosome",
      as.vector(centres),
      labels = names(centres),
      expand = c(0.01, 0),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank())
}
