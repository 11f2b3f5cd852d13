# Argument validation. Each `check*()` function returns the validated, coerced value.

sizeLimits <- c(
  "cell types" = 200,
  "components" = 100,
  "design columns" = 500,
  "samples to compare in pairs" = 20000,
  "replicates" = 1e5,
  "values in one matrix" = 2e9
)

# Throws a limit error if `count` exceeds `sizeLimits[[limitName]]`.
checkLimit <- function(count, limitName) {
  if (count > sizeLimits[[limitName]]) {
    stopWith(
      "limit",
      sprintf(
        "The number of %s (%s) exceeds the limit of %s.",
        limitName,
        formatNumber(count),
        formatNumber(sizeLimits[[limitName]])
      ),
      i = "See the limits in `?methprism`."
    )
  }
  count
}

# `...` are the caller's arguments that have no default.
checkRequired <- function(...) {
  frame <- parent.frame()
  for (arg in as.list(substitute(list(...)))[-1]) {
    if (eval(call("missing", arg), frame)) {
      stopWith("argument", sprintf("`%s` must be given, as it has no default.", as.character(arg)))
    }
  }
}

areCounts <- function(x, minimum) {
  !isS4(x) &&
    is.numeric(x) &&
    length(x) > 0 &&
    !anyNA(x) &&
    all(x >= minimum & x <= .Machine$integer.max & x == trunc(x))
}

checkCount <- function(x, minimum = 1, arg = deparse(substitute(x))) {
  if (!areCounts(x, minimum) || length(x) != 1) {
    stopInvalidArgument(arg, sprintf("an integer of at least %s", minimum), x)
  }
  as.integer(x)
}

checkCounts <- function(x, minimum = 1, arg = deparse(substitute(x))) {
  if (!areCounts(x, minimum)) {
    stopInvalidArgument(arg, sprintf("integers of at least %s", minimum), x)
  }
  as.integer(x)
}

checkReplicates <- function(x, minimum = 1, arg = deparse(substitute(x))) {
  checkLimit(checkCount(x, minimum, arg), "replicates")
}

checkNumber <- function(x, minimum = 0, maximum = Inf, arg = deparse(substitute(x))) {
  if (!is.numeric(x) || length(x) != 1 || !isTRUE(is.finite(x) & x >= minimum & x <= maximum)) {
    range <- if (is.finite(maximum)) {
      paste("from", minimum, "to", maximum)
    } else {
      paste("of at least", minimum)
    }
    stopInvalidArgument(arg, paste("a number", range), x)
  }
  as.double(x)
}

# Returns the cumulative probability at the upper bound of a two-sided interval at `level`.
computeUpperProbability <- function(level) {
  (1 + checkNumber(level, 0.01, 0.999999)) / 2
}

checkFlag <- function(x, arg = deparse(substitute(x))) {
  if (!isTRUE(x) && !isFALSE(x)) {
    stopInvalidArgument(arg, "TRUE or FALSE", x)
  }
  x
}

checkChoice <- function(x, choices, arg = deparse(substitute(x))) {
  if (!rlang::is_string(x) || !x %in% choices) {
    stopInvalidArgument(arg, paste("one of", formatNames(choices, 20)), x)
  }
  x
}

# Emulates match.arg() for the drop-ins: `x` may be a prefix, or `choices` to select the first.
matchChoice <- function(x, choices, arg = deparse(substitute(x))) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  index <- if (rlang::is_string(x)) pmatch(x, choices) else NA
  if (is.na(index)) checkChoice(x, choices, arg) else choices[index]
}

checkVector <- function(x, arg) {
  x <- if (isS4Class(x, "Rle")) S4Vectors::decode(x) else x
  if (isS4(x) || !is.atomic(x) || is.null(x)) {
    stopInvalidArgument(arg, "a vector with a value for each sample", x)
  }
  values <- if (NCOL(x) == 1 && is.matrix(x)) x[, 1] else c(x)
  # `coerceVariable()` reads this class, which `c()` drops.
  if (isS3Class(x, "AsIs")) I(values) else values
}

checkIds <- function(x, arg = deparse(substitute(x))) {
  if (!(is.character(x) || is.factor(x)) || length(x) == 0) {
    stopInvalidArgument(arg, "a vector of CpG IDs", x)
  }
  as.character(x)
}

# Excludes S4 objects, because inherits() throws on a minfi object if minfi is not installed.
isS3Class <- function(x, class) {
  !isS4(x) && inherits(x, class)
}

matchesPattern <- function(names, pattern) {
  grepl(pattern, names, ignore.case = TRUE, perl = TRUE)
}

# Returns the regular expression that is the alternation of the patterns in `...`.
joinAlternatives <- function(...) {
  paste(c(...), collapse = "|")
}
