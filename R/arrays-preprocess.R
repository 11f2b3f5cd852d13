#' Turn raw arrays into beta values
#'
#' Corrects the raw signals of Illumina's arrays, and turns them into beta values: the fraction of
#' the DNA that is methylated at each CpG. You do not need this step to estimate cell proportions,
#' because every function takes raw arrays and preprocesses them with the defaults shown here. Call
#' it to choose another method, or to keep the beta values for several analyses.
#'
#' @section Methods:
#' * `"noob"`, the default, subtracts each array's background fluorescence and balances its two dyes
#'   (Triche et al. 2013; Fortin et al. 2017). It treats each array alone, so a sample's beta values
#'   never depend on the other samples.
#' * `"quantile"` gives all arrays the same distribution of signals (Touleimat and Tost 2012). It
#'   does so separately for each of Illumina's two probe designs, and for CpG islands, their shores
#'   and the rest of the genome. It suits samples of one tissue, but not tumours, whose
#'   distributions really do differ. It keeps only the probes that lie on a chromosome and are on
#'   every array, and sorts them by position.
#' * `"raw"` corrects nothing.
#'
#' The beta values are the same as those of minfi's `preprocessNoob()`, `preprocessQuantile()` and
#' `preprocessRaw()`, and as there, genotyping probes are left out. One exception is possible: on
#' the first EPIC array, minfi's noob is reported to mistake the design of some probes, so its
#' results may differ.
#'
#' @section Undetected probes and failed arrays:
#' A probe is *detected* if it is clearly brighter than the array's negative controls, which measure
#' only background. Its *detection p-value* is the chance that background alone would be as bright,
#' so a small value is good. `detectionPValues()` gives these p-values, which are the same as those
#' of minfi's `detectionP()`.
#'
#' The beta value of an undetected probe is only noise, so it is set to `NA`. If a whole array has
#' failed, as [arrayQuality()] judges it, all its beta values are `NA`, and a warning names it.
#'
#' @param x The raw arrays: the path of a directory of IDAT files, a result of [readIdats()], or
#'   minfi's `RGChannelSet`.
#' @param method How to correct the signals: `"noob"`, `"quantile"` or `"raw"`.
#' @param cpgs The IDs of the CpGs to keep. By default, all are kept.
#' @param detection A value becomes `NA` if its detection p-value is above this. Set it to 1 to keep
#'   every value, even those of a failed array.
#' @param manifest The table that says which spots of the array measure which CpGs; see
#'   [readIdats()]. By default, it comes from the installed package for your array.
#' @param file For a study too large for memory, the path of a new HDF5 file. The beta values are
#'   then written there, a few arrays at a time. To open the file again later, use
#'   `HDF5Array::HDF5Array(file, "Beta")`. By default, the values are held in memory.
#' @inheritParams cellLibrary
#' @return `preprocessArrays()` gives a [Methylation] object, which holds the beta values and has
#'   the sample sheet as its phenotypes. `detectionPValues()` gives a matrix with a row for each
#'   probe and a column for each sample.
#' @references
#' Triche TJ et al. (2013). *Nucleic Acids Research* 41, e90.
#'
#' Fortin JP et al. (2017). *Bioinformatics* 33, 558.
#'
#' Touleimat N and Tost J (2012). *Epigenomics* 4, 325.
#' @examples
#' # Four simulated arrays.
#' study <- simulateIdats(simulateMixtures("blood12", samples = 4)$betas)
#' arrays <- readIdats(study$folder, manifest = study$manifest)
#' head(preprocessArrays(arrays))
#'
#' # The fraction of each array's probes that are not detected. In women, it includes those on Y.
#' colMeans(detectionPValues(arrays) > 0.01)
#' @export
preprocessArrays <- function(
  x,
  method = "noob",
  cpgs = NULL,
  detection = 0.01,
  manifest = NULL,
  file = NULL,
  BPPARAM = NULL
) {
  checkRequired(x)
  checkChoice(method, names(preprocessingMethods))
  detection <- checkNumber(detection, 0, 1)
  checkHdf5OutputPath(file)
  plan <- planPreprocessing(list(openArrays(x, "x", manifest)), method, detection)[[1]]
  rows <- findRequestedProbes(plan$set, cpgs)
  betas <- if (is.null(file)) {
    readArrayMatrix(plan, rows, BPPARAM)
  } else {
    writeHdf5Betas(plan, rows, file, BPPARAM)
  }
  newMethylation(betas, phenotypes = plan$set$phenotypes())
}

#' @rdname preprocessArrays
#' @export
detectionPValues <- function(x, cpgs = NULL, manifest = NULL, BPPARAM = NULL) {
  checkRequired(x)
  plan <- planPreprocessing(list(openArrays(x, "x", manifest)), "raw", detection = 1)[[1]]
  readArrayMatrix(plan, findRequestedProbes(plan$set, cpgs), BPPARAM, "pValues")
}

findRequestedProbes <- function(set, cpgs) {
  if (is.null(cpgs)) seq_along(set$ids) else which(flagRequestedCpgs(set$ids, cpgs, "x"))
}

# Each method returns the array `sets` to process and the `settings` to pass to the core.
preprocessingMethods <- list(
  noob = function(sets, keepFailed, offset = 15, dyeCorr = TRUE) {
    list(
      sets = sets,
      settings = list(offset = checkNumber(offset), correctDye = checkFlag(dyeCorr))
    )
  },
  quantile = function(sets, keepFailed) {
    sets <- subsetToCommonProbes(sets)
    manifest <- rev(listArrayManifests(sets))[[1]]
    annotation <- getProbeAnnotation(manifest)
    if (is.null(annotation) || (is.null(annotation$region) && any(manifest$b == 0))) {
      stopWith(
        "package",
        "Quantile normalisation requires the probes' genomic positions and CpG island relations.",
        formatAnnotationHint(manifest)
      )
    }
    mappedRows <- orderMappedProbes(annotation$positions)
    sets <- lapply(sets, subsetArraySet, manifest$ids[mappedRows])
    annotation <- lapply(encodeProbeAnnotation(annotation, manifest), `[`, mappedRows)
    arrays <- lapply(do.call(c, lapply(sets, `[[`, "parts")), encodeArrayPart)
    targets <- callCore(
      core_compute_quantile_targets,
      unname(arrays),
      computePooledIndices(sets),
      annotation,
      keepFailed,
      label = "Comparing arrays",
      stepCount = sum(vapply(sets, `[[`, 1, "count"))
    )
    list(sets = sets, settings = list(annotation = annotation, targets = targets))
  },
  raw = function(sets, keepFailed) list(sets = sets, settings = list())
)

# Returns each array's index in the concatenation of `sets`, in the order of their `parts`.
computePooledIndices <- function(sets) {
  offsets <- cumsum(c(0L, vapply(sets, `[[`, 1L, "count")))
  unlist(lapply(seq_along(sets), function(i) {
    offsets[i] + unlist(lapply(sets[[i]]$parts, `[[`, "columns"))
  }))
}

# Returns one plan per element of `sets`, which are normalised together. A plan holds the `set` and
# the `request` to pass to the core.
planPreprocessing <- function(sets, method = "noob", detection = 0.01, ...) {
  prepared <- preprocessingMethods[[method]](sets, keepFailed = detection == 1, ...)
  request <- list(
    method = c(list(name = method), prepared$settings),
    minZ = stats::qnorm(detection, lower.tail = FALSE),
    keepFailed = detection == 1,
    missing = NA_real_
  )
  lapply(prepared$sets, function(set) list(set = set, request = request))
}
