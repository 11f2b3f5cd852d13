#' Check the quality of raw arrays
#'
#' Tells you which arrays did not work, and which may hold the wrong person's DNA. Run it before any
#' analysis, and look first at the columns `failed` and `problem`.
#'
#' An array has `failed` if any of these is true:
#'
#' * Its files cannot be read.
#' * More than a tenth of its probes, not counting those on X and Y, are no brighter than the
#'   background.
#' * Its control probes show that the bisulfite conversion did not work. That is the chemical step
#'   which makes methylated and unmethylated DNA differ in sequence.
#' * Its probes do not shine in the colours that they should.
#'
#' Other functions warn about a failed array and give it `NA`. The exception is
#' [estimateCellCounts()], which warns but still estimates the array if it can be read.
#'
#' Three more findings are reported as a `problem` without failing the array, because they need your
#' judgement:
#'
#' * The array is dim. By minfi's rule, that is when the mean of `medianMethylated` and
#'   `medianUnmethylated` is 10.5 or less.
#' * The sex predicted from the array is not the one in your sample sheet. This often means that
#'   samples were swapped.
#' * The files are named for one slide and position, but record inside that they are the scan of
#'   another. This too often means a swap.
#'
#' @inheritParams preprocessArrays
#' @return A data frame with a row for each array, and these columns:
#'   * `array`: the kind of array, such as `"450K"`, where that is known.
#'   * `failedProbes`: the fraction of probes that are not clearly brighter than the background,
#'     meaning that their detection p-value is above 0.01. On a good array it is about 0.01 or less.
#'   * `medianMethylated` and `medianUnmethylated`: the median raw signals, as base-2 logarithms.
#'     One unit less is half as bright.
#'   * `bisulfiteConversion`: Illumina's measure of conversion, which is the dimmest converted
#'     control divided by the brightest unconverted one. It should be well above 1. The 27K array
#'     lacks these controls.
#'   * `yLessX`: the median signal on the Y chromosome minus that on X, also as base-2 logarithms.
#'     It is far below 0 in a female.
#'   * `predictedSex`: `"F"` where `yLessX` is below -2, and otherwise `"M"`. This and `yLessX` need
#'     the probes' positions; see [readIdats()].
#'   * `sexMismatch`: `TRUE` if the predicted sex contradicts the sheet's column `sex` or `gender`.
#'     It is `NA` unless the sheet says F, M, female or male, since studies number the sexes in
#'     different ways.
#'   * `failed`: `TRUE` if the array should not be used.
#'   * `problem`: what is wrong, in words, or `NA` if nothing was found.
#' @examples
#' # Four simulated arrays, all of good quality.
#' study <- simulateIdats(simulateMixtures("blood12", samples = 4)$betas)
#' arrayQuality(study$folder, manifest = study$manifest)
#' @export
arrayQuality <- function(x, manifest = NULL, BPPARAM = NULL) {
  checkRequired(x)
  set <- openArrays(x, "x", manifest)
  metrics <- bindRows(mapParallel(
    seq_len(set$count),
    computeArrayMetrics,
    if (!is.null(set$files)) BPPARAM,
    set
  ))
  predictedSex <- c("M", "F")[metrics$female + 1]
  quality <- data.frame(
    array = metrics$array,
    failedProbes = metrics$undetected,
    medianMethylated = log2(metrics$methylated),
    medianUnmethylated = log2(metrics$unmethylated),
    bisulfiteConversion = metrics$conversion,
    yLessX = metrics$yLessX,
    predictedSex = predictedSex,
    sexMismatch = predictedSex != getReportedSex(set$phenotypes()),
    failed = !is.na(metrics$errorMessage),
    row.names = if (!is.null(set$samples)) make.unique(set$samples)
  )
  if (all(is.na(predictedSex)) && !all(quality$failed)) {
    informWith(
      "sex",
      "`predictedSex` is NA, because no annotation identifies the probes on chromosomes X and Y.",
      formatAnnotationHint(set$parts[[1]]$manifest)
    )
  }
  issues <- cbind(
    metrics$errorMessage,
    ifelse(
      quality$medianMethylated + quality$medianUnmethylated <= 21,
      "The median signal intensity is low.",
      NA
    ),
    ifelse(quality$sexMismatch, "The predicted sex differs from the sample sheet.", NA),
    describeSentrixMismatch(set$files$green, metrics$scannedAs)
  )
  quality$problem <- apply(issues, 1, function(messages) {
    if (all(is.na(messages))) NA_character_ else paste(messages[!is.na(messages)], collapse = " ")
  })
  quality
}

computeArrayMetrics <- function(columns, set) {
  batches <- mapArrayBatches(set, columns, function(arrays, part, arrayCount) {
    annotation <- getProbeAnnotation(part$manifest)
    annotation <- if (!is.null(annotation)) encodeProbeAnnotation(annotation, part$manifest)
    result <- callCore(
      core_assess_arrays,
      arrays,
      annotation,
      label = "Checking arrays",
      stepCount = arrayCount
    )
    c(result, array = part$manifest$array %||% NA_character_)
  })
  metricNames <- c("undetected", "methylated", "unmethylated", "conversion", "yLessX", "female")
  metrics <- lapply(rlang::set_names(metricNames), function(name) rep(NA_real_, length(columns)))
  metrics <- data.frame(
    metrics,
    scannedAs = "",
    array = NA_character_,
    errorMessage = set$errorMessages[columns]
  )
  for (batch in batches) {
    metrics[batch$indices, ] <- c(
      batch$values[c(metricNames, "scannedAs")],
      list(batch$array, batch$errorMessages)
    )
  }
  as.list(metrics)
}

# Returns a message for each path whose Sentrix ID and position differ from those recorded in the
# file (`scannedAs`), and NA for the others.
describeSentrixMismatch <- function(paths, scannedAs) {
  pattern <- "[0-9]{10,12}_R[0-9]{2}C[0-9]{2}"
  fileIds <- sub(sprintf(".*?(%s).*", pattern), "\\1", basename(paths %||% ""), perl = TRUE)
  isMismatch <- grepl(pattern, fileIds) & grepl(pattern, scannedAs) & fileIds != scannedAs
  ifelse(
    isMismatch,
    sprintf("The file names differ from the recorded slide and position, %s.", scannedAs),
    NA
  )
}

getReportedSex <- function(phenotypes) {
  labels <- findColumnByPattern(phenotypes, "^(sex|gender)$") %||% NA
  unname(c(f = "F", female = "F", m = "M", male = "M")[tolower(trimws(labels))])
}
