#' Simulate a case-control study of blood
#'
#' Makes up a study whose true answer you know, for trying out [ewas()] and related functions. Cases
#' have more neutrophils and fewer T cells than controls, so CpGs that mark those cell types differ
#' between the groups although the disease does not change them. A few other CpGs are changed by the
#' disease itself. A good analysis finds those, and not the markers.
#'
#' @inheritParams simulatePurified
#' @param samples The number of samples, of which half are cases.
#' @param changed The number of CpGs that the disease itself changes.
#' @param effect How much the disease changes the beta value of those CpGs, in the affected cells.
#'   The default is 10 percentage points.
#' @param affected The cell types in which those CpGs change, among `"CD8T"`, `"CD4T"`, `"NK"`,
#'   `"Bcell"`, `"Mono"` and `"Neu"`. By default, they change in all.
#' @return A list with these elements:
#'   * `betas`: the beta values, with CpGs in rows and samples in columns.
#'   * `phenotypes`: a data frame of each sample's `disease` and `age`. Age has no effect.
#'   * `proportions`: each sample's true cell proportions.
#'   * `methylomes`: each cell type's true beta values in controls, which can serve as a library.
#'   * `changed`: the IDs of the CpGs that the disease changes.
#' @examples
#' study <- simulateStudy(cpgs = 1000, samples = 20)
#' aggregate(study$proportions, study$phenotypes["disease"], mean)
#' @export
simulateStudy <- function(
  cpgs = 10000,
  samples = 100,
  changed = 20,
  effect = 0.1,
  affected = NULL
) {
  methylomes <- simulatePurified(cpgs, replicates = 1)$methylomes
  types <- colnames(methylomes)
  lapply(affected, checkChoice, types, "affected")
  checkLimit(as.double(cpgs) * checkCount(samples, 2), "values in one matrix")
  isCase <- seq_len(samples) > samples / 2
  truth <- rbind(
    drawProportions(sum(!isCase), stats::setNames(c(3, 5, 2, 2, 3, 15), types)),
    drawProportions(sum(isCase), stats::setNames(c(2, 3.5, 2, 2, 3, 17.5), types))
  )
  rownames(truth) <- paste0("sample", seq_len(samples))
  betas <- tcrossprod(methylomes, truth)
  changedRows <- sample.int(cpgs, min(checkCount(changed, 0), cpgs))
  exposure <- isCase * rowSums(truth[, affected %||% types, drop = FALSE])
  betas[changedRows, ] <- betas[changedRows, ] +
    checkNumber(effect, 0, 0.5) * outer(sign(0.5 - rowMeans(methylomes)[changedRows]), exposure)
  betas[] <- stats::rbeta(length(betas), 500 * pmax(betas, 0.001), 500 * pmax(1 - betas, 0.001))
  phenotypes <- data.frame(
    disease = factor(isCase, c(FALSE, TRUE), c("control", "case")),
    age = round(stats::runif(samples, 30, 75)),
    row.names = rownames(truth)
  )
  list(
    betas = betas,
    phenotypes = phenotypes,
    proportions = asDataFrame(truth),
    methylomes = methylomes,
    changed = rownames(methylomes)[sort(changedRows)]
  )
}
