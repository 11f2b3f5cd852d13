# Reads betas from one or two assay matrices, in memory or delayed.

newAssayReader <- function(
  assays,
  encoding = "betas",
  ids = rownames(assays[[1]]),
  samples = colnames(assays[[1]]),
  phenotypes = returnNull,
  positions = returnNull,
  hasReads = encoding == "reads"
) {
  assays <- lapply(assays, function(values) if (isS4(values)) values else asDoubles(values))
  firstAssay <- assays[[1]]
  onDisk <- isS4(firstAssay)
  packages <- if (onDisk) listDelayedPackages(firstAssay)
  newReader(
    read = function(rows, columns) {
      lapply(packages, loadNamespace)
      assayValues <- lapply(assays, extractValues, rows, columns)
      list(
        values = asDoubles(do.call(assayEncodings[[encoding]]$decode, assayValues)),
        coverage = if (hasReads) {
          asDoubles(do.call(assayEncodings[[encoding]]$coverage, assayValues))
        }
      )
    },
    size = dim(firstAssay),
    ids = ids,
    samples = samples,
    phenotypes = phenotypes,
    positions = positions,
    hasReads = hasReads,
    betas = if (!onDisk && encoding == "betas") firstAssay,
    chunk = (if (onDisk) DelayedArray::chunkdim(firstAssay)) %||% c(1, 1),
    onDisk = onDisk,
    transpose = if (length(assays) == 1) {
      function() {
        newAssayReader(
          list(if (onDisk) DelayedArray::aperm(firstAssay) else t(firstAssay)),
          encoding,
          samples,
          ids
        )
      }
    }
  )
}

extractValues <- function(assay, rows, columns) {
  if (!isS4(assay)) {
    return(gatherValues(assay, rows, columns))
  }
  simplifyIndex <- function(index, extent) if (!identical(index, seq_len(extent))) index
  DelayedArray::extract_array(assay, Map(simplifyIndex, list(rows, columns), dim(assay)))
}

# Returns the packages that a new worker process must load to read the delayed matrix `values`.
listDelayedPackages <- function(values) {
  c(getClassPackage(values), unlist(DelayedArray::seedApply(values, getClassPackage)))
}

# Returns `values` as a double matrix or a numeric delayed matrix, or raises an error.
coerceAssay <- function(values, arg) {
  if (!isS4(values)) {
    return(openReader(values, arg)$betas %||% stopUnsupportedInput(values, arg))
  }
  if (isS4Class(values, "Matrix")) {
    return(coerceAssay(Matrix::as.matrix(values), arg))
  }
  isNumeric <- isS4Class(values, "DelayedArray") &&
    length(dim(values)) == 2 &&
    DelayedArray::type(values) %in% c("double", "integer")
  if (isNumeric) values else stopUnsupportedInput(values, arg)
}
