# Distributes work over BiocParallel workers. Callers draw random numbers beforehand, so results do
# not depend on the backend.

getWorkerCount <- function(BPPARAM) {
  # Forcing the `BPPARAM` promise constructs the backend, which may advance the RNG state.
  seed <- globalenv()$.Random.seed
  if (is.null(BPPARAM)) {
    return(1L)
  }
  if (!is.null(seed)) {
    assign(".Random.seed", seed, globalenv())
  }
  if (!isS4(BPPARAM) || !methods::is(BPPARAM, "BiocParallelParam")) {
    stopInvalidArgument("BPPARAM", "NULL or a BiocParallel backend such as `SnowParam()`", BPPARAM)
  }
  max(1L, BiocParallel::bpnworkers(BPPARAM))
}

# Splits `items` into one contiguous partition per worker, and returns the list of
# `processPartition(partition, ...)` results.
mapParallel <- function(items, processPartition, BPPARAM, ...) {
  workerCount <- min(getWorkerCount(BPPARAM), length(items))
  if (workerCount <= 1) {
    return(list(processPartition(items, ...)))
  }
  partitions <- unname(split(items, ceiling(seq_along(items) * workerCount / length(items))))
  workerOptions <- list(
    methprism.threads = max(1L, getThreadCount() %/% workerCount),
    methprism.blockSize = getBlockSize()
  )
  results <- withr::with_preserve_seed(BiocParallel::bplapply(
    partitions,
    runOnWorker,
    processPartition,
    workerOptions,
    ...,
    BPPARAM = BPPARAM
  ))
  for (result in results) {
    lapply(result$conditions, rlang::cnd_signal)
  }
  lapply(results, `[[`, "value")
}

# BiocParallel drops warnings and replaces the class of errors, so methprism's conditions are
# returned as values and signalled again in the parent process.
runOnWorker <- function(partition, processPartition, workerOptions, ...) {
  withr::local_options(workerOptions)
  conditions <- list()
  recordCondition <- function(condition) {
    condition$trace <- NULL
    conditions <<- c(conditions, list(condition))
  }
  value <- tryCatch(
    withCallingHandlers(processPartition(partition, ...), methprism_warning = function(condition) {
      recordCondition(condition)
      invokeRestart("muffleWarning")
    }),
    methprism_error = recordCondition
  )
  list(value = value, conditions = conditions)
}
