# Formats and signals the errors of individual arrays.

describeArrayErrors <- function(set, columns, errors) {
  labels <- (set$samples %||% paste(seq_len(set$count)))[columns]
  for (channel in 1:2) {
    isInFile <- errors$file == channel
    labels[isInFile] <- basename(paste(set$files[[channel]][columns]))[isInFile]
  }
  formatArrayErrors(labels, errors$fault)
}

# Prefixes each of the core's `errorMessages` with its quoted name. "" (no error) becomes NA.
formatArrayErrors <- function(names, errorMessages) {
  replace(sprintf("\"%s\" %s.", names, errorMessages), !nzchar(errorMessages), NA)
}

formatArrayErrorBullets <- function(errorMessages) {
  overflow <- if (length(errorMessages) > 10) {
    sprintf("%s more; see `arrayQuality()`.", length(errorMessages) - 10)
  }
  rlang::set_names(as.character(c(utils::head(errorMessages, 10), overflow)), "x")
}

checkAnyArrayReadable <- function(errorMessages) {
  if (length(errorMessages) > 0 && !anyNA(errorMessages)) {
    stopWith("file", "None of the arrays can be read.", formatArrayErrorBullets(errorMessages))
  }
}

# `isRetained` marks the failed arrays whose values are returned instead of being set to NA.
warnArrayErrors <- function(errorMessages, isRetained = FALSE) {
  maskedErrors <- errorMessages[!is.na(errorMessages) & !isRetained]
  if (length(maskedErrors) > 0) {
    warnWith(
      "array",
      sprintf("The results of %s will be NA.", formatCount(length(maskedErrors), "array")),
      formatArrayErrorBullets(maskedErrors)
    )
  }
  if (any(isRetained)) {
    warnWith(
      "array",
      sprintf(
        "The results of %s are unreliable, because quality control failed.",
        formatCount(sum(isRetained), "array")
      ),
      formatArrayErrorBullets(errorMessages[isRetained])
    )
  }
}
