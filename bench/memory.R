# Measures peak memory, and run time relative to only reading the data. Each measurement uses a new
# process, whose peak memory Linux reports. The cohort file uses 7.8 GB in the temporary directory.

source("bench/helpers.R")

if (!file.exists("/proc/self/clear_refs")) {
  cat("Peak memory is measured on Linux only.\n")
  quit()
}

methylomes <- simulatePurified(485512, replicates = 1)$methylomes
pool <- simulateMixtures(methylomes, 50)$betas

# Returns `count` random mixtures of the noisy samples in `pool`, which is much faster than
# generating a billion noise values.
drawSamples <- function(count) pool %*% proportions(matrix(rgamma(50 * count, 0.05), 50), 2)

runSection("array", {
  path <- tempfile(fileext = ".rds")
  saveRDS(drawSamples(200), path, compress = FALSE)
  run <- measureInFreshProcess(bquote(betas <- readRDS(.(path))), quote(factorize(betas, 6)))
  printFigure("`factorize`, 485,512 x 200 in memory: seconds", run[["time"]])
  printFigure(
    "Its peak beyond input and result, as a share of the input",
    (run[["peak"]] - run[["before"]] - run[["result"]]) / (485512 * 200 * 8 / 2^20),
    "at most 0.25"
  )
  unlink(path)
})

runSection("hdf5", {
  path <- tempfile(fileext = ".h5")
  sink <- HDF5Array::HDF5RealizationSink(
    c(485512L, 2000L),
    filepath = path,
    name = "beta",
    level = 0
  )
  grid <- DelayedArray::colAutoGrid(sink, ncol = DelayedArray::chunkdim(sink)[2])
  for (i in seq_along(grid)) {
    DelayedArray::write_block(sink, grid[[i]], drawSamples(ncol(grid[[i]])))
  }
  reference <- methylomes[order(-apply(methylomes[1:485512 %% 40 == 0, ], 1, sd))[1:600] * 40, ]
  writeLines(rownames(methylomes), ids <- tempfile())
  buildSetup <- function(samples) {
    bquote({
      stored <- HDF5Array::HDF5Array(.(path), "beta")
      betas <- stored[, seq_len(.(samples))]
      rownames(betas) <- readLines(.(ids))
      reference <- .(reference)
      deconvolve(reference, reference)
    })
  }
  compareWithReading <- function(name, samples, work, reading) {
    ours <- measureInFreshProcess(buildSetup(samples), work)
    bare <- measureInFreshProcess(buildSetup(samples), reading)
    printTableRow(
      Work = sprintf("%s, 485,512 x %s", name, formatCount(samples)),
      Time = formatTime(ours[["time"]]),
      `Reading alone` = formatTime(bare[["time"]]),
      Ratio = ours[["time"]] / bare[["time"]],
      `Peak (MB)` = ours[["peak"]]
    )
  }
  buildReadingPasses <- function(count) {
    bquote(
      for (pass in seq_len(.(count))) {
        for (rows in split(1:485512, 0:485511 %/% DelayedArray::chunkdim(stored)[1])) {
          DelayedArray::extract_array(stored, list(rows, NULL))
        }
      }
    )
  }
  for (samples in c(200, 2000)) {
    compareWithReading(
      "`deconvolve`",
      samples,
      quote(deconvolve(betas, reference)),
      quote(as.matrix(betas[rownames(reference), ]))
    )
  }
  compareWithReading(
    "`factorize` (two passes)",
    2000,
    quote(factorize(betas, 6)),
    buildReadingPasses(2)
  )
  compareWithReading(
    "`ewas`",
    2000,
    quote(ewas(betas, ~x, data.frame(x = rnorm(2000)), matrix(runif(10000), 2000))),
    buildReadingPasses(1)
  )
  unlink(path)
})
