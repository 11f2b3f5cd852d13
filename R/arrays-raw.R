# The `RawArrays` class. Users may save it, so its fields, and those of its `files` and `manifests`,
# are versioned by `formatVersion`.

newRawArrays <- function(files, manifests, phenotypes = NULL) {
  structure(
    list(
      formatVersion = formatVersion,
      files = files,
      manifests = manifests,
      phenotypes = phenotypes
    ),
    class = "RawArrays"
  )
}

# Realigns `x$phenotypes` with `x$files`, because the user may have sorted or replaced it.
getArrayPhenotypes <- function(x) {
  if (!is.null(x$phenotypes)) {
    samples <- newSampleIndex(rownames(x$files), nrow(x$files), "x")
    alignPhenotypes(x$phenotypes, samples, arg = "x$phenotypes")$table
  }
}

#' @rdname readIdats
#' @export
`[.RawArrays` <- function(x, i, j, ..., drop = FALSE) {
  if (nargs() == 2) {
    return(unclass(x)[i])
  }
  if (!missing(i)) {
    stopWith(
      "argument",
      "`i` cannot subset the CpGs of raw arrays. Use `preprocessArrays(x, cpgs = )`."
    )
  }
  columns <- if (missing(j)) TRUE else resolveSubscript(j, colnames(x), ncol(x), "sample")
  newRawArrays(x$files[columns, ], x$manifests, getArrayPhenotypes(x)[columns, , drop = FALSE])
}

#' @export
dim.RawArrays <- function(x) {
  lengths(dimnames(x))
}

#' @export
dimnames.RawArrays <- function(x) {
  list(collectProbeIds(x$manifests[sort(unique(x$files$manifest))]), rownames(x$files))
}

#' @export
`dimnames<-.RawArrays` <- function(x, value) {
  value <- checkDimnames(value, dim(x))
  if (!identical(value[[1]], rownames(x)) || length(setdiff(value[[2]], NA)) != ncol(x)) {
    stopWith(
      "argument",
      "`dimnames` of raw arrays must keep the CpG IDs and have unique, non-missing sample names."
    )
  }
  renameRows <- function(table) if (!is.null(table)) `rownames<-`(table, value[[2]])
  newRawArrays(renameRows(x$files), x$manifests, renameRows(getArrayPhenotypes(x)))
}

#' @export
as.matrix.RawArrays <- function(x, ...) {
  as.matrix(preprocessArrays(x))
}

#' @export
print.RawArrays <- function(x, ...) {
  manifests <- x$manifests[sort(unique(x$files$manifest))]
  arrayLabels <- vapply(
    manifests,
    function(manifest) manifest$array %||% formatCount(length(manifest$ids), "probe"),
    ""
  )
  hasError <- !is.na(x$files$fault)
  writeLines(c(
    sprintf("<RawArrays> %s (%s)", formatCount(ncol(x), "array"), toString(unique(arrayLabels))),
    paste("Samples:", formatNames(colnames(x), 3)),
    if (!is.null(x$phenotypes)) paste("Phenotypes:", formatNames(names(x$phenotypes))),
    if (any(hasError)) paste("Cannot be read:", formatNames(colnames(x)[hasError]))
  ))
  invisible(x)
}
