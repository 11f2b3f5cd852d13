# Checks that positional matching is safe for input that does not match the sample names.

# Returns TRUE if an incomplete `lookup` still indicates that the table has sample names.
indicatesSampleNames <- function(lookup, samples) {
  key <- lookup$key
  if (mayBeRowNumbers(key)) {
    return(lookup$matchedFraction > 0 || resemblesNumericIds(key, samples))
  }
  if (samples$isNumbered) {
    return(lookup$matchedFraction > 0 && key$isIdentifier)
  }
  any(key$isIdentifier, lookup$matchedFraction > (if (key$isText) 0 else 0.9)) ||
    isReorderedByDigits(key, samples)
}

# Subsetting preserves row numbers, but unlike sample IDs they rarely all exceed the row count.
resemblesNumericIds <- function(key, samples) {
  exceedsRowCount <- isTRUE(min(as.numeric(key$names)) > length(key$names))
  all(exceedsRowCount, !samples$isNumbered, areDigits(samples$names)) ||
    (!areUnsorted(key$names) && isReorderedByDigits(key, samples))
}

# Returns TRUE if matching on digits only, as in "S12" and 12, would reorder the rows.
isReorderedByDigits <- function(key, samples) {
  extractDigits <- function(names) sub("^0+", "", gsub("[^0-9]", "", names, useBytes = TRUE))
  lookup <- lookUpSamples(key, samples$names, list(c(extractDigits, extractDigits)))
  lookup$isComplete &&
    !isIdentityPermutation(lookup$rows) &&
    !identical(key$names, paste(seq_along(key$names)))
}

checkNoUnmatchedNames <- function(lookups, samples, arg) {
  namedLookups <- Filter(function(lookup) indicatesSampleNames(lookup, samples), lookups)
  if (length(namedLookups) == 0) {
    return(invisible())
  }
  scoreLookup <- function(lookup) (lookup$key$kind != "rowNumbers") + lookup$matchedFraction
  best <- namedLookups[[which.max(vapply(namedLookups, scoreLookup, 1))]]
  if (length(best$duplicates) > 0 && best$matchedFraction == 1) {
    stopWith(
      "match",
      sprintf(
        "`%s` cannot be matched to `%s`, because the name %s is shared by several samples.",
        arg,
        samples$arg,
        formatNames(best$duplicates)
      ),
      i = "Use a unique name for each sample."
    )
  }
  missingNames <- samples$names[is.na(best$rows)]
  unmatchedNames <- setdiff(best$key$names, best$key$names[best$rows])
  stopWith(
    "match",
    sprintf(
      "`%s` lacks %s of `%s`: %s.",
      arg,
      formatCount(length(missingNames), "sample"),
      samples$arg,
      formatNames(missingNames, 3)
    ),
    i = sprintf(
      "`%s` has the sample names %s%s.",
      arg,
      formatNames(if (length(unmatchedNames) > 0) unmatchedNames else best$key$names, 3),
      if (length(best$key$columnName) > 0) paste(", in", describeKey(best$key)) else ""
    ),
    i = sprintf(
      "Use the same sample names in both, or remove the unmatched samples from `%s`.",
      samples$arg
    )
  )
}

# Aborts if a column, such as the donor, is a permutation of one token of the sample names, which
# indicates that the rows were reordered.
checkNameTokenOrder <- function(keys, samples, arg) {
  keys <- Filter(function(key) key$kind == "column" && length(unique(key$names)) > 3, keys)
  tokens <- if (length(keys) > 0) strsplit(sanitizeUtf8(samples$names), "[-_. ]+")
  for (tokenIndex in seq_len(
    if (length(unique(lengths(tokens))) == 1) length(tokens[[1]]) else 0
  )) {
    token <- vapply(tokens, `[`, "", tokenIndex)
    permutedKey <- Find(
      function(key) identical(sort(key$names), sort(token)) && !identical(key$names, token),
      keys
    )
    if (!is.null(permutedKey)) {
      stopWith(
        "match",
        sprintf(
          "`%s` has no sample names, and %s shows that it is not in the order of `%s`.",
          arg,
          describeKey(permutedKey),
          samples$arg
        ),
        i = "Add the sample names, as row names or in a column."
      )
    }
  }
}

checkPositionalMatch <- function(keys, count, samples, arg) {
  if (count != samples$count) {
    stopWith(
      "match",
      sprintf(
        "`%s` describes %s, but `%s` has %s.",
        arg,
        formatCount(count, "sample"),
        samples$arg,
        formatNumber(samples$count)
      )
    )
  }
  numberKeys <- Filter(mayBeRowNumbers, keys)
  reorderedArgs <- c(
    if (any(vapply(numberKeys, function(key) areUnsorted(key$names), TRUE))) arg,
    if (samples$isNumbered && areUnsorted(samples$names)) samples$arg
  )
  if (length(reorderedArgs) > 0) {
    stopWith(
      "match",
      sprintf(
        "`%s` and `%s` share no sample names, and the row numbers of `%s` show it was reordered.",
        arg,
        samples$arg,
        reorderedArgs[1]
      ),
      i = "Add sample names to both, as row names or in a column, so that they can be matched."
    )
  }
}

# If `samples` has no names, tables are matched by position, so all tables with names must be in the
# same order. `keys` holds each table's keys, named by its argument.
checkSameOrder <- function(keys, samples) {
  isNamed <- function(keys) length(keys) > 0 && keys[[1]]$kind == "rowNames"
  namedIndex <- Position(isNamed, keys)
  if (!is.null(samples$names) || is.na(namedIndex)) {
    return(invisible())
  }
  index <- newSampleIndex(keys[[namedIndex]][[1]]$names, samples$count, names(keys)[namedIndex])
  for (other in seq_along(keys)[-namedIndex]) {
    if (
      !isIdentityPermutation(matchSampleRows(
        keys[[other]],
        samples$count,
        index,
        names(keys)[other]
      ))
    ) {
      stopWith(
        "match",
        sprintf(
          "`%s` and `%s` list the samples in different orders.",
          index$arg,
          names(keys)[other]
        ),
        i = sprintf("Add sample names to `%s`, so that both can be matched to it.", samples$arg)
      )
    }
  }
}
