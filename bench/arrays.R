# Benchmarks raw array processing on copies of the full-size 450K array in METHPRISM_SHARED.
# Requires the 450K manifest and annotation packages, and 2.4 GB in the temporary directory.

source("bench/helpers.R")

shared <- file.path(Sys.getenv("METHPRISM_SHARED", "../shared"), "data")
packages <- paste0("IlluminaHumanMethylation450k", c("manifest", "anno.ilmn12.hg19"))
if (!dir.exists(shared) || !all(nzchar(lapply(packages, \(name) system.file(package = name))))) {
  cat("Raw arrays are not measured without the real data and", toString(packages), "\n")
  quit()
}

gzippedPaths <- list.files(file.path(shared, "arrays", "full"), full.names = TRUE)
uncompressedPaths <- vapply(
  gzippedPaths,
  \(path) R.utils::gunzip(path, tempfile(), remove = FALSE),
  ""
)

copyCohort <- function(files, count, extension = "idat", copyFiles = file.copy) {
  dir.create(directory <- tempfile())
  names <- sprintf("a%04d_%s.%s", rep(seq_len(count), each = 2), c("Grn", "Red"), extension)
  copyFiles(rep(files, count), file.path(directory, names))
  directory
}

computeMinfiBetas <- function(directory) {
  minfi::getBeta(minfi::preprocessNoob(minfi::read.metharray.exp(directory)))
}

# The environment variable MEPYLOME is a command that takes a directory, and prints mepylome's run
# time in seconds for noob betas, excluding manifest loading.
compareWithMepylome <- function(work, ours, directory, required) {
  command <- Sys.getenv("MEPYLOME")
  if (nzchar(command)) {
    theirs <- as.numeric(system(paste(command, shQuote(directory)), intern = TRUE))
    Map(reportTiming, work, ours, "mepylome", theirs, required)
  } else {
    Map(reportTiming, paste(work, "(mepylome not installed)"), ours)
  }
}

runSection("files", {
  work <- c("96 arrays to proportions", "96 arrays to all noob betas")
  timePipelines <- function(directory) {
    c(measureSeconds(deconvolve(directory, "blood")), measureSeconds(preprocessArrays(directory)))
  }
  directory <- copyCohort(uncompressedPaths, 96)
  ours <- timePipelines(directory)
  gzipped <- copyCohort(gzippedPaths, 96, "idat.gz")
  compareWithMepylome(work, ours, directory, c(12, 6))
  compareWithMepylome(paste0(work, ", gzipped"), timePipelines(gzipped), gzipped, 4)
  reportTiming(
    "96 arrays to all quantile betas",
    measureSeconds(preprocessArrays(directory, "quantile"))
  )
  reportTiming("96 arrays to their quality", measureSeconds(arrayQuality(directory)))
  if (isInstalled("minfi")) {
    suppressOutput(computeMinfiBetas(copyCohort(uncompressedPaths, 1)))
    Map(
      reportTiming,
      work,
      ours,
      "minfi",
      measureSeconds(computeMinfiBetas(directory)),
      c(200, 100)
    )
  }
})

runSection("fresh", {
  directory <- copyCohort(uncompressedPaths, 1)
  timeInFreshR <- function(code) {
    arguments <- c("-e", shQuote(deparse1(code, "\n")))
    runRscript <- function() system2(file.path(R.home("bin"), "Rscript"), arguments, FALSE, FALSE)
    stats::median(replicate(3, system.time(stopifnot(runRscript() == 0))[[3]]))
  }
  ours <- timeInFreshR(bquote(invisible(methprism::deconvolve(.(directory), "blood"))))
  theirs <- if (isInstalled("minfi")) {
    timeInFreshR(bquote(invisible(.(computeMinfiBetas)(.(directory)))))
  }
  reportTiming(
    "One array in a fresh R, manifest included",
    ours,
    "minfi",
    theirs,
    if (!is.null(theirs)) 8
  )
})

runSection("memory", {
  for (count in c(200, 2000)) {
    directory <- copyCohort(uncompressedPaths, count, copyFiles = file.link)
    run <- measureInFreshProcess(NULL, bquote(deconvolve(.(directory), "blood")))
    printFigure(paste(count, "arrays to proportions: peak MB"), run[["peak"]], "under 500")
  }
})

# Returns an `RGChannelSet` with the signals of `real`, `markers` mixed by `proportions`, added
# noise, and background signal at the Y probes of odd-numbered samples.
simulateVariedArrays <- function(real, markers, proportions) {
  annotation <- minfi::getAnnotation(real)
  onY <- minfi::getProbeInfo(real, "II")
  onY <- onY$AddressA[annotation[onY$Name, "chr"] == "chrY"]
  typeI <- minfi::getProbeInfo(real, "I")
  typeI <- typeI[annotation[typeI$Name, "chr"] == "chrY", ]
  isOnY <- rownames(real) %in% c(onY, typeI$AddressA, typeI$AddressB)
  betas <- markers %*% t(proportions)
  signals <- list(Green = 500 + 9000 * betas, Red = 500 + 9000 * (1 - betas))
  channels <- lapply(c(Green = "Green", Red = "Red"), function(colour) {
    values <- SummarizedExperiment::assay(real, colour)[, rep(1, nrow(proportions))]
    values[rownames(markers), ] <- signals[[colour]]
    values[isOnY, c(TRUE, FALSE)] <- 150
    values[] <- pmin(values * exp(stats::rnorm(length(values), 0, 0.05)), 65535)
    storage.mode(values) <- "integer"
    `colnames<-`(values, rownames(proportions))
  })
  minfi::RGChannelSet(channels$Green, channels$Red, annotation = minfi::annotation(real))
}

runSection("counts", {
  if (isInstalled("minfi")) {
    source("tests/testthat/helper-arrays.R", local = TRUE)
    suppressMessages(library("minfi", pos = length(search()) - 1))
    real <- suppressOutput(minfi::read.metharray.exp(copyCohort(uncompressedPaths, 1)))
    markers <- as.matrix(bundledLibrary("blood"))
    rownames(markers) <- sample(
      suppressOutput(minfi::getProbeInfo(real, "II"))$AddressA,
      nrow(markers)
    )
    types <- rep(1:6, each = 6)
    sorted <- suppressOutput(simulateVariedArrays(
      real,
      markers,
      `rownames<-`(diag(6)[types, ], paste0("s", 1:36))
    ))
    sorted$CellType <- colnames(markers)[types]
    sorted$Sex <- "unknown"
    samples <- simulateVariedArrays(
      real,
      markers,
      as.matrix(simulateMixtures("blood", 96)$proportions)
    )
    samples$age <- seq_len(96)
    (function() {
      differences <- NULL
      localPackages(list(FlowSorted.Blood.450k = list(FlowSorted.Blood.450k = sorted)))
      for (method in c("preprocessQuantile", "preprocessNoob")) {
        countCells <- function(estimate) suppressOutput(estimate(samples, processMethod = method))
        # Untimed warm-up run that loads methprism's manifest and annotation, because minfi has
        # already loaded its copies.
        counts <- countCells(methprism::estimateCellCounts)
        ours <- measureSeconds(countCells(methprism::estimateCellCounts))
        theirs <- system.time(expected <- countCells(minfi::estimateCellCounts))[[3]]
        reportTiming(paste0("`estimateCellCounts`, 96 arrays, ", method), ours, "minfi", theirs, 20)
        differences <- c(differences, max(abs(counts - expected)))
      }
      printFigure("Largest difference from minfi's counts", sprintf("%.0e", max(differences)))
    })()
  }
})
