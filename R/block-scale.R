# Detects values that are not on the beta scale, and reports the likely scale.

# Returns `block`, or raises an error if it contains beta - 0.5, which is within `betaLimits` and so
# passes the range check. At most 200 rows of 1,000 samples are inspected.
#
# Values are offset if all are within 0.55 of 0, and the n negative values have a mean below -(0.1 +
# 0.5 / n), which neither noise at unmethylated CpGs nor a single outlier reaches. Betas are tested
# both pooled and by sample. Regression coefficients, which have wider limits, are tested only
# pooled, since one of their columns may be a difference of betas.
checkBetaOffset <- function(block) {
  if (block$limits[2] >= finiteLimits[2]) {
    return(block)
  }
  rows <- getEvenlySpacedIndices(nrow(block$values), 200)
  samples <- getEvenlySpacedIndices(countBlockColumns(block), 1000)
  values <- block$values[rows, getBlockColumns(block)[samples], drop = FALSE]
  if (min(values, 0, na.rm = TRUE) > -0.1) {
    return(block)
  }
  isCentered <- colSums(abs(values) > 0.55, na.rm = TRUE) == 0
  excess <- colSums((-values - 0.1) * (values < 0), na.rm = TRUE)
  isPooledOffset <- all(isCentered) && sum(excess) > 0.5
  offsetSamples <- if (identical(block$limits, betaLimits)) samples[isCentered & excess > 0.5]
  if (!isPooledOffset && length(offsetSamples) == 0) {
    return(block)
  }
  origin <- attr(block, "origin")
  subject <- sprintf("`%s`", origin$arg)
  if (!isPooledOffset) {
    label <- formatOriginLabel(origin$samples, origin$columns, offsetSamples[1], "column")
    subject <- sprintf("%s in %s", label, subject)
  }
  stopBetaOffset(subject)
}

# Returns `input` after `checkBetaOffset()` on rows that no library selected: at markers that are
# methylated in all types but one, beta - 0.5 is rarely negative. On-disk data need an extra read
# only with a `rowFilter`. That read uses the first rows and samples, which span few chunks.
checkInputOffset <- function(input, rowFilter) {
  reader <- input$reader
  if (isZeroCopyInput(input)) {
    checkBetaOffset(newZeroCopyBlock(input))
  } else if (reader$onDisk && !reader$readsFullColumns && !reader$hasReads && !is.null(rowFilter)) {
    readRows(input, seq_len(min(reader$nrow, 200)), seq_len(min(reader$ncol, 3)))
  }
  input
}

# If nearly all CpGs of a library are methylated, beta - 0.5 is positive at those CpGs, and is
# detectable only as a shift of 0.5 below the library's `means`.
checkOffsetFromLibrary <- function(block, means) {
  if (block$limits[2] >= finiteLimits[2] || mean(means) < 0.65) {
    return(block)
  }
  samples <- getBlockColumns(block)[getEvenlySpacedIndices(countBlockColumns(block), 20)]
  values <- block$values[block$rows %||% TRUE, samples]
  shift <- mean(means) - mean(values, na.rm = TRUE)
  if (isTRUE(abs(shift - 0.5) < 0.1 && max(values, na.rm = TRUE) <= 0.55)) {
    stopBetaOffset(sprintf("`%s`", attr(block, "origin")$arg))
  }
  block
}

stopBetaOffset <- function(subject) {
  stopWith(
    "scale",
    sprintf("The values of %s appear to be beta - 0.5, the scale that UCSC Xena uses.", subject),
    x = "The values range from about -0.5 to 0.5. Beta values must be between 0 and 1.",
    i = "Convert them with `x + 0.5`."
  )
}

stopOutOfRange <- function(block, failure) {
  origin <- attr(block, "origin")
  summary <- sprintf(
    "`%s` contains %s at %s in %s.",
    origin$arg,
    format(failure$value, digits = 4),
    formatOriginLabel(origin$ids, origin$rows, failure$row, "row"),
    formatOriginLabel(origin$samples, origin$columns, failure$column, "column")
  )
  if (abs(failure$value) > finiteLimits[2]) {
    stopWith("scale", summary, i = "Values must be finite; use NA for missing values.")
  }
  sampleValues <- block$values[, getBlockColumns(block)[failure$column]]
  stopWith(
    "scale",
    paste(summary, "Beta values must be between 0 and 1."),
    i = formatScaleHint(sampleValues[is.finite(sampleValues)])
  )
}

# Returns the label of row or column `index` of a block, given the `names` and `indices` of its
# origin.
formatOriginLabel <- function(names, indices, index, noun) {
  index <- if (is.null(indices)) index else indices[index]
  if (is.null(names)) paste(noun, index) else formatNames(names[index])
}

formatScaleHint <- function(values) {
  if (mean(values < betaLimits[1] | values > betaLimits[2]) < 0.05) {
    "Most values are valid betas. If this value is a missing-value code, replace it with NA."
  } else if (min(values) < betaLimits[1] && max(abs(values)) < 50) {
    "The values appear to be M-values. Convert them with `2^x / (2^x + 1)`."
  } else if (max(values) <= 105) {
    "The values appear to be percentages. Convert them with `x / 100`."
  } else {
    "The values appear to be signal intensities. Convert them with `meth / (meth + unmeth)`."
  }
}
