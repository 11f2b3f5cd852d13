# Helpers for the benchmark scripts, which run from the project root. Command-line arguments select
# the sections to run; the default is all sections.

suppressPackageStartupMessages(library(methprism))
options(width = 160)

printed <- new.env()

runSection <- function(name, code) {
  requestedSections <- commandArgs(trailingOnly = TRUE)
  if (length(requestedSections) == 0 || name %in% requestedSections) {
    cat("\n## ", name, "\n\n", sep = "")
    printed$columnNames <- NULL
    set.seed(1)
    eval(substitute(code), new.env(parent = parent.frame()))
  }
  invisible()
}

# Also loads the namespace of `package`, so that timings exclude loading.
isInstalled <- function(package) {
  suppressMessages(requireNamespace(package, quietly = TRUE))
}

# Looks up `name` in the namespace of `package` at run time, because peer packages are not
# dependencies. Returns NULL if `package` is not installed.
getPeerFunction <- function(package, name) {
  if (isInstalled(package)) {
    suppressMessages(get(name, asNamespace(package)))
  }
}

suppressOutput <- function(code) {
  utils::capture.output(value <- suppressMessages(suppressWarnings(code)))
  value
}

# Returns the median wall time of `code` in seconds, over about one second of repeated runs after a
# warm-up. If the first run exceeds 3 seconds, returns its time instead.
measureSeconds <- function(code) {
  run <- rlang::as_function(rlang::enquo(code))
  sink(nullfile())
  on.exit(sink())
  timeRuns <- function(times = 1) {
    started <- Sys.time()
    suppressMessages(suppressWarnings(
      for (i in seq_len(times)) {
        run()
      }
    ))
    as.numeric(Sys.time() - started, units = "secs") / times
  }
  gc()
  first <- timeRuns()
  if (first > 3) {
    return(first)
  }
  second <- timeRuns()
  batch <- max(1, floor(0.005 / second))
  stats::median(replicate(min(15, max(2, floor(1 / (second * batch)))), timeRuns(batch)))
}

formatTime <- function(time) {
  if (time >= 1) sprintf("%.3g s", time) else sprintf("%.3g ms", 1000 * time)
}

formatCount <- function(count) {
  format(count, big.mark = ",", scientific = FALSE, trim = TRUE)
}

formatPercent <- function(fractions, digits = 0) {
  replace(fractions, TRUE, sprintf("%.*f", digits, 100 * fractions))
}

# Prints one Markdown table row from the named values or vectors in `...`. Prints a new header if
# the column names differ from those of the previous row.
printTableRow <- function(...) {
  cells <- unlist(lapply(list(...), function(values) {
    if (is.numeric(values)) vapply(signif(values, 3), formatCount, "") else values
  }))
  printLine <- function(cells) cat("|", paste(cells, collapse = " | "), "|\n")
  if (!identical(names(cells), printed$columnNames)) {
    printed$columnNames <- names(cells)
    cat("\n")
    printLine(names(cells))
    cat("|", strrep("---|", length(cells)), "\n", sep = "")
  }
  printLine(cells)
}

printFigure <- function(what, value, target = "") {
  printTableRow(What = what, Measured = unname(value), Target = target)
}

# `required` is the minimum ratio of `theirs` to `ours`. `...` adds columns after `work`.
reportTiming <- function(work, ours, peerName = NULL, theirs = NULL, required = NULL, ...) {
  formatRatio <- function(ratio) paste0(formatCount(signif(ratio, 3)), "×")
  compared <- !is.null(theirs)
  printTableRow(
    Work = work,
    ...,
    methprism = formatTime(ours),
    Peer = if (compared) peerName else "",
    `Peer's time` = if (compared) formatTime(theirs) else "",
    Ratio = if (compared) formatRatio(theirs / ours) else "",
    Target = if (compared && !is.null(required)) {
      paste0(formatRatio(required), if (theirs / ours < required) ", missed")
    } else {
      ""
    }
  )
}

# Reports the time `ours` against the limit `maxSeconds`, for a benchmark with no peer package.
reportTimeLimit <- function(work, ours, maxSeconds) {
  printTableRow(
    Work = work,
    Time = formatTime(ours),
    `At most` = paste0(formatTime(maxSeconds), if (ours > maxSeconds) ", missed")
  )
}

# Compares the time `ours` with that of `theirs` or, if `package` is not installed, of the R
# `baseline`. `scale` extrapolates their time from a subset of the workload.
compareWithPeer <- function(
  work,
  ours,
  package,
  theirs,
  required = NULL,
  baseline = NULL,
  scale = 1
) {
  baseline <- rlang::enquo(baseline)
  note <- if (scale != 1) " (extrapolated)" else ""
  if (isInstalled(package)) {
    reportTiming(
      work,
      ours,
      paste0(package, note),
      scale * measureSeconds(!!rlang::enquo(theirs)),
      required
    )
  } else if (!rlang::quo_is_null(baseline)) {
    reportTiming(
      work,
      ours,
      paste0(package, " not installed; plain R", note),
      scale * measureSeconds(!!baseline)
    )
  } else {
    reportTiming(paste0(work, " (", package, " not installed)"), ours)
  }
}

insertMissing <- function(values, fraction) {
  replace(values, sample.int(length(values), fraction * length(values)), NA)
}

# Returns a simulated matrix of means for `cpgs` marker CpGs and `types` cell types.
simulateMarkerMeans <- function(cpgs, types) {
  sorted <- simulatePurified(10 * cpgs, types, 3)
  as.matrix(selectGap(sorted$betas, sorted$cellType, cpgs))
}

# Returns a `GenomicRatioSet` if minfi is installed, and otherwise an object of its parent class.
buildRatioSet <- function(betas, phenotypes) {
  ranges <- GenomicRanges::GRanges(paste0("chr1:", seq_len(nrow(betas))))
  names(ranges) <- rownames(betas)
  phenotypes <- S4Vectors::DataFrame(phenotypes, row.names = colnames(betas))
  if (isInstalled("minfi")) {
    return(getPeerFunction("minfi", "GenomicRatioSet")(ranges, Beta = betas, colData = phenotypes))
  }
  SummarizedExperiment::SummarizedExperiment(
    list(Beta = betas),
    rowRanges = ranges,
    colData = phenotypes
  )
}

# Runs `setup` and then `work` in a new R process. Returns the `time` of `work` in seconds and, in
# megabytes, the resident memory `before` it, the `peak` memory and the `result` size.
measureInFreshProcess <- function(setup, work) {
  script <- tempfile(fileext = ".R")
  writeLines(
    deparse(bquote({
      suppressPackageStartupMessages(library(methprism))
      readProcessMemoryMb <- function(key) {
        as.numeric(gsub("\\D", "", grep(key, readLines("/proc/self/status"), value = TRUE))) / 1024
      }
      suppressMessages(.(setup))
      invisible(gc())
      writeLines("5", "/proc/self/clear_refs")
      before <- readProcessMemoryMb("VmRSS")
      time <- system.time(result <- suppressMessages(.(work)))[[3]]
      cat(time, before, readProcessMemoryMb("VmHWM"), utils::object.size(result) / 2^20, "\n")
    })),
    script
  )
  output <- system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE)
  stats::setNames(
    scan(text = output[length(output)], quiet = TRUE),
    c("time", "before", "peak", "result")
  )
}

realDataDirectory <- file.path(Sys.getenv("METHPRISM_SHARED", "../shared"), "data")

readRealData <- function(name) {
  readRDS(file.path(realDataDirectory, paste0(name, ".rds")))
}

# Exits the script if `realDataDirectory` does not exist.
requireRealData <- function() {
  if (!dir.exists(realDataDirectory)) {
    cat("The real data are not in", realDataDirectory, "so the rest is not measured.\n")
    quit()
  }
}

# Simulates `samples` mixtures of one random sample from each element of `donors`, with noise of SD
# 0.015. The default `weights` give uniform Dirichlet proportions.
mixDonors <- function(betas, donors, samples, weights = rexp(samples * length(donors))) {
  truth <- proportions(matrix(weights, samples, dimnames = list(NULL, names(donors))), 1)
  mixed <- apply(truth, 1, function(w) {
    betas[, vapply(donors, function(indices) indices[sample.int(length(indices), 1)], 1L)] %*% w
  })
  list(
    betas = `rownames<-`(pmin(pmax(mixed + rnorm(length(mixed), 0, 0.015), 0), 1), rownames(betas)),
    truth = truth
  )
}
