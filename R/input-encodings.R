# Selects the assays of a container, and detects how they encode methylation.

computeSignalBetas <- function(methylated, unmethylated) {
  if (min(methylated, unmethylated, 0, na.rm = TRUE) < 0) {
    methylated <- pmax(methylated, 0)
    unmethylated <- pmax(unmethylated, 0)
  }
  methylated / (as.double(methylated) + unmethylated)
}

# The supported encodings. `roles` lists the accepted lower-case assay names for each matrix. The
# first encoding with an assay for every role is used.
assayEncodings <- local({
  methylated <- c("m", "meth", "methylated")
  list(
    betasWithCoverage = list(
      roles = list(betas = c("beta", "betas"), coverage = c("cov", "coverage")),
      decode = function(betas, coverage) replace(betas, coverage %in% c(0, NA), NA),
      coverage = function(betas, coverage) replace(coverage, is.na(coverage), 0)
    ),
    betas = list(roles = list(betas = c("beta", "betas")), decode = identity),
    reads = list(
      roles = list(methylated = methylated, coverage = c("cov", "coverage")),
      decode = `/`,
      coverage = function(methylated, coverage) coverage
    ),
    signals = list(
      roles = list(methylated = methylated, unmethylated = c("u", "unmeth", "unmethylated")),
      decode = computeSignalBetas,
      coverage = `+`
    ),
    mValues = list(
      roles = list(mValues = "m"),
      decode = function(mValues) 1 / (1 + exp(-log(2) * mValues))
    )
  )
})

# Returns the `assays` to read and their `encoding`. `isTrusted`, which is set for minfi objects,
# skips the M-value check.
chooseAssays <- function(assays, assay, arg, isTrusted) {
  if (length(assays) == 0) {
    stopWith("argument", sprintf("`%s` has no assay.", arg))
  }
  assayNames <- names(assays) %||% character(length(assays))
  indices <- if (is.null(assay)) seq_along(assays) else resolveAssayIndices(assay, assayNames, arg)
  hasRoles <- !is.null(names(assay))
  detected <- if (hasRoles) {
    findEncodingByRoles(names(assay))
  } else {
    findEncodingByNames(assayNames[indices])
  }
  if (is.null(detected) || (!is.null(assay) && length(detected$indices) < length(assay))) {
    stopWith(
      "assay",
      sprintf(
        "Cannot infer the value type of the assays of `%s`: %s.",
        arg,
        formatNames(assayNames[indices])
      ),
      assayHints
    )
  }
  selectedAssays <- lapply(unname(assays[indices[detected$indices]]), coerceAssay, arg)
  if (detected$encoding == "mValues" && !hasRoles && !isTrusted) {
    checkMValues(selectedAssays[[1]], arg)
  }
  list(assays = selectedAssays, encoding = detected$encoding)
}

assayHints <- c(
  i = "Select the assay of betas, as in `assay = \"normalised\"`, or pass that matrix directly.",
  i = "For M-values, signals or reads, see `assay` in `?methprism-inputs`."
)

resolveAssayIndices <- function(assay, assayNames, arg) {
  indices <- if (is.character(assay)) {
    match(assay, assayNames)
  } else if (areCounts(assay, 1)) {
    assay
  }
  if (length(indices) == 0 || !all(indices %in% seq_along(assayNames))) {
    stopInvalidArgument(
      "assay",
      sprintf("the name or number of an assay of `%s`", arg),
      assay,
      i = sprintf("Available assays: %s.", formatNames(assayNames, 20))
    )
  }
  indices
}

# Returns the first `encoding` for which `matchRoles(roles)` has no NA, and those assay `indices`.
findFirstEncoding <- function(matchRoles) {
  for (encoding in names(assayEncodings)) {
    indices <- matchRoles(assayEncodings[[encoding]]$roles)
    if (!anyNA(indices)) {
      return(list(encoding = encoding, indices = indices))
    }
  }
}

findEncodingByRoles <- function(roles) {
  findFirstEncoding(function(requiredRoles) match(names(requiredRoles), roles))
}

# A single assay with an unrecognised name is treated as betas, whose range is checked on reading.
findEncodingByNames <- function(assayNames) {
  assayNames <- tolower(assayNames)
  findFirstEncoding(function(roles) {
    vapply(roles, function(aliases) which(assayNames %in% aliases)[1], 1L)
  }) %||%
    if (length(assayNames) == 1) list(encoding = "betas", indices = 1)
}

# An assay named "M" may also contain betas or methylated counts, which are never below
# `betaLimits[1]`.
checkMValues <- function(values, arg) {
  sampledValues <- extractValues(
    values,
    getEvenlySpacedIndices(nrow(values), 1000),
    seq_len(min(ncol(values), 3))
  )
  if (!all(is.na(sampledValues)) && min(sampledValues, na.rm = TRUE) >= betaLimits[1]) {
    stopWith(
      "assay",
      sprintf(
        "The assay \"M\" of `%s` does not appear to contain M-values: none is below %s.",
        arg,
        betaLimits[1]
      ),
      i = "For betas, pass `assay = c(betas = \"M\")`; for M-values, `c(mValues = \"M\")`.",
      assayHints[2]
    )
  }
}
