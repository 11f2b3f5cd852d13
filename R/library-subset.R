#' Subset or rename a library
#'
#' Use these to drop a cell type or some CpGs from a library, or to rename its cell types. A library
#' behaves like its matrix of mean beta values, with CpGs in rows and cell types in columns. Take
#' part of it with `library[cpgs, types]`, look at it with `head()`, and rename its types with
#' `colnames<-`. The result is always a complete library, which you can pass to [deconvolve()].
#'
#' The library's sorted samples and positions are cut down to match. Some libraries also carry
#' figures about their own quality, which depend on the CpGs and types that they hold:
#'
#' * The predicted error of [selectOptimal()] and the score of [selectReset()] are computed again.
#' * The errors measured on held-out donors are scaled by the change in that predicted error.
#' * The training error of [selectIdol()], and the `bound` and `gap` of [designPanel()], cannot be
#'   computed again, so they are removed.
#'
#' `"blood"` and `"blood12"` combine several tables. Choosing cell types keeps them all, but
#' choosing CpGs keeps only the table that `as.matrix()` shows.
#'
#' The record of how the library was made stays as it is.
#'
#' @param x A [CellLibrary].
#' @param i,j The CpGs (`i`) and the cell types (`j`) to keep, by name, by number or as `TRUE` and
#'   `FALSE`.
#' @param value The new names of the CpGs and cell types.
#' @param drop,... Unused.
#' @return A [CellLibrary].
#' @examples
#' blood <- bundledLibrary("bloodEPIC")
#' colnames(blood)[6] <- "Gran"
#' head(blood[, c("Gran", "Mono")])
#' @name CellLibrary-subset
#' @export
`[.CellLibrary` <- function(x, i, j, ..., drop = FALSE) {
  if (nargs() == 2) {
    return(unclass(x)[i])
  }
  x <- asLibrary(x, "x")
  rows <- if (missing(i)) seq_len(nrow(x)) else resolveSubscript(i, rownames(x), nrow(x), "CpG")
  types <- if (missing(j)) {
    seq_len(ncol(x))
  } else {
    resolveSubscript(j, colnames(x), ncol(x), "cell type")
  }
  if (min(length(rows), length(types)) == 0 || anyDuplicated(rows) || anyDuplicated(types)) {
    stopWith(
      "argument",
      sprintf(
        "`i` and `j` must be non-empty and unique, but select %s (%s unique) and %s (%s unique).",
        formatCount(length(rows), "CpG"),
        formatNumber(length(unique(rows))),
        formatCount(length(types), "cell type"),
        formatNumber(length(unique(types)))
      )
    )
  }
  subsetLibrary(x, rows, types)
}

subsetLibrary <- function(x, rows, types = seq_len(ncol(x))) {
  means <- x$means[rows, types, drop = FALSE]
  sampleIndices <- which(x$cellType %in% colnames(means))
  tableFields <- if (length(rows) == nrow(x)) subsetLibraryTables(x, types, colnames(means))
  subset <- updateLibrary(
    x,
    means = means,
    replicates = if (length(sampleIndices) > 0) x$replicates[rows, sampleIndices, drop = FALSE],
    cellType = if (length(sampleIndices) > 0) x$cellType[sampleIndices],
    positions = subsetPositions(x$positions, rows),
    unnamedRows = if (identical(rows, seq_len(nrow(x)))) x$unnamedRows,
    tables = tableFields$tables,
    subtypes = tableFields$subtypes,
    noise = if (!is.null(x$noise)) subsetNoiseModel(x$noise, rows, types),
    heldOutErrors = if (!is.null(x$heldOutErrors)) {
      lapply(x$heldOutErrors, function(errors) errors[sampleIndices, types, drop = FALSE])
    }
  )
  if (identical(dim(means), dim(x))) subset else updateSubsetMetrics(subset, x)
}

# Recomputes the fields of `subset` that depend on which CpGs and cell types of `parent` it keeps.
updateSubsetMetrics <- function(subset, parent) {
  # Only the RESET score, identified by `parameters$distance`, is computable from the library alone.
  distance <- if (!is.null(parent$score) && ncol(subset) > 1) parent$parameters$distance
  score <- if (!is.null(distance)) {
    computeModifiedDsc(newMatrixBlock(subset$replicates), getReplicateGroups(subset), distance)
  }
  # Flag the subset, so that reports do not cite it as the published library.
  parameters <- subset$parameters
  if (!is.null(parameters[["name"]])) {
    parameters$subset <- TRUE
  }
  subset <- updateLibrary(subset, score = score, bound = NULL, gap = NULL, parameters = parameters)
  if (is.null(parent$noise)) {
    return(subset)
  }
  # The factor loadings depend on the samples of all cell types, so dropping a type needs a refit.
  noise <- if (ncol(subset) == ncol(parent)) {
    subset$noise
  } else {
    fitLibraryNoise(subset$replicates, getReplicateGroups(subset), subset$means, parent$noise$floor)
  }
  parentVariances <- predictProportionVariances(parent$means, parent$noise)[match(
    colnames(subset),
    colnames(parent)
  )]
  varianceRatios <- predictProportionVariances(subset$means, noise) / parentVariances
  updateLibrary(
    subset,
    noise = noise,
    predictedError = predictRmse(subset$means, noise),
    heldOutErrors = if (!is.null(subset$heldOutErrors)) {
      lapply(subset$heldOutErrors, function(errors) {
        errors * rep(varianceRatios, each = nrow(errors))
      })
    }
  )
}

#' @rdname CellLibrary-subset
#' @export
`dimnames<-.CellLibrary` <- function(x, value) {
  x <- asLibrary(x, "x")
  value <- checkDimnames(value, dim(x))
  cpgs <- if (!is.null(value[[1]])) stripProbeSuffixes(value[[1]])
  if (anyDuplicated(cpgs)) {
    stopWith(
      "reference",
      sprintf(
        "The CpG names in `value` must be unique, but %s is duplicated.",
        formatNames(unique(cpgs[duplicated(cpgs)]))
      )
    )
  }
  types <- checkTypeNames(value[[2]] %||% paste0("C", seq_len(ncol(x))), "x")
  tableFields <- if (identical(cpgs, rownames(x))) subsetLibraryTables(x, TRUE, types)
  updateLibrary(
    x,
    means = setDimnames(x$means, cpgs, types),
    replicates = if (!is.null(x$replicates)) {
      setDimnames(x$replicates, cpgs, colnames(x$replicates))
    },
    cellType = if (!is.null(x$cellType)) types[getReplicateGroups(x)],
    unnamedRows = if (is.null(cpgs)) x$unnamedRows,
    tables = tableFields$tables,
    subtypes = tableFields$subtypes
  )
}
