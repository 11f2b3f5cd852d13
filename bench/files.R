# Benchmarks file parsing against `fread()`, and region-based libraries. Each time is the median of
# three runs, each in a new process. The files use 2 GB in the temporary directory.

source("bench/helpers.R")

means <- as.matrix(bundledLibrary("bloodEPIC"))

# If `isWarm` is TRUE, each process runs the code once before the timed run.
compareWithFread <- function(work, ours, theirs, required, setup = NULL, isWarm = FALSE) {
  measureRuns <- function(code) {
    apply(
      replicate(
        3,
        measureInFreshProcess(
          bquote({
            data.table::setDTthreads(2)
            .(setup)
            .(if (isWarm) code)
          }),
          code
        )
      ),
      1,
      median
    )
  }
  measurement <- measureRuns(ours)
  memory <- sprintf("%.0f MB", measurement[["peak"]] - measurement[["before"]])
  reportTiming(
    work,
    measurement[["time"]],
    "`fread`",
    measureRuns(theirs)[["time"]],
    required,
    Memory = memory
  )
}

runSection("tables", {
  for (digits in c(4, 15)) {
    ids <- sample(c(rownames(means), sprintf("cg9%07d", 1:484912)))
    betas <- matrix(runif(485512 * 100), 485512, dimnames = list(ids, paste0("sample", 1:100)))
    betas[rownames(means), ] <- simulateMixtures(means, 100)$betas
    paths <- paste0(tempfile(), c(".csv", ".csv.gz"))
    lapply(paths, data.table::fwrite, x = data.frame(ID_REF = ids, round(betas, digits)))
    formatLabel <- function(work) sprintf("%s, %s digits", work, digits)
    for (gzipped in 0:1) {
      path <- paths[1 + gzipped]
      compareWithFread(
        formatLabel(c("`deconvolve()`, CSV", "`deconvolve()`, gzipped CSV")[1 + gzipped]),
        bquote(deconvolve(.(path), "bloodEPIC")),
        bquote(data.table::fread(.(path))),
        c(10, 2)[1 + gzipped]
      )
    }
    ours <- bquote(readMethylation(.(paths[1])))
    theirs <- bquote(as.matrix(data.table::fread(.(paths[1])), rownames = 1))
    compareWithFread(
      formatLabel("`readMethylation()`, CSV, warm"),
      ours,
      theirs,
      1.5,
      isWarm = TRUE
    )
    unlink(paths)
  }
})

runSection("coverage", {
  count <- 28e6
  chr <- rep(paste0("chr", 1:20), each = count / 20)
  pos <- c(replicate(20, cumsum(2L + rgeom(count / 20, 0.01))))
  markers <- sample.int(count, nrow(means))
  positions <- data.frame(chr = chr[markers], pos = pos[markers], row.names = rownames(means))
  paths <- tempfile(rep("sample", 4), fileext = ".cov.gz")
  coverage <- 1L + rpois(count, 15)
  betas <- replace(rbeta(count, 0.6, 0.3), markers, simulateMixtures(means, 1)$betas)
  methylated <- rbinom(count, coverage, betas)
  table <- list(chr, pos, pos, 100 * methylated / coverage, methylated, coverage - methylated)
  data.table::fwrite(table, paths[1], sep = "\t", col.names = FALSE)
  file.copy(paths[1], paths[-1])
  saveRDS(positions, stored <- tempfile())
  compareWithFread(
    "`deconvolve()`, four gzipped coverage files",
    bquote(deconvolve(.(paths), "bloodEPIC", positions = positions)),
    bquote(
      for (path in .(paths)) {
        data.table::fread(path)
      }
    ),
    4,
    bquote(positions <- readRDS(.(stored)))
  )
  compareWithFread(
    "`readMethylation()`, one gzipped coverage file",
    bquote(readMethylation(.(paths[1]))),
    bquote(data.table::fread(.(paths[1]))),
    2
  )
  unlink(paths)
})

runSection("manifest", {
  requireRealData()
  path <- file.path(normalizePath(realDataDirectory), "arrays", "manifest_epicv2.csv.gz")
  compareWithFread(
    "EPICv2 manifest, gzipped CSV",
    bquote(methprism:::readManifest(.(path))),
    bquote(data.table::fread(.(path), skip = "IlmnID", fill = TRUE)),
    2
  )
})

runSection("regions", {
  requireRealData()
  buildContainer <- function(part) {
    SummarizedExperiment::SummarizedExperiment(
      list(M = part$methylated, Cov = part$coverage),
      colData = part$pheno
    )
  }
  data <- lapply(readRealData("sequenced_regions"), buildContainer)
  sorted <- data$purified[, !grepl("^[A-Z]+$", data$purified$CellType)]
  types <- sorted$CellType
  # A selector requires two donors per cell type, so all regions are used if a type has only one.
  selectLibrary <- function(cells) {
    if (min(table(cells$CellType)) > 1) selectOptimal(cells) else cellLibrary(cells)
  }
  makers <- list(`All regions` = cellLibrary, Selected = selectLibrary)
  for (maker in names(makers)) {
    libraries <- lapply(seq_along(types), function(j) suppressOutput(makers[[maker]](sorted[, -j])))
    for (method in c("adaptive", "qp")) {
      errors <- 100 *
        sapply(seq_along(types), function(j) {
          estimates <- unlist(suppressOutput(deconvolve(sorted[, j], libraries[[j]], method)))
          estimates - (names(estimates) == types[j])
        })
      computeRootMeanSquare <- function(x) sqrt(mean(x^2))
      printTableRow(
        Library = maker,
        Method = method,
        `Mean absolute error` = mean(abs(errors)),
        RMSE = computeRootMeanSquare(errors),
        `RMSE without the two CD8 samples` = computeRootMeanSquare(errors[, types != "cd8tcell"])
      )
    }
  }
  bloods <- data$bulk[, data$bulk$tissue == "WBC"]
  estimates <- deconvolve(bloods, suppressOutput(selectOptimal(sorted)))
  for (type in names(estimates)) {
    quantiles <- setNames(quantile(estimates[[type]], 0:2 / 2), c("Lowest", "Median", "Highest"))
    printTableRow(`Cell type` = type, formatPercent(quantiles, 1))
  }
})
