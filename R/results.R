# Construction, validation and subscripting of result objects.

# Converts the matrix `values` to a data frame without altering its column names. Row names must be
# unique, so duplicates in `rowNames` get a suffix.
asDataFrame <- function(values, rowNames = rownames(values)) {
  frame <- lapply(seq_len(ncol(values)), function(j) as.vector(values[, j]))
  if (anyNA(rowNames) || anyDuplicated(rowNames)) {
    informWith(
      "names",
      "A suffix was appended to duplicate sample names, because row names must be unique."
    )
    rowNames <- make.unique(paste(rowNames))
  }
  attributes(frame) <- list(
    names = colnames(values),
    class = "data.frame",
    row.names = rowNames %||% .set_row_names(nrow(values))
  )
  frame
}

setDimnames <- function(values, rowNames, columnNames) {
  # The prefix form of `dimnames<-` avoids copying `values`, which may be large.
  `dimnames<-`(values, if (!is.null(rowNames) || !is.null(columnNames)) list(rowNames, columnNames))
}

replaceNanWithNa <- function(values) {
  if (anyNA(values)) replace(values, is.na(values), NA) else values
}

formatVersion <- 2L

# Checks that `x` has `class` and a supported `formatVersion`, since another release may have saved
# it. `producer` names the function that returns such objects, for the error message.
checkResult <- function(x, class, producer, arg = deparse(substitute(x))) {
  if (!isS3Class(x, class) || is.null(x$formatVersion)) {
    stopInvalidArgument(arg, paste("a result of", producer), x)
  }
  if (!isTRUE(x$formatVersion <= formatVersion)) {
    stopWith(
      "argument",
      sprintf(
        "`%s` was saved by a later release of methprism: its `formatVersion` is %s, above %s.",
        arg,
        describeValue(x$formatVersion),
        formatVersion
      ),
      i = "Update methprism."
    )
  }
  x
}

# Converts `subscript` to positive indices into a dimension with `names` and length `count`. `noun`
# is the type of its elements, for the error message.
resolveSubscript <- function(subscript, names, count, noun) {
  subscript <- if (is.factor(subscript)) as.character(subscript) else subscript
  indices <- tryCatch(
    if (is.character(subscript)) match(subscript, names) else seq_len(count)[subscript],
    error = function(error) NA
  )
  if (anyNA(indices)) {
    reason <- if (is.character(subscript)) {
      sprintf("no %s is named %s", noun, formatNames(subscript[is.na(indices)]))
    } else {
      sprintf("%s is not a valid index into %s", describeValue(subscript), formatCount(count, noun))
    }
    stopWith("argument", sprintf("Invalid subscript: %s.", reason))
  }
  indices
}

# Validates `value` as the dimnames of an object with dimensions `size`. Returns a list of two
# elements, each a character vector or NULL.
checkDimnames <- function(value, size) {
  value <- value %||% list(NULL, NULL)
  if (!is.list(value) || length(value) != 2) {
    stopInvalidArgument("dimnames", "a list of length 2", value)
  }
  if (!all(lengths(value) == size | lengths(value) == 0)) {
    stopWith(
      "argument",
      sprintf(
        "`dimnames` must have lengths %s, not %s.",
        paste(formatNumber(size), collapse = " and "),
        paste(formatNumber(lengths(value)), collapse = " and ")
      )
    )
  }
  lapply(unname(value), function(names) if (length(names) > 0) as.character(names))
}

# Prints the first 12 columns of `x` if it has at most 10 rows, as a result of `head()` does.
printSmallMatrix <- function(x) {
  if (nrow(x) <= 10) {
    print(as.matrix(x)[, seq_len(min(ncol(x), 12)), drop = FALSE], digits = 3)
  }
  invisible(x)
}
