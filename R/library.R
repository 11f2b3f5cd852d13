#' Reference libraries
#'
#' A *library* is what [deconvolve()] compares your samples with. It holds each cell type's mean
#' beta value (the fraction of its DNA that is methylated) at a set of CpGs. It is made from *sorted
#' cells*, which are samples that have been purified to hold one cell type each.
#'
#' Use `cellLibrary()` when you have sorted cells and already know which CpGs you want, for example
#' from a published list. To have the CpGs chosen for you, use a selector such as [selectOptimal()].
#' For ready-made libraries, see [listLibraries()].
#'
#' @param purified Methylation data from sorted cells, in which each sample is a single cell type.
#'   Give a matrix of beta values with CpGs in rows, or any other form in [methprism-inputs].
#' @param cellType Each sample's cell type. Give a vector of labels, or the name of the column that
#'   holds them among the phenotypes (`colData`) of `purified`. By default, the column `"CellType"`
#'   is used. Samples labelled `NA` are left out.
#' @param cpgs The IDs of the CpGs to keep. By default, all are kept.
#' @param cellTypes The cell types to keep, in the order that you want them. By default, all are
#'   kept, in the order in which they first appear.
#' @param BPPARAM A BiocParallel backend, to distribute the work over several processes or machines;
#'   see [methprism-inputs]. The default runs in your R session, using all of its cores.
#' @param assay Which matrix to use, such as `"normalised"`, if your data are in a container that
#'   holds several. By default it is recognised by its name; see [methprism-inputs].
#' @param x A `CellLibrary`.
#' @param ... Unused.
#' @return A `CellLibrary`, which is a plain list that you can save with [saveRDS()]. Its elements
#'   are:
#'   * `means`: the mean beta values, with a row for each CpG and a column for each cell type.
#'     Missing values are left out of each mean. `as.matrix()` gives this table, and
#'     `as.data.frame()` gives it as a data frame.
#'   * `replicates` and `cellType`: the individual sorted samples at these CpGs, and their labels.
#'     They show how much donors differ, and errors are estimated from them. They are `NULL` if the
#'     library has none, or if `cellLibrary()` keeps all CpGs and they would be over 20 million
#'     values.
#'   * `positions`: each CpG's `chr` and `pos`, if `purified` has them. Regions also have an `end`.
#'   * `tables` and `subtypes`: for `"blood"` and `"blood12"`, the tables that are fitted together,
#'     and the subtypes that make up each type. They are `NULL` in other libraries.
#'   * `method`, `parameters` and `packageVersion`: a record of how the library was made.
#'   * `formatVersion`: the version of this list's layout.
#'
#'   Some selectors fill further elements, which their help pages describe. In other libraries,
#'   those elements are `NULL`.
#' @seealso [selectOptimal()], [selectReset()], [listLibraries()], [summary.CellLibrary()],
#'   [plot.CellLibrary()], [writeLibrary()], [CellLibrary-subset]
#' @examples
#' # Simulated sorted cells: six samples of each of six types.
#' sorted <- simulatePurified(cpgs = 500)
#' library <- cellLibrary(sorted$betas, sorted$cellType)
#' library
#' head(as.matrix(library))
#' @aliases CellLibrary
#' @export
cellLibrary <- function(
  purified,
  cellType = "CellType",
  cpgs = NULL,
  cellTypes = NULL,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    allProbes = TRUE,
    minReplicates = 1
  )
  buildLibraryAtIds(cells, cpgs, BPPARAM)
}

# All fields of a `CellLibrary`. Fields that do not apply are NULL.
libraryFields <- c(
  "formatVersion",
  "means",
  "replicates",
  "cellType",
  "positions",
  "method",
  "parameters",
  "packageVersion",
  "unnamedRows",
  "noise",
  "predictedError",
  "heldOutErrors",
  "score",
  "trace",
  "weights",
  "logWeights",
  "bound",
  "gap",
  "tables",
  "subtypes"
)

emptyLibrary <- stats::setNames(vector("list", length(libraryFields)), libraryFields)

# `...` sets additional fields, which must be in `libraryFields`.
newLibrary <- function(means, method, parameters = list(), ...) {
  updateLibrary(
    emptyLibrary,
    formatVersion = formatVersion,
    means = means,
    method = method,
    parameters = parameters,
    packageVersion = methprismVersion,
    ...
  )
}

methprismVersion <- unname(getNamespaceVersion(topenv()))

updateLibrary <- function(library, ...) {
  fields <- list(...)
  library <- unclass(library)
  if (!all(names(fields) %in% names(library))) {
    unknownFields <- setdiff(names(fields), names(library))
    stopWith("core", sprintf("Unknown `CellLibrary` field %s.", formatNames(unknownFields)))
  }
  library[names(fields)] <- fields
  class(library) <- "CellLibrary"
  library
}

# Returns the column index in `library$means` of the cell type of each sorted sample.
getReplicateGroups <- function(library) {
  match(library$cellType, colnames(library$means))
}

getLibraryReplicates <- function(library, featureName) {
  if (!hasReplicates(library)) {
    stopWith(
      "reference",
      sprintf(
        "%s requires a library with at least 2 sorted samples of a cell type, not only means.",
        featureName
      ),
      i = "Build one with `selectOptimal()`, another selector or `cellLibrary()`."
    )
  }
  library$replicates
}

hasReplicates <- function(library) {
  anyDuplicated(library$cellType) > 0
}

#' @rdname cellLibrary
#' @export
as.matrix.CellLibrary <- function(x, ...) {
  x$means
}

#' @rdname cellLibrary
#' @export
as.data.frame.CellLibrary <- function(x, ...) {
  asDataFrame(x$means)
}

#' @export
dim.CellLibrary <- function(x) {
  dim(x$means)
}

#' @export
dimnames.CellLibrary <- function(x) {
  dimnames(x$means)
}

#' @export
print.CellLibrary <- function(x, ...) {
  hasRegions <- areRegions(
    x$positions %||% if (hasSiteNames(rownames(x))) parseSiteNames(rownames(x))
  )
  parameterText <- vapply(
    x$parameters,
    function(value) paste(format(value, digits = 3, trim = TRUE), collapse = " to "),
    ""
  )
  writeLines(c(
    sprintf(
      "<CellLibrary> %s, %s",
      formatCount(nrow(x), if (hasRegions) "region" else "CpG"),
      formatCount(ncol(x), "cell type")
    ),
    strwrap(paste("Types:", paste(colnames(x), collapse = ", ")), exdent = 2),
    strwrap(
      paste0(
        "From: ",
        x$method,
        if (length(parameterText) > 0) {
          sprintf(" (%s)", paste(names(parameterText), "=", parameterText, collapse = ", "))
        }
      ),
      exdent = 2
    ),
    if (!is.null(x$tables)) paste("Fitted together:", toString(names(x$tables))),
    paste(
      "Sorted samples:",
      if (is.null(x$cellType)) "not kept (means only)" else length(x$cellType)
    )
  ))
  printSmallMatrix(x)
}
