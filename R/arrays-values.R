# Executes a preprocessing plan, giving matrices of betas, signals or detection p-values.

# Returns the matrix of `values` for the probe indices `rows` and the array indices `columns`.
readArrayBlock <- function(columns, plan, rows, values = "betas") {
  set <- plan$set
  batches <- mapArrayBatches(set, columns, function(arrays, part, arrayCount) {
    partRows <- if (length(set$parts) == 1) rows else match(set$ids[rows], part$manifest$ids, 0L)
    request <- c(plan$request, list(values = values, rows = as.integer(partRows)))
    callCore(
      core_preprocess_arrays,
      arrays,
      request,
      label = "Reading arrays",
      stepCount = arrayCount
    )
  })
  errorMessages <- set$errorMessages[columns]
  isFailed <- logical(length(columns))
  for (batch in batches) {
    errorMessages[batch$indices] <- batch$errorMessages
    isFailed[batch$indices] <- batch$problems$failure
  }
  if (length(columns) == set$count && !any(isFailed)) {
    checkAnyArrayReadable(errorMessages)
  }
  warnArrayErrors(errorMessages, isRetained = isFailed & plan$request$keepFailed)
  if (length(batches) == 1 && length(batches[[1]]$indices) == length(columns)) {
    return(batches[[1]]$values)
  }
  fullMatrix <- matrix(NA_real_, length(rows), length(columns))
  for (batch in batches) {
    fullMatrix[, batch$indices] <- batch$values
  }
  fullMatrix
}

# Calls `readArrayBlock()` in parallel, and returns one matrix with dimnames.
readArrayMatrix <- function(plan, rows, BPPARAM = NULL, values = "betas", columns = NULL) {
  set <- plan$set
  columns <- columns %||% seq_len(set$count)
  checkLimit(as.double(length(rows)) * length(columns), "values in one matrix")
  blocks <- mapParallel(
    columns,
    readArrayBlock,
    if (!is.null(set$files)) BPPARAM,
    plan,
    rows,
    values
  )
  ids <- if (length(rows) == length(set$ids)) set$ids else set$ids[rows]
  setDimnames(
    if (length(blocks) == 1) blocks[[1]] else do.call(cbind, blocks),
    ids,
    set$samples[columns]
  )
}

newArraysReader <- function(plan) {
  set <- plan$set
  newReader(
    read = function(rows, columns) {
      list(values = readArrayBlock(columns, plan, rows), coverage = NULL)
    },
    size = c(length(set$ids), set$count),
    ids = set$ids,
    samples = set$samples,
    phenotypes = set$phenotypes,
    positions = makeLazy(
      if (length(set$parts) == 1) getProbeAnnotation(set$parts[[1]]$manifest)$positions
    ),
    onDisk = !is.null(set$files),
    readsFullColumns = TRUE
  )
}
