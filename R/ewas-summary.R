#' Summarise an association study
#'
#' Gives the figures that a paper reports about a whole epigenome-wide association study: how many
#' CpGs are significant, and whether the p-values as a whole are smaller than they should be. It
#' works from the columns `pValue` and `fdr`, so you can use it after you have sorted the results,
#' merged them with annotation, or read them back from a file.
#'
#' @param results A result of [ewas()] or [cellTypeEffects()]. Keep all of its CpGs, because the
#'   inflation of a list of hits alone would be meaningless.
#' @param fdr The false discovery rate below which a CpG counts as a hit.
#' @return A data frame with one row or, for [cellTypeEffects()], one for each `cellType` and
#'   `contrast`. Its columns are:
#'   * `cpgs`: the number of CpGs tested.
#'   * `hits`: the number that are significant.
#'   * `inflation`: the genomic inflation factor, often called lambda. It is about 1 if most CpGs
#'     have no association and the test is sound. Well above 1, either something such as cell
#'     composition or batch confounds the study, or there are very many real effects. It is the
#'     median of the p-values' chi-squared statistics, divided by the median expected by chance.
#'   * `pi0`: the estimated fraction of CpGs that have no association, from `qvalue::pi0est()`. A
#'     value of 0.8 suggests that a fifth of the CpGs are associated, even if few are significant.
#' @seealso [plotQq()]
#' @examples
#' # A simulated study, adjusted for its true cell proportions.
#' study <- simulateStudy(cpgs = 2000)
#' summarizeEwas(ewas(study$betas, ~disease, study$phenotypes, study$proportions))
#' @export
summarizeEwas <- function(results, fdr = 0.05) {
  checkRequired(results)
  checkResultColumns(results, c("pValue", "fdr"), "`ewas()`")
  checkNumber(fdr, 0, 1)
  keys <- if (!is.null(results[["cellType"]])) {
    results[intersect(c("cellType", "contrast"), names(results))]
  }
  familyRows <- unname(split(seq_len(nrow(results)), getTestFamilies(results)))
  mapFamilies <- function(computeStatistic) vapply(familyRows, computeStatistic, 1)
  list2DF(c(
    lapply(keys, `[`, vapply(familyRows, `[`, 1L, 1)),
    list(
      cpgs = as.integer(mapFamilies(function(rows) sum(!is.na(results$pValue[rows])))),
      hits = as.integer(mapFamilies(function(rows) sum(results$fdr[rows] < fdr, na.rm = TRUE))),
      inflation = mapFamilies(function(rows) computeInflationFactor(results$pValue[rows])),
      pi0 = mapFamilies(function(rows) estimateNullFraction(results$pValue[rows]))
    )
  ))
}

# Returns the test family of each row as a factor: its cell type, plus its contrast if there are
# several contrasts.
getTestFamilies <- function(results) {
  cellTypes <- results[["cellType"]]
  if (is.null(cellTypes)) {
    return(structure(rep(1L, nrow(results)), levels = "", class = "factor"))
  }
  asFactorInOrder(
    if (length(unique(results[["contrast"]])) > 1) {
      paste0(cellTypes, ": ", results$contrast)
    } else {
      cellTypes
    }
  )
}

computeInflationFactor <- function(pValues) {
  stats::qchisq(stats::median(pValues, na.rm = TRUE), 1, lower.tail = FALSE) / stats::qchisq(0.5, 1)
}

estimateNullFraction <- function(pValues) {
  pValues <- if (anyNA(pValues)) pValues[!is.na(pValues)] else pValues
  if (length(pValues) == 0) {
    return(NA_real_)
  }
  # qvalue's smoother fails if no p-value is near 1. Fall back to Storey's estimate at lambda = 0.5.
  tryCatch(qvalue::pi0est(pValues)$pi0, error = function(error) min(1, 2 * mean(pValues >= 0.5)))
}
