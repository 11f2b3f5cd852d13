# Benchmarks the functions that have no peer package: run time against a limit, and its scaling.

source("bench/helpers.R")

runSection("limits", {
  sorted <- simulatePurified(50000, 60)
  timeSearch <- function(iterations) {
    measureSeconds(selectReset(sorted$betas, sorted$cellType, iterations = iterations))
  }
  reportTimeLimit(
    "One iteration of RESET, default size, 60 types",
    (timeSearch(3001) - timeSearch(1)) / 3000,
    75e-5
  )

  sorted <- simulatePurified(865859, replicates = 3)
  library <- selectGap(sorted$betas, sorted$cellType, 600)
  one <- simulateMixtures(sorted$methylomes, 1)$betas
  reportTimeLimit(
    "`deconvolve`, one sample of 865,859 CpGs",
    measureSeconds(deconvolve(one, library)),
    0.022 / 3
  )

  means <- as.matrix(bundledLibrary("bloodEPIC"))
  betas <- simulateMixtures(means, 1000)$betas
  reportTimeLimit("LAD, 600 x 1,000", measureSeconds(deconvolve(betas, means, "lad")), 0.4)
  page <- tempfile(fileext = ".html")
  reportTimeLimit(
    "`reportDeconvolution`, 1,000 samples",
    measureSeconds(reportDeconvolution(betas, "blood", page)),
    10
  )

  results <- data.frame(
    cpg = paste0("cg", 1:9e5),
    chr = paste0("chr", sample(22, 9e5, TRUE)),
    pos = sample(1e8, 9e5),
    pValue = runif(9e5)^1.1
  )
  results$fdr <- p.adjust(results$pValue, "BH")
  reportTimeLimit(
    "`plotManhattan`, 900,000 CpGs to a PNG",
    measureSeconds(withr::with_png(tempfile(), print(plotManhattan(results)), 1800, 700)),
    5
  )
})

runSection("growth", {
  reportGrowth <- function(work, sizes, measureTime) {
    times <- vapply(sizes, measureTime, 1)
    printTableRow(
      Work = work,
      Smaller = formatTime(times[1]),
      Larger = formatTime(times[2]),
      Growth = times[2] / times[1]
    )
  }
  methylomes <- simulatePurified(10000)$methylomes
  reportGrowth(
    "`factorize`, 10,000 CpGs, 2,000 and 20,000 samples",
    c(2000, 20000),
    function(samples) {
      betas <- simulateMixtures(methylomes, samples)$betas
      measureSeconds(factorize(betas, 6))
    }
  )
  reportGrowth("LAD, 100 samples, 6,000 and 60,000 CpGs", c(6000, 60000), function(cpgs) {
    means <- simulateMarkerMeans(cpgs, 6)
    betas <- simulateMixtures(means, 100)$betas
    measureSeconds(deconvolve(betas, means, "lad"))
  })
})
