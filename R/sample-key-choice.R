# Selects the key to align by, and rejects keys that conflict or are ambiguous.

# Returns the element of `lookups` to align by, or NULL. Row names take precedence, because users
# set them to resolve an ambiguity.
chooseSampleKey <- function(lookups, samples, arg) {
  filterCompleteMatches <- function(kind) {
    Filter(function(lookup) lookup$isComplete && lookup$key$kind == kind, lookups)
  }
  columns <- filterCompleteMatches("column")
  chosen <- c(filterCompleteMatches("rowNames"), columns, filterCompleteMatches("rowNumbers"))[1][[
    1
  ]]
  if (is.null(chosen)) {
    return(NULL)
  }
  hasDifferentOrder <- function(other) any(other$rows != chosen$rows, na.rm = TRUE)
  conflicts <- Filter(
    function(other) hasDifferentOrder(other) && isConflictingKey(other, chosen),
    lookups
  )
  isResolved <- chosen$key$kind == "rowNames" && !all(vapply(columns, hasDifferentOrder, TRUE))
  if (length(conflicts) > 0 && !isResolved) {
    stopWith(
      "match",
      sprintf(
        "In `%s`, %s and %s both contain the sample names of `%s`, but in different orders.",
        arg,
        describeKey(chosen$key),
        describeKey(conflicts[[1]]$key),
        samples$arg
      ),
      formatAmbiguityHint(arg)
    )
  }
  switch(
    chosen$key$kind,
    rowNames = chosen,
    column = checkSampleIdColumn(columns, samples, arg),
    rowNumbers = if (areRowNumbersSampleIds(chosen, lookups, samples, arg)) chosen
  )
}

formatAmbiguityHint <- function(arg) {
  c(
    i = "Set the correct sample names as row names, or remove the conflicting column.",
    i = sprintf("For example, `rownames(%1$s) <- as.character(%1$s$sample)`.", arg)
  )
}

# Returns TRUE if the lookup `other` can conflict with `chosen`, given its key and matched fraction.
isConflictingKey <- function(other, chosen) {
  key <- other$key
  if (key$kind == "rowNumbers" || other$matchedFraction <= 0.5) {
    return(FALSE)
  }
  if (chosen$key$kind == "rowNames") {
    return(
      isSampleIdColumnName(key$columnName) ||
        (!chosen$key$isText && !isRelatedSampleColumn(key$columnName))
    )
  }
  other$isComplete || (key$isIdentifier && !isRelatedSampleColumn(key$columnName))
}

# Returns the first of the matching `columns`. Aborts if each of them may instead identify a paired
# sample, or be a covariate of ranks.
checkSampleIdColumn <- function(columns, samples, arg) {
  rows <- columns[[1]]$rows
  isPairing <- identical(rows[rows], seq_along(rows)) &&
    all(rows != seq_along(rows)) &&
    !isIdentityPermutation(rev(rows))
  isAmbiguous <- function(column) {
    key <- column$key
    isRanking <- !isIdentityPermutation(rows) && isIndexPermutation(key$names)
    hasIdentifierName <- length(key$columnName) == 2 || isSampleIdColumnName(key$columnName)
    isRelatedSampleColumn(key$columnName) || (!hasIdentifierName && (isPairing || isRanking))
  }
  if (all(vapply(columns, isAmbiguous, TRUE))) {
    stopWith(
      "match",
      sprintf(
        "In `%s`, only %s contains the sample names of `%s`.",
        arg,
        describeKey(columns[[1]]$key),
        samples$arg
      ),
      x = "That column may identify a related sample, such as a matched control, for each row.",
      formatAmbiguityHint(arg)
    )
  }
  columns[[1]]
}

# Returns TRUE if the matching integer row names are sample IDs. A permutation of 1..n may instead
# be the row numbers of a reordered table.
areRowNumbersSampleIds <- function(numbers, lookups, samples, arg) {
  if (!isIndexPermutation(numbers$key$names)) {
    return(TRUE)
  }
  if (samples$isNumbered) {
    return(TRUE)
  }
  if (any(vapply(lookups, function(other) other$key$isIdentifier, TRUE))) {
    return(FALSE)
  }
  # Integer row names may be sample IDs or original row indices. Accept them only if `numbers$rows`
  # or the IDs are the identity permutation, or the IDs are not a permutation of 1..n.
  sampleIds <- as.integer(numbers$key$names[numbers$rows])
  if (
    !any(
      isIdentityPermutation(numbers$rows),
      isIdentityPermutation(sampleIds),
      !isIndexPermutation(sampleIds)
    )
  ) {
    stopWith(
      "match",
      sprintf(
        "`%s` has integer sample names, and the row names of `%s` may be names or row numbers.",
        samples$arg,
        arg
      ),
      i = sprintf("Make `%s` a data frame with the sample names in a column called `sample`.", arg)
    )
  }
  TRUE
}
