# Reads the values of an input into blocks.

# `rows` index the reader's rows, and `samples` index `input$columns`.
getInputOrigin <- function(input, rows = NULL, samples = NULL) {
  newOrigin(input$arg, input$reader$ids, input$samples$names, rows, samples)
}

# Returns TRUE if the core can read the caller's matrix without a copy.
isZeroCopyInput <- function(input) {
  !is.null(input$reader$betas)
}

newZeroCopyBlock <- function(input, rows = NULL) {
  columns <- if (!identical(input$columns, seq_len(input$reader$ncol))) input$columns
  newBlock(input$reader$betas, input$limits, getInputOrigin(input), columns, rows)
}

readRows <- function(input, rows, samples = seq_along(input$columns)) {
  handleReadError <- function(error) {
    if (input$reader$onDisk && !inherits(error, "methprism_error")) {
      stopWith(
        "file",
        sprintf("Could not read the values of `%s`.", input$arg),
        x = conditionMessage(error)
      )
    }
  }
  result <- withCallingHandlers(
    input$reader$read(rows, input$columns[samples]),
    error = handleReadError
  )
  origin <- getInputOrigin(input, rows, samples)
  checkBetaOffset(newBlock(result$values, input$limits, origin, coverage = result$coverage))
}

# Returns a block with one row per element of `cpgs`. Replicate rows are averaged, weighted by
# coverage for read counts.
readCpgs <- function(input, cpgs = seq_len(input$cpgs$count), samples = seq_along(input$columns)) {
  extra <- input$cpgs$extra
  outputRows <- match(extra$cpg, cpgs)
  block <- readRows(
    input,
    c(getFirstRows(input$cpgs, cpgs), extra$row[!is.na(outputRows)]),
    samples
  )
  if (all(is.na(outputRows))) {
    return(block)
  }
  checkBlock(block)
  groups <- c(seq_along(cpgs), outputRows[!is.na(outputRows)])
  weights <- (!is.na(block$values)) * (block$coverage %||% 1)
  weightSums <- rowsum(weights, groups, na.rm = TRUE)
  merged <- rowsum(block$values * weights, groups, na.rm = TRUE) / weightSums
  isSingleRow <- tabulate(groups) == 1
  merged[isSingleRow, ] <- block$values[which(isSingleRow), ]
  coverage <- if (!is.null(block$coverage)) weightSums
  newBlock(merged, block$limits, attr(block, "origin"), coverage = coverage)
}

# Returns the indices of the samples that are entirely NA, with a warning. A sample is read in full
# only if its first 100 rows are NA.
findEmptySamples <- function(input) {
  emptyIndices <- seq_along(input$columns)
  for (rows in list(seq_len(min(input$reader$nrow, 100)), seq_len(input$reader$nrow))) {
    emptyIndices <- if (length(emptyIndices) > 0) {
      emptyIndices[countObservedValues(readRows(input, rows, emptyIndices)) == 0]
    }
  }
  if (length(emptyIndices) > 0) {
    warnWith(
      "unestimated",
      sprintf(
        "Excluding %s of `%s`: all values are missing.",
        formatNames(getSampleLabels(input$samples)[emptyIndices]),
        input$arg
      )
    )
  }
  as.integer(emptyIndices)
}

# Returns the betas at `cpgs`, or at all CpGs, as a block that may reference the caller's matrix.
loadBlock <- function(input, cpgs = NULL) {
  if (is.null(cpgs) && isZeroCopyInput(input) && is.null(input$cpgs$rows)) {
    return(newZeroCopyBlock(input))
  }
  cpgs <- cpgs %||% seq_len(input$cpgs$count)
  checkLimit(as.double(length(cpgs)) * input$samples$count, "values in one matrix")
  readCpgs(input, cpgs)
}

# Returns the values of `loadBlock()` as a matrix with dimnames.
readBetaMatrix <- function(input, cpgs = NULL, check = checkBlock) {
  block <- check(loadBlock(input, cpgs))
  values <- if (is.null(block$columns)) {
    block$values
  } else {
    extractBlockRows(block, seq_len(nrow(block$values)))
  }
  dimensionNames <- list(
    if (is.null(cpgs)) input$cpgs$names else input$cpgs$names[cpgs],
    input$samples$names
  )
  if (!identical(dimnames(values), dimensionNames)) {
    dimnames(values) <- dimensionNames
  }
  values
}
