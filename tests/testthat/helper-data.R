# Returns a path in the directory of real data and peer results: METHPRISM_SHARED, or by default
# `shared` next to the checkout. Skips the test if the path does not exist.
getSharedPath <- function(...) {
  path <- file.path(Sys.getenv("METHPRISM_SHARED", test_path("..", "..", "..", "shared")), ...)
  skip_if_not(file.exists(path), paste("the shared data path", path, "does not exist"))
  path
}

readRealData <- function(name) readRDS(getSharedPath("data", paste0(name, ".rds")))
readPeerValues <- function(name) readRDS(getSharedPath("expected", paste0(name, ".rds")))

# Looks up `name` at run time, because most peer packages are not declared dependencies.
getPeerObject <- function(package, name) {
  skip_if_not(nzchar(system.file(package = package)), paste(package, "is not installed"))
  suppressMessages(get(name, asNamespace(package)))
}

simulatedData <- withr::with_seed(
  1,
  list(
    sorted = simulatePurified(3000, c("A", "B", "C", "D"), 5),
    blood = as.matrix(bundledLibrary("bloodEPIC")),
    mixed = simulateMixtures("bloodEPIC", 12),
    study = simulateStudy(600, 60)
  )
)
sorted <- simulatedData$sorted
blood <- simulatedData$blood
mixed <- simulatedData$mixed
study <- simulatedData$study

insertMissing <- function(values, fraction) {
  replace(values, sample.int(length(values), fraction * length(values)), NA)
}

suppressOutput <- function(code) {
  utils::capture.output(value <- suppressMessages(code))
  value
}

# Suppresses the warnings that are expected for a library of a few arbitrary CpGs.
deconvolveSmallLibrary <- function(...) {
  flagClasses <- c("methprism_warning_fewCpgs", "methprism_warning_missingType")
  suppressWarnings(deconvolve(...), classes = flagClasses)
}

# Returns the names of each dimension of a vector, matrix or data frame, with NULL if it has none.
getDimensionNames <- function(x) {
  if (is.data.frame(x)) {
    return(list(if (is.character(attr(x, "row.names"))) rownames(x), names(x)))
  }
  if (is.atomic(x)) {
    if (is.array(x)) dimnames(x) else list(names(x))
  }
}

# Expects a maximum absolute difference of at most `tolerance`. If `actual` and `expected` have
# equal dimensions, the names must be identical along each dimension that is named in both.
expectClose <- function(actual, expected, tolerance = 1e-8) {
  names <- list(getDimensionNames(actual), getDimensionNames(expected))
  areNamesComparable <- identical(dim(actual), dim(expected)) && all(lengths(names) > 0)
  isNamed <- if (areNamesComparable) lengths(names[[1]]) > 0 & lengths(names[[2]]) > 0 else FALSE
  actual <- as.vector(unlist(actual))
  expected <- as.vector(unlist(expected))
  errorMessage <- if (all(is.na(expected))) {
    "`expected` has no non-missing value."
  } else if (!identical(is.na(actual), is.na(expected))) {
    "`actual` and `expected` differ in length or in their missing values."
  } else if (any(isNamed) && !identical(unname(names[[1]][isNamed]), unname(names[[2]][isNamed]))) {
    "`actual` and `expected` have different names."
  } else if (!isTRUE(max(0, abs(actual - expected)[which(actual != expected)]) <= tolerance)) {
    sprintf(
      "`actual` and `expected` differ by %g, which exceeds `tolerance` (%g).",
      max(abs(actual - expected), na.rm = TRUE),
      tolerance
    )
  }
  expect(is.null(errorMessage), toString(errorMessage))
}

withThreads <- function(threads, code) withr::with_options(list(methprism.threads = threads), code)

# Returns the root mean square error in percentage points.
computeRmsePoints <- function(estimates, truth) {
  100 * attr(scoreProportions(estimates, truth), "rmse")
}

mergeCd8Subtypes <- function(estimates) {
  estimates$CD8T <- estimates$CD8nv + estimates$CD8mem
  estimates[!names(estimates) %in% c("CD8nv", "CD8mem")]
}

solveReferenceQp <- function(y, means, constraint = "sumAtMostOne", weights = rep(1, length(y))) {
  typeCount <- ncol(means)
  weightedMeans <- (sqrt(weights) * means)[!is.na(y), , drop = FALSE]
  sign <- c(sumAtMostOne = -1, sumToOne = 1, nonNegative = 0)[[constraint]]
  quadprog::solve.QP(
    crossprod(weightedMeans),
    crossprod(weightedMeans, (sqrt(weights) * y)[!is.na(y)]),
    cbind(sign, diag(typeCount)),
    c(if (sign == 0) -1 else sign, numeric(typeCount)),
    meq = as.integer(sign == 1)
  )$solution
}

newSummarizedExperiment <- function(assays, ...) {
  skip_if_not_installed("SummarizedExperiment")
  SummarizedExperiment::SummarizedExperiment(assays, ...)
}

writeTempHdf5Array <- function(values, chunkDimensions = c(100, 7)) {
  skip_if_not_installed("HDF5Array")
  HDF5Array::writeHDF5Array(
    values,
    tempfile(fileext = ".h5"),
    "beta",
    chunkdim = pmin(chunkDimensions, dim(values)),
    with.dimnames = TRUE
  )
}

# Runs `code` in an R subprocess with the current `.libPaths()`, and returns its output lines.
# `shellPrefix` is shell code that precedes the command, such as a `ulimit` call.
runInSubprocess <- function(code, shellPrefix = NULL) {
  script <- withr::local_tempfile(fileext = ".R")
  writeLines(c(sprintf(".libPaths(%s)", deparse1(.libPaths())), deparse(code)), script)
  withr::local_envvar(R_TESTS = "")
  command <- c(file.path(R.home("bin"), "Rscript"), "--vanilla", script)
  if (!is.null(shellPrefix)) {
    command <- c("sh", "-c", paste(c(shellPrefix, shQuote(command)), collapse = " "))
  }
  system2(command[1], shQuote(command[-1]), stdout = TRUE, stderr = TRUE, timeout = 600)
}
