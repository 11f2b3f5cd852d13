#' Select a library with RESET
#'
#' Chooses the CpGs for a reference library from sorted cells alone, by the RESET method of
#' Bell-Glenn et al. (2022). It looks for the set of CpGs that best separates the cell types, as
#' measured by [modifiedDSC()]. Use it to follow that paper; [selectOptimal()] is usually more
#' accurate, and [validateSelection()] compares them on your own cells.
#'
#' The search starts from *candidates*: for each cell type, the CpGs that differ most from the other
#' types by Welch's t-test. It then draws many libraries from them at random. A CpG that raised its
#' library's score becomes more likely to be drawn again, and one that lowered it less likely. To be
#' exact, its weight is multiplied by the score with it over the score without it. The best library
#' seen is returned. Call `set.seed()` first: one seed gives one library, on any processor and with
#' any number of threads.
#'
#' @section Choosing the size:
#' The score favours small libraries, although they are less accurate, so it cannot choose the size
#' for you. By default the library takes 30% of the candidates, as the paper's largest does (540 of
#' 1,800). If you give a range, each draw has a random size, as in the paper. That search tends to
#' end near the lower limit.
#'
#' @section What to expect:
#' On twelve real laboratory mixtures, RESET was more accurate than the paper's Legacy rule
#' ([selectLegacy()] with `rule = "t"`), but no more accurate than minfi's rule.
#'
#' Two samples agree by chance at many CpGs, and the search would collect those CpGs. So only cell
#' types with three or more samples are used to measure the noise, where there are any.
#'
#' @inheritParams selectAnova
#' @param size How many CpGs the library should have, or a range such as `c(100, 500)`.
#' @param candidates How many candidate CpGs to take for each cell type, counting those that are
#'   more methylated in it and those that are less.
#' @param iterations How many libraries to draw.
#' @param distance How to measure the distance between two profiles: `"euclidean"` or `"manhattan"`.
#' @return A [CellLibrary], which also has these parts:
#'   * `score`: the Modified DSC of the library.
#'   * `trace`: the course of the search, at up to 2,000 evenly spaced points. It has the
#'     `iteration`, that library's `size` and `score`, and the `best` score so far.
#'   * `weights`: each candidate's final probability of being drawn. Many are too small to store, so
#'     `logWeights` has their logarithms.
#' @references Bell-Glenn S et al. (2022). A novel framework for the identification of reference
#'   DNA methylation libraries for reference-based deconvolution of cellular mixtures. *Frontiers in
#'   Bioinformatics* 2, 835591.
#' @family selectors
#' @examples
#' # Simulated sorted cells.
#' set.seed(1)
#' sorted <- simulatePurified()
#' library <- selectReset(sorted$betas, sorted$cellType, size = 120, iterations = 1e4)
#' library
#' tail(library$trace)
#' @export
selectReset <- function(
  purified,
  cellType = "CellType",
  size = NULL,
  candidates = 300,
  iterations = 1e5,
  distance = "euclidean",
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  iterations <- checkCount(iterations)
  checkChoice(distance, dscDistanceMetrics)
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    cpgs,
    allProbes
  )
  pool <- selectCandidateCpgs(cells, candidates, BPPARAM)
  size <- checkLibrarySize(
    size %||% max(round(0.3 * length(pool)), length(cells$types)),
    cells,
    length(pool)
  )
  checkLimit(
    as.double(length(pool)) * (length(cells$groups) + length(cells$types)),
    "values in one matrix"
  )
  betas <- readBetaMatrix(cells$input, pool)
  searchResult <- callCore(
    core_run_reset,
    betas,
    cells$groups,
    distance,
    newSearchSettings(size, iterations),
    label = "RESET",
    stepCount = iterations
  )
  parameters <- list(
    size = unique(range(size)),
    candidates = candidates,
    iterations = iterations,
    distance = distance
  )
  buildLibraryFromSearch(cells, pool, betas, searchResult, "RESET", parameters)
}
