# Iterates over an input in blocks, independently of the method. An in-memory matrix of betas is a
# single block, and is not copied.

getBlockSize <- function() {
  checkNumber(getOption("methprism.blockSize", 2e7), 1, arg = "options(methprism.blockSize)")
}

splitIntoChunks <- function(items, chunkSize) {
  lapply(seq.int(1, length(items), by = chunkSize), function(first) {
    items[seq.int(first, min(first + chunkSize - 1, length(items)))]
  })
}

# Returns at most `maxCount` evenly spaced indices in `1:count`.
getEvenlySpacedIndices <- function(count, maxCount) {
  as.integer(round(seq.int(1, count, length.out = min(count, maxCount))))
}

# Returns the number of rows or columns per block, given `otherExtent` in the other dimension. The
# result is at least 1, and is a multiple of `chunkExtent` unless a chunk exceeds twice the block
# size.
computeBlockExtent <- function(chunkExtent, otherExtent) {
  maxExtent <- max(1, getBlockSize() %/% otherExtent)
  if (chunkExtent > 2 * maxExtent) maxExtent else chunkExtent * max(1, maxExtent %/% chunkExtent)
}

# Calls `processBlock(block, ...)` on blocks of samples, each with all CpGs of `input`, and
# row-binds the results.
mapSamples <- function(input, processBlock, ..., BPPARAM = NULL) {
  workerCount <- getWorkerCount(BPPARAM)
  if (isZeroCopyInput(input) && is.null(input$cpgs$extra)) {
    return(processBlock(newZeroCopyBlock(input, input$cpgs$rows), ...))
  }
  chunkColumns <- input$reader$chunk[2]
  samplesPerWorker <- chunkColumns * ceiling(input$samples$count / (chunkColumns * workerCount))
  # Few rows are read per column, so small blocks add no overhead and bound the memory use.
  samplesPerBlock <- min(computeBlockExtent(chunkColumns, 50 * input$cpgs$count), samplesPerWorker)
  blocks <- splitIntoChunks(seq_along(input$columns), samplesPerBlock)
  bindRows(mapParallel(
    blocks,
    mapSampleBlocks,
    if (input$reader$onDisk) BPPARAM,
    input,
    processBlock,
    ...
  ))
}

mapSampleBlocks <- function(blocks, input, processBlock, ...) {
  bindRows(lapply(blocks, function(samples) processBlock(readCpgs(input, samples = samples), ...)))
}

# Folds `updateState(state, block, cpgs, ...)` over blocks of CpGs, with NULL as the initial state.
# `cpgs` is the CpG index of each block row, or NA for a row to ignore. Returns a list of final
# states.
foldCpgs <- function(input, updateState, ..., BPPARAM = NULL) {
  getWorkerCount(BPPARAM)
  cpgOfRow <- seq_len(input$reader$nrow)
  replicatedCpgs <- unique(input$cpgs$extra$cpg)
  if (!is.null(input$cpgs$rows)) {
    cpgOfRow <- match(cpgOfRow, replace(input$cpgs$rows, replicatedCpgs, NA))
  }
  states <- if (isZeroCopyInput(input)) {
    list(updateState(NULL, newZeroCopyBlock(input), cpgOfRow, ...))
  } else {
    rowBlocks <- splitIntoChunks(
      seq_len(input$reader$nrow),
      computeBlockExtent(input$reader$chunk[1], input$samples$count)
    )
    mapParallel(
      rowBlocks,
      foldRowBlocks,
      if (input$reader$onDisk) BPPARAM,
      input,
      updateState,
      cpgOfRow,
      ...
    )
  }
  # Replicate probes may be in different blocks, so they are read again in one block.
  if (length(replicatedCpgs) > 0) {
    replicatedCpgs <- sort(replicatedCpgs)
    states <- c(
      states,
      list(updateState(NULL, readCpgs(input, replicatedCpgs), replicatedCpgs, ...))
    )
  }
  states
}

foldRowBlocks <- function(rowBlocks, input, updateState, cpgOfRow, ...) {
  readBlock <- function(blockIndex) readRows(input, rowBlocks[[blockIndex]])
  if (length(rowBlocks) > 2 && input$reader$chunk[1] > 2 * length(rowBlocks[[1]])) {
    spillDirectory <- tempfile("methprism")
    on.exit(unlink(spillDirectory, recursive = TRUE))
    readBlock <- spillRowBlocks(rowBlocks, input, spillDirectory)
  }
  state <- NULL
  for (blockIndex in seq_along(rowBlocks)) {
    state <- updateState(state, readBlock(blockIndex), cpgOfRow[rowBlocks[[blockIndex]]], ...)
    # Without explicit garbage collection, several unreferenced blocks accumulate in memory.
    if (length(rowBlocks[[blockIndex]]) * input$samples$count > 5e6) {
      gc(full = FALSE)
    }
  }
  state
}

# If a chunk has many more rows than a block, reading each block would decompress the entire file.
# Reads the file once by columns into one temporary file per block in `spillDirectory`, and returns
# a function that reads a block by index.
spillRowBlocks <- function(rowBlocks, input, spillDirectory) {
  dir.create(spillDirectory)
  fields <- c("values", if (input$reader$hasReads) "coverage")
  getSpillPath <- function(field, blockIndex) file.path(spillDirectory, paste0(field, blockIndex))
  rows <- seq.int(rowBlocks[[1]][1], max(rowBlocks[[length(rowBlocks)]]))
  for (samples in splitIntoChunks(
    seq_along(input$columns),
    computeBlockExtent(input$reader$chunk[2], length(rows))
  )) {
    block <- readRows(input, rows, samples)
    for (field in fields) {
      for (blockIndex in seq_along(rowBlocks)) {
        connection <- file(getSpillPath(field, blockIndex), "ab")
        writeBin(as.double(block[[field]][rowBlocks[[blockIndex]] - rows[1] + 1, ]), connection)
        close(connection)
      }
    }
  }
  function(blockIndex) {
    dimensions <- c(length(rowBlocks[[blockIndex]]), input$samples$count)
    block <- lapply(rlang::set_names(fields), function(field) {
      values <- readBin(getSpillPath(field, blockIndex), "double", prod(dimensions))
      if (length(values) < prod(dimensions)) {
        stopWith("file", sprintf("The temporary directory \"%s\" is full.", tempdir()))
      }
      dim(values) <- dimensions
      values
    })
    origin <- getInputOrigin(input, rowBlocks[[blockIndex]])
    newBlock(block$values, input$limits, origin, coverage = block$coverage)
  }
}

# Calls `processBlock(block, ...)`, which returns results per block row, and returns the results in
# the order of the CpGs of `input`.
mapCpgs <- function(input, processBlock, ..., BPPARAM = NULL) {
  combined <- bindRows(do.call(
    c,
    foldCpgs(input, appendBlockResult, processBlock, ..., BPPARAM = BPPARAM)
  ))
  if (is.null(input$cpgs$rows)) {
    return(combined$results)
  }
  subsetResultRows(combined$results, match(seq_len(input$cpgs$count), combined$cpgs))
}

appendBlockResult <- function(blockResults, block, cpgs, processBlock, ...) {
  c(blockResults, list(list(cpgs = cpgs, results = processBlock(block, ...))))
}

# Concatenates `results` of the same structure: vectors by element, matrices by row, and lists
# recursively.
bindRows <- function(results) {
  first <- results[[1]]
  if (length(results) == 1 || is.null(first)) {
    return(first)
  }
  if (is.list(first)) {
    indices <- stats::setNames(seq_along(first), names(first))
    return(lapply(indices, function(index) bindRows(lapply(results, `[[`, index))))
  }
  if (is.matrix(first)) do.call(rbind, results) else unlist(results, use.names = FALSE)
}

subsetResultRows <- function(result, rows) {
  if (is.list(result)) {
    return(lapply(result, subsetResultRows, rows))
  }
  if (is.matrix(result)) result[rows, , drop = FALSE] else result[rows]
}
