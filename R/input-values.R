# Opens data that may contain M-values instead of betas.

# Returns an input of betas. `values` is the scale of `x`: "betas" or "M".
openInputAsBetas <- function(x, assay, values) {
  if (checkChoice(values, c("betas", "M")) == "betas") {
    return(openInput(x, "x", assay))
  }
  openAssay <- function(assay) openInput(x, "x", assay, c(-Inf, Inf))
  # An assay with the role `betas` is read without decoding.
  rawInput <- if (!isTRUE(detectReaderType(x, "x")$hasAssays)) {
    openAssay(assay)
  } else if (is.null(assay)) {
    tryCatch(openAssay(c(betas = "M")), methprism_error_argument = function(error) openAssay(NULL))
  } else {
    openAssay(c(betas = unname(assay)))
  }
  sampledValues <- readRows(rawInput, getEvenlySpacedIndices(rawInput$reader$nrow, 1000), 1)$values
  sampledValues <- sampledValues[!is.na(sampledValues)]
  if (
    length(sampledValues) > 0 &&
      min(sampledValues) >= 0 &&
      any(
        max(sampledValues) <= 1,
        stats::median(sampledValues) > 20,
        all(sampledValues == trunc(sampledValues))
      )
  ) {
    stopWith(
      "scale",
      "`values` is \"M\", but `x` appears to contain betas, signal intensities or read counts.",
      i = "If `x` has several assays, set `assay` to the name of the M-value assay."
    )
  }
  newInput(
    newDecodingReader(rawInput$reader, assayEncodings$mValues$decode),
    "x",
    betaLimits,
    FALSE
  )
}
