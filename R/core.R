# The interface to the Rust core. Its routines take lists with exactly the keys that they declare,
# and return named lists.

# Caches values that are expensive to compute and constant within an R session.
sessionCache <- new.env()

# Returns the value cached under `key`. Evaluates the promise `value` only on a cache miss or if
# `version`, such as a file's modification time, has changed.
getCached <- function(key, version, value) {
  if (!identical(sessionCache[[key]]$version, list(version))) {
    sessionCache[[key]] <- list(version = list(version), value = value)
  }
  sessionCache[[key]]$value
}

getThreadCount <- function() {
  threads <- getOption("methprism.threads")
  if (!is.null(threads)) {
    return(min(checkCount(threads, arg = "options(methprism.threads)"), 1024L))
  }
  sessionCache$coreCount <- sessionCache$coreCount %||% core_count_available_threads()
  # R CMD check allows two cores.
  maxCount <- if (nzchar(Sys.getenv("_R_CHECK_LIMIT_CORES_"))) 2L
  min(sessionCache$coreCount, maxCount)
}

# Runs `routine` on the worker threads. If `label` is given, a long interactive run shows a progress
# bar with a total of `stepCount`.
callCore <- function(routine, ..., label = NULL, stepCount = NA) {
  reportProgress <- NULL
  if (!is.null(label) && rlang::is_interactive()) {
    bar <- cli::cli_progress_bar(label, total = stepCount, auto_terminate = FALSE)
    reportProgress <- function(completedCount) {
      cli::cli_progress_update(set = completedCount, id = bar)
    }
  }
  unwrapCoreResult(
    routine(..., list(threads = getThreadCount(), progress = reportProgress)),
    block = ..1
  )
}

# Returns `result`, or throws a classed error if it is an error value from the core. A range error
# holds indices into `block`.
unwrapCoreResult <- function(result, block = NULL) {
  if (!inherits(result, "extendr_error")) {
    return(result)
  }
  error <- result$value
  if (error$kind == "interrupt" || inherits(error$condition, "interrupt")) {
    rlang::interrupt()
  }
  switch(
    error$kind,
    range = stopOutOfRange(block, error),
    parse = stopParseError(error),
    memory = stopWith(
      "memory",
      sprintf("Out of memory: cannot allocate a further %.3g GB.", error$bytes / 1e9),
      i = "Use fewer samples or CpGs, or a machine with more memory."
    ),
    condition = stopWith(
      "stopped",
      paste("R aborted the computation:", conditionMessage(error$condition))
    ),
    stopWith("core", sprintf("The computation failed: %s.", error$message %||% "interrupted"))
  )
}

drawSeed <- function() {
  sum(sample.int(2^26, 2, replace = TRUE) * c(1, 2^26))
}
