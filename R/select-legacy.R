#' Select a library by t-tests
#'
#' Makes a library from sorted cells in the traditional way, often called "Legacy". For each cell
#' type, it takes the CpGs that are most clearly more methylated, or less methylated, in that type
#' than in all the other samples. Use it to reproduce minfi or a published analysis. For a new
#' library, try [selectOptimal()] first.
#'
#' Different publications mean different things by "Legacy", so `rule` offers three ways to rank the
#' CpGs.
#'
#' * `"minfi"` is the rule of `minfi::pickCompProbes()`. It keeps the CpGs at which an ordinary
#'   (pooled-variance) t-test gives p < 1e-8, and takes those with the largest differences in mean
#'   beta value. Half are more methylated in the cell type, and half less.
#' * `"any"` is the same, but takes the largest differences whatever their direction, as minfi does
#'   for cord blood.
#' * `"t"` is the Legacy of the RESET paper (Bell-Glenn et al. 2022). It ranks by Welch's t
#'   statistic, which does not assume that the two groups vary equally, and takes half from each
#'   end. It is the least accurate of the three in small libraries.
#'
#' CpGs with any missing value are left out. A CpG that is chosen for two types appears only once,
#' so the library may be smaller than `perType` times the number of types.
#'
#' @inheritParams cellLibrary
#' @param perType The number of CpGs to take for each cell type, counting both directions together.
#'   You get a warning if a type has fewer significant CpGs than this, and an error if it has none.
#' @param rule How to rank the CpGs: `"minfi"`, which is the default, `"any"` or `"t"`.
#' @param cpgs The IDs of the CpGs to choose among, such as those on the array that your own samples
#'   were measured with. By default, all are considered.
#' @return A [CellLibrary], to pass to [deconvolve()].
#' @references
#' Jaffe AE, Irizarry RA (2014). *Genome Biology* 15, R31.
#'
#' Bell-Glenn S et al. (2022). *Frontiers in Bioinformatics* 2, 835591.
#' @family selectors
#' @examples
#' # Simulated sorted cells.
#' sorted <- simulatePurified()
#' selectLegacy(sorted$betas, sorted$cellType, perType = 20)
#' @export
selectLegacy <- function(
  purified,
  cellType = "CellType",
  perType = 100,
  rule = "minfi",
  cpgs = NULL,
  cellTypes = NULL,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  perType <- checkCount(perType)
  checkChoice(rule, c("minfi", "any", "t"))
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    cpgs,
    allProbes = TRUE
  )
  buildLibraryAtIndices(
    cells,
    selectLegacyCpgs(cells, perType, rule, BPPARAM),
    "Legacy",
    list(perType = perType, rule = rule)
  )
}

selectLegacyCpgs <- function(cells, perType, rule, BPPARAM) {
  markers <- selectTopCpgsByType(cells, perType, rule, BPPARAM, minObservedFraction = 1)
  markerCounts <- tabulate(
    markers$type[!duplicated(markers$cpg + markers$type * 2^32)],
    length(cells$types)
  )
  if (any(markerCounts == 0)) {
    stopWith(
      "cellType",
      sprintf(
        "No CpG without missing values separates %s from the other cell types at p < 1e-8.",
        formatNames(cells$types[markerCounts == 0])
      ),
      i = "Check the cell type labels, or use `selectOptimal()`, which has no p-value threshold."
    )
  }
  if (any(markerCounts < perType)) {
    shortfalls <- paste0("\"", cells$types, "\" has ", markerCounts)[markerCounts < perType]
    warnWith(
      "shortfall",
      sprintf(
        "Some cell types have fewer than the %s requested marker CpGs: %s.",
        formatNumber(perType),
        paste(shortfalls, collapse = ", ")
      ),
      i = "All significant CpGs are used. `selectOptimal()` has no p-value threshold."
    )
  }
  unique(markers$cpg)
}

# Returns the top `perType` CpGs of each cell type under `rule`, as indices `type` and `cpg`.
selectTopCpgsByType <- function(cells, perType, rule, BPPARAM, ...) {
  criticalValue <- stats::qt(1e-8 / 2, length(cells$groups) - 2, lower.tail = FALSE)
  criterion <- switch(
    rule,
    minfi = list(name = "difference", critical = criticalValue),
    any = list(name = "absoluteDifference", critical = criticalValue),
    t = list(name = "welch")
  )
  directionCount <- if (rule == "any") 1 else 2
  ranked <- rankCpgs(
    cells,
    criterion,
    ceiling(perType / directionCount),
    BPPARAM,
    ...,
    allowEmpty = rule != "t"
  )
  # If `perType` is odd, the first direction gets the extra CpG.
  isSelected <- getRankWithinList(ranked) <=
    (perType + (ranked$list %% 2) * (directionCount - 1)) %/% directionCount
  list(type = (ranked$list[isSelected] - 1) %/% directionCount + 1, cpg = ranked$cpg[isSelected])
}
