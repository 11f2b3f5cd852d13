# A sample index holds the sample names, and aligns tables, vectors and results with them.
#
# Rows are matched by name, and all keys that contain the names must agree. Matching is positional
# only for input that has no identifier-like key and no evidence of reordering.
#
# names       The sample names, or NULL.
# count       The number of samples.
# arg         The argument name to use in messages.
# isNumbered  Whether `names` may be the row numbers of a table instead of sample IDs.
# sheet()     The phenotypes attached to the data, or NULL. Its name columns are aliases of `names`.

newSampleIndex <- function(names, count, arg, isNumbered = FALSE, sheet = returnNull) {
  list(names = names, count = count, arg = arg, isNumbered = isNumbered, sheet = sheet)
}

# Builds the sample index of a table with `count` rows from its `keys`.
buildSampleIndex <- function(keys, count, arg) {
  identifierKeys <- Filter(
    function(key) key$isIdentifier && !isRelatedSampleColumn(key$columnName),
    keys
  )
  if (length(identifierKeys) > 1 && identifierKeys[[1]]$kind != "rowNames") {
    stopWith(
      "match",
      sprintf(
        "The sample names are ambiguous: they could be %s or %s of `%s`.",
        describeKey(identifierKeys[[1]]),
        describeKey(identifierKeys[[2]]),
        arg
      ),
      formatAmbiguityHint(arg)
    )
  }
  isCandidate <- function(key) key$kind != "column" || (key$isText && !anyDuplicated(key$names))
  key <- if (length(identifierKeys) > 0) identifierKeys[[1]] else Find(isCandidate, keys)
  isSequential <- identical(key$names, as.character(seq_len(count)))
  isRowNumbers <- identical(key$kind, "rowNumbers") && length(key$columnName) == 0
  newSampleIndex(
    key$names,
    count,
    arg,
    isNumbered = isRowNumbers || (isSequential && !key$isIdentifier)
  )
}

# Returns labels for messages and long-format tables: the sample names, or else their indices.
getSampleLabels <- function(samples) {
  samples$names %||% as.character(seq_len(samples$count))
}

alignVector <- function(values, samples, arg) {
  values <- checkVector(values, arg)
  unname(values[matchSampleRows(extractSampleKeys(values), length(values), samples, arg)])
}

# Returns each sample's index among `count` elements with the given `names`, which may be NULL.
matchSampleNames <- function(names, count, samples, arg) {
  matchSampleRows(extractSampleKeys(stats::setNames(seq_len(count), names)), count, samples, arg)
}

# Returns each sample's row index in a table with `count` rows and the given `keys`.
matchSampleRows <- function(keys, count, samples, arg) {
  # Fast path for identical row names, as in the results of this package.
  if (
    length(keys) == 1 && keys[[1]]$kind == "rowNames" && identical(keys[[1]]$names, samples$names)
  ) {
    return(seq_len(count))
  }
  # A column with few distinct values is a covariate and cannot identify the samples.
  hasEnoughDistinctValues <- function(key) {
    key$kind != "column" || 2 * length(unique(key$names)) > min(count, samples$count)
  }
  if (!is.null(samples$names)) {
    lookups <- lapply(Filter(hasEnoughDistinctValues, keys), lookUpSamples, samples$names)
    chosen <- chooseSampleKey(lookups, samples, arg)
    if (!is.null(chosen)) {
      return(chosen$rows)
    }
    aliasIndexes <- findAliasIndexes(Filter(hasEnoughDistinctValues, keys), samples)
    if (length(aliasIndexes) > 0) {
      return(orderByAliases(keys, count, aliasIndexes, arg))
    }
    checkNoUnmatchedNames(lookups, samples, arg)
    checkNameTokenOrder(keys, samples, arg)
  }
  checkPositionalMatch(keys, count, samples, arg)
  seq_len(count)
}

# Returns TRUE if `key` contains every sample's name, or every sample's alias.
matchesAllSamples <- function(key, samples) {
  isComplete <- function(index) lookUpSamples(key, index$names)$isComplete
  !is.null(samples$names) &&
    (isComplete(samples) || any(vapply(findAliasIndexes(list(key), samples), isComplete, TRUE)))
}

isIdentityPermutation <- function(rows) {
  identical(rows, seq_along(rows))
}
