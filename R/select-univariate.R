#' Select a library by F statistic or by gap
#'
#' These are two simple ways to choose a library's CpGs from sorted cells. Both judge each CpG by
#' itself. To see how they compare with [selectOptimal()] on your cells, use [validateSelection()].
#'
#' `selectGap()` looks for clean markers. A CpG's *gap* for a cell type is the distance between that
#' type's samples and the nearest sample of any other type, whether the type lies above or below the
#' rest. The types take turns to pick their CpG with the widest gap, until the library is full.
#'
#' `selectAnova()` takes the CpGs with the largest F statistics, which measure how much the cell
#' types differ relative to the variation within them. Those CpGs tend to separate the same few
#' lineages and to neglect close relatives, so it is mainly a baseline for comparisons.
#'
#' A CpG with missing values can still be chosen if, in every cell type, it was measured in at least
#' two samples and in at least half of the samples.
#'
#' @inheritParams selectLegacy
#' @param size The number of CpGs in the library. By default, it is 50 for each cell type.
#' @param allProbes Whether genotyping probes and probes on X and Y may be chosen. By default they
#'   are not, because differences in the donors' genotype or sex could pass for differences between
#'   cell types.
#' @return A [CellLibrary], to pass to [deconvolve()].
#' @references The gap rule is that of Guo and Teschendorff (2026),
#'   \doi{10.1038/s42003-026-09745-1}.
#' @family selectors
#' @examples
#' # Simulated sorted cells.
#' sorted <- simulatePurified()
#' selectAnova(sorted$betas, sorted$cellType, size = 120)
#' selectGap(sorted$betas, sorted$cellType, size = 120)
#' @export
selectAnova <- function(
  purified,
  cellType = "CellType",
  size = NULL,
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  selectRoundRobin(
    preparePurifiedCells(
      openInput(purified, "purified", assay),
      cellType,
      cellTypes,
      cpgs,
      allProbes
    ),
    list(name = "anova"),
    "ANOVA",
    size,
    BPPARAM
  )
}

#' @rdname selectAnova
#' @export
selectGap <- function(
  purified,
  cellType = "CellType",
  size = NULL,
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  selectRoundRobin(
    preparePurifiedCells(
      openInput(purified, "purified", assay),
      cellType,
      cellTypes,
      cpgs,
      allProbes
    ),
    list(name = "gap"),
    "Gap",
    size,
    BPPARAM
  )
}

selectRoundRobin <- function(cells, criterion, method, size, BPPARAM) {
  requestedSize <- checkCount(size %||% (50 * length(cells$types)), length(cells$types), "size")
  ranked <- rankCpgs(cells, criterion, requestedSize, BPPARAM)
  cpgIndices <- unique(ranked$cpg[order(getRankWithinList(ranked), -ranked$score)])
  size <- checkLibrarySize(
    size %||% min(requestedSize, length(cpgIndices)),
    cells,
    length(cpgIndices)
  )
  buildLibraryAtIndices(cells, cpgIndices[seq_len(size)], method, list(size = size))
}
