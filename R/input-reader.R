# A reader returns betas from one type of data. It is independent of libraries and designs, and
# reads values lazily.
#
# read(rows, columns)  Returns a list of `values` and, for read counts, `coverage`, as doubles.
# ids, samples         The row and column names, or NULL.
# phenotypes()         Returns a data frame with one row per column, or NULL.
# positions()          Returns the rows' genomic positions (cpg-positions.R), or NULL.
# hasReads             Whether the values are fractions of sequencing reads.
# betas                The caller's matrix, if the core can read it without a copy.
# chunk                The dimensions of a storage chunk.
# onDisk               Whether each worker should read its blocks itself.
# readsFullColumns     Whether reading one row of a sample costs as much as reading all rows.
# transpose()          Returns a transposed reader. The field is NULL if that is unsupported.

newReader <- function(
  read,
  size,
  ids,
  samples,
  phenotypes = returnNull,
  positions = returnNull,
  hasReads = FALSE,
  betas = NULL,
  chunk = c(1, 1),
  onDisk = FALSE,
  readsFullColumns = FALSE,
  transpose = NULL
) {
  list(
    read = read,
    nrow = size[1],
    ncol = size[2],
    ids = ids,
    samples = samples,
    phenotypes = phenotypes,
    positions = positions,
    hasReads = hasReads,
    betas = betas,
    chunk = chunk,
    onDisk = onDisk,
    readsFullColumns = readsFullColumns,
    transpose = transpose
  )
}

# Returns a reader that applies `decode()` to the values of `reader`.
newDecodingReader <- function(reader, decode) {
  force(decode)
  readDecodedValues <- function(rows, columns) {
    list(values = decode(reader$read(rows, columns)$values))
  }
  do.call(
    newReader,
    c(
      list(readDecodedValues, c(reader$nrow, reader$ncol)),
      reader[c("ids", "samples", "phenotypes", "positions", "chunk", "onDisk", "readsFullColumns")]
    )
  )
}

returnNull <- function() NULL

# Returns a function that evaluates `value` on the first call and caches the result.
makeLazy <- function(value) function() value
