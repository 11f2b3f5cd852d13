# The entry point for methylation data. An input has three components:
#
# reader    Returns betas for given rows and columns (input-reader.R).
# cpgs      Maps the reader's rows to CpGs (cpg-map.R).
# samples   Indexes the samples, which are the reader's selected `columns` (sample-index.R).
#
# Values are checked against `limits` when they are read, and `arg` is the argument name for
# messages. These objects have no class, because S3 dispatch on every `$` doubles the run time for
# one sample.

betaLimits <- c(-0.5, 1.5)

# The limits for values on any scale. Sums of squares of larger values would overflow.
finiteLimits <- c(-1e100, 1e100)

newInput <- function(
  reader,
  arg,
  limits,
  allowTranspose,
  columns = seq_len(reader$ncol),
  cpgs = newCpgMap(reader$ids, reader$nrow)
) {
  getPhenotypes <- function() getInputPhenotypes(list(reader = reader, columns = columns))
  list(
    reader = reader,
    arg = arg,
    limits = limits,
    allowTranspose = allowTranspose && !is.null(reader$transpose),
    columns = columns,
    samples = newSampleIndex(reader$samples[columns], length(columns), arg, sheet = getPhenotypes),
    cpgs = cpgs
  )
}

# Returns an input of all rows and samples of `x`. With `allowTranspose`, samples may be in rows. If
# `x` is a file, rows that do not pass `rowFilter` (row-filter.R) may be absent.
openInput <- function(
  x,
  arg,
  assay = NULL,
  limits = betaLimits,
  allowTranspose = TRUE,
  rowFilter = NULL
) {
  input <- newInput(openReader(x, arg, assay, rowFilter), arg, limits, allowTranspose)
  reader <- input$reader
  if (reader$nrow == 0 || reader$ncol == 0) {
    stopWith(
      "argument",
      sprintf(
        "`%s` is empty: it has %s and %s.",
        arg,
        formatCount(reader$nrow, "CpG"),
        formatCount(reader$ncol, "sample")
      )
    )
  }
  isTransposed <- input$allowTranspose && hasCpgNames(reader$samples) && !hasCpgNames(reader$ids)
  checkInputOffset(if (isTransposed) transposeInput(input) else input, rowFilter)
}

transposeInput <- function(input) {
  newInput(input$reader$transpose(), input$arg, input$limits, allowTranspose = FALSE)
}

subsetInputSamples <- function(input, indices) {
  newInput(input$reader, input$arg, input$limits, FALSE, input$columns[indices], input$cpgs)
}

setCpgMap <- function(input, cpgs) {
  newInput(input$reader, input$arg, input$limits, FALSE, input$columns, cpgs)
}

# Loads the rows of `targetIds`, or all rows, into memory if the reader has `readsFullColumns`. For
# callers that read the same samples repeatedly.
preloadInput <- function(input, targetIds = NULL) {
  if (!input$reader$readsFullColumns) {
    return(input)
  }
  rows <- if (!is.null(targetIds)) matchIds(input$reader$ids, targetIds)$rows
  loadRows(input, if (length(rows) > 0) rows else seq_len(input$reader$nrow))
}

# Returns an in-memory input of the reader's `rows`.
loadRows <- function(input, rows) {
  reader <- input$reader
  checkLimit(as.double(length(rows)) * input$samples$count, "values in one matrix")
  loaded <- newAssayReader(
    list(readRows(input, rows)$values),
    "betas",
    reader$ids[rows],
    input$samples$names,
    makeLazy(getInputPhenotypes(input)),
    makeLazy(subsetPositions(reader$positions(), rows))
  )
  newInput(loaded, input$arg, input$limits, allowTranspose = FALSE)
}

# Returns the phenotypes stored with the data, for the selected samples, or NULL.
getInputPhenotypes <- function(input) {
  phenotypes <- input$reader$phenotypes()
  isUnchanged <- is.null(phenotypes) || identical(input$columns, seq_len(input$reader$ncol))
  if (isUnchanged) phenotypes else phenotypes[input$columns, , drop = FALSE]
}
