#' Modified dispersion separability criterion
#'
#' Scores how well a set of CpGs tells cell types apart. This is the score that [selectReset()]
#' tries to make large. It compares the distance between cell types with the noise within them.
#'
#' Each cell type's *centroid* is the mean of its sorted samples. The score is the distance between
#' the two closest centroids, divided by the mean distance of a sample from its own centroid in the
#' least noisy type. A missing value counts as far from its centroid as the type's other samples are
#' at that CpG.
#'
#' @inheritParams selectReset
#' @param purified Values for sorted cells, on any scale, in any form in [methprism-inputs]. Every
#'   row is used. A [CellLibrary] is scored on its own sorted samples.
#' @return A number; larger is better. It is infinite if a type's samples are identical.
#' @inherit selectReset references
#' @examples
#' sorted <- simulatePurified()
#' modifiedDSC(sorted$betas, sorted$cellType)
#' modifiedDSC(selectLegacy(sorted$betas, sorted$cellType, perType = 20))
#' @export
modifiedDSC <- function(purified, cellType = "CellType", distance = "euclidean", assay = NULL) {
  checkRequired(purified)
  checkChoice(distance, dscDistanceMetrics)
  if (isS3Class(purified, c("CellLibrary", "CellHierarchy"))) {
    library <- asLibrary(purified, "purified")
    cellType <- library$cellType
    purified <- getLibraryReplicates(library, "The Modified DSC")
  }
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay, finiteLimits),
    cellType,
    allProbes = TRUE,
    checkLabels = FALSE
  )
  score <- computeModifiedDsc(loadBlock(cells$input), cells$groups, distance)
  if (is.na(score)) {
    stopWith("argument", "`purified` has no CpG that varies and is observed in every cell type.")
  }
  score
}

dscDistanceMetrics <- c("euclidean", "manhattan")

computeModifiedDsc <- function(block, groups, distance) {
  callCore(core_compute_modified_dsc, block, groups, distance)
}
