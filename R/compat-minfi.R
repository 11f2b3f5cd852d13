#' Drop-ins for minfi and FlowSorted.Blood.EPIC: probes and projection
#'
#' These are the two steps within [estimateCellCounts()], for scripts that call them directly. They
#' keep the arguments, defaults and results of minfi 1.44 and FlowSorted.Blood.EPIC 2.11.
#'
#' * `pickCompProbes()` chooses the CpGs that tell sorted cell types apart. For new work, use
#'   [selectLegacy()] or another selector.
#' * `projectCellType()` and `projectCellType_CP()` estimate cell proportions by *projection*, which
#'   finds the mixture of the reference's cell types that lies closest to each sample. For new work,
#'   use [deconvolve()].
#'
#' @section Differences from the originals:
#' * CpGs are matched by name. The originals match rows by their order, and give wrong numbers
#'   without warning when the order differs.
#' * `nonnegative` and `lessThanOne` apply to a reference of two cell types just as to any other,
#'   and `projectCellType_CP()` rounds those results too.
#' * An absent type is exactly 0, never slightly negative.
#' * A sample with too few CpGs is `NA`, with a warning. Values that are not beta values are an
#'   error.
#' * If a cell type has too few significant CpGs, you get those that there are, and a warning.
#' * In `compTable`, a CpG with missing values is described by the values that it has.
#' * Cell types may have any names, and data may be in any form in [methprism-inputs].
#'
#' @param mSet Methylation data from sorted cells, with each sample's type in a phenotype column
#'   called `CellType`.
#' @param cellTypes The cell types to use, in the order that you want them. By default, all are
#'   used.
#' @param numProbes Half the number of CpGs to take for each cell type. The default takes 100 for
#'   each.
#' @param compositeCellType Unused, as in the original.
#' @param probeSelect With `"both"`, the default, half of each type's CpGs are more methylated in it
#'   than in the other types, and half less. `"any"` takes the largest differences in either
#'   direction. See [selectLegacy()].
#' @param Y The samples' beta values (methylated fractions, from 0 to 1), with CpGs in rows and
#'   samples in columns.
#' @param coefCellType,coefWBC The reference: each cell type's mean beta values, with CpGs in rows
#'   and cell types in columns.
#' @param contrastCellType,contrastWBC A matrix with a column for each cell type. Each row gives the
#'   weights by which the reference's columns are combined into one new type. By default, the
#'   reference is used as it is.
#' @param nonnegative Whether proportions must be at least 0, as they are by default.
#' @param lessThanOne Whether each sample's proportions must also sum to at most 1. It applies only
#'   with `nonnegative = TRUE`. By default, their sum is not limited.
#' @return The two projections give a matrix of proportions, with a row for each sample and a column
#'   for each cell type. `projectCellType_CP()` rounds it to four decimals.
#'
#'   `pickCompProbes()` gives a list of three elements:
#'   * `coefEsts`: each type's mean beta values at the chosen CpGs, to pass to `projectCellType()`.
#'   * `compTable`: a row for every CpG, chosen or not. `Fstat` and `p.value` test whether the cell
#'     types differ there. Then come its mean in each type, its lowest (`low`) and highest (`high`)
#'     value in any sample, and the `range` between those.
#'   * `sampleMeans`: each sorted sample's mean beta value at the chosen CpGs.
#' @references Jaffe AE, Irizarry RA (2014). *Genome Biology* 15, R31.
#' @seealso [estimateCellCounts()]
#' @examples
#' # Two real profiles of whole blood. By default, the proportions need not sum to 1.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' projectCellType(path, as.matrix(bundledLibrary("blood450k")))
#' @export
projectCellType <- function(
  Y,
  coefCellType,
  contrastCellType = NULL,
  nonnegative = TRUE,
  lessThanOne = FALSE
) {
  checkRequired(Y, coefCellType)
  reference <- applyReferenceContrasts(coefCellType, contrastCellType)
  proportions <- projectOnLibrary(
    openInput(Y, "Y", rowFilter = buildRowFilter(reference)),
    reference,
    resolveCompatConstraint(nonnegative, lessThanOne),
    "coefCellType"
  )
  restoreUnnamedTypes(
    proportions,
    if (is.null(contrastCellType)) coefCellType else t(contrastCellType)
  )
}

#' @rdname projectCellType
#' @export
projectCellType_CP <- function(
  Y,
  coefWBC,
  contrastWBC = NULL,
  nonnegative = TRUE,
  lessThanOne = FALSE
) {
  checkRequired(Y, coefWBC)
  round(projectCellType(Y, coefWBC, contrastWBC, nonnegative, lessThanOne), 4)
}

applyReferenceContrasts <- function(reference, contrasts) {
  if (is.null(contrasts)) {
    return(asCoefficientReference(reference, "coefCellType"))
  }
  means <- asLibrary(asCoefficientReference(reference, "coefCellType"), "coefCellType")$means
  if (!is.matrix(contrasts) || !is.numeric(contrasts) || ncol(contrasts) != ncol(means)) {
    stopInvalidArgument("contrastCellType", "a matrix with a column for each cell type", contrasts)
  }
  buildLibraryFromMeans(tcrossprod(means, contrasts), "contrastCellType", limits = finiteLimits)
}

#' @rdname projectCellType
#' @export
pickCompProbes <- function(
  mSet,
  cellTypes = NULL,
  numProbes = 50,
  compositeCellType = NULL,
  probeSelect = "both"
) {
  checkRequired(mSet)
  rule <- if (checkChoice(probeSelect, c("both", "any", "auto")) == "any") "any" else "minfi"
  cells <- preparePurifiedCells(openInput(mSet, "mSet"), "CellType", cellTypes, allProbes = TRUE)
  library <- buildLibraryAtIndices(
    cells,
    selectLegacyCpgs(cells, 2 * checkCount(numProbes), rule, NULL),
    "Legacy",
    list()
  )
  list(
    coefEsts = library$means,
    compTable = buildComparisonTable(cells),
    sampleMeans = computeSortedSampleMeans(library)
  )
}

computeSortedSampleMeans <- function(library) {
  if (!is.null(library$replicates)) {
    stats::setNames(colMeans(library$replicates, na.rm = TRUE), library$cellType)
  }
}

buildComparisonTable <- function(cells) {
  statistics <- mapCpgs(cells$input, describeCpgs, cells$groups)
  cellTypeCount <- length(cells$types)
  fStatistics <- statistics$f
  structure(
    c(
      list(
        Fstat = fStatistics,
        p.value = callCore(core_compute_f_tails, fStatistics, statistics$count, cellTypeCount)
      ),
      stats::setNames(
        lapply(seq_len(cellTypeCount), function(type) statistics$means[, type]),
        cells$types
      ),
      list(
        low = statistics$minimum,
        high = statistics$maximum,
        range = statistics$maximum - statistics$minimum
      )
    ),
    class = "data.frame",
    row.names = cells$input$cpgs$names %||% .set_row_names(length(fStatistics))
  )
}
