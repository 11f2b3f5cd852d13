# A block is the core's matrix argument: `values`, the `limits` of their valid range, optional
# `columns` and `rows` that select a submatrix without a copy, and for read counts their `coverage`.
# Its `origin` identifies the source of the values in messages, and is an attribute because the core
# rejects unknown list keys.

newBlock <- function(values, limits, origin, columns = NULL, rows = NULL, coverage = NULL) {
  block <- list(
    values = values,
    limits = limits,
    columns = columns,
    rows = rows,
    coverage = coverage
  )
  attr(block, "origin") <- origin
  block
}

# `rows` and `columns` are the indices of the block's rows in `ids` and of its columns in `samples`.
newOrigin <- function(arg, ids, samples, rows = NULL, columns = NULL) {
  list(arg = arg, ids = ids, samples = samples, rows = rows, columns = columns)
}

# Wraps a matrix that the package computed, so only `finiteLimits` apply.
newMatrixBlock <- function(values, columns = NULL) {
  newBlock(values, finiteLimits, newOrigin("x", rownames(values), colnames(values)), columns)
}

getBlockColumns <- function(block) {
  block$columns %||% seq_len(ncol(block$values))
}

countBlockColumns <- function(block) {
  length(getBlockColumns(block))
}

subsetBlockSamples <- function(block, indices) {
  block$columns <- getBlockColumns(block)[indices]
  block
}

# Returns `rows` of the block's selected columns as a base matrix.
extractBlockRows <- function(block, rows) {
  gatherValues(block$values, rows, block$columns)
}

gatherValues <- function(values, rows, columns = NULL) {
  callCore(core_gather_rows, newMatrixBlock(values, columns), as.integer(rows))
}

# Validates the values of `block`, and returns the number of non-missing values per sample.
countObservedValues <- function(block) {
  callCore(core_validate_block, block)
}

checkBlock <- function(block) {
  countObservedValues(block)
  block
}
