# Matches samples by the alternative names in the sample sheet attached to the data.

# Returns a sample index for each alias column that `keys` match best, provided that it matches
# better than `samples$names`.
findAliasIndexes <- function(keys, samples) {
  # Numbers may be covariates or row numbers, which match numeric aliases by chance.
  keys <- Filter(
    function(key) {
      key$isText || key$isIdentifier || (mayBeRowNumbers(key) && !isIndexPermutation(key$names))
    },
    keys
  )
  computeKeyFraction <- function(key, names) {
    fraction <- lookUpSamples(key, names)$matchedFraction
    if (mayBeRowNumbers(key)) floor(fraction) else fraction
  }
  computeMaxFraction <- function(names) max(0, vapply(keys, computeKeyFraction, 1, names))
  baseline <- if (length(keys) > 0) computeMaxFraction(samples$names) else 1
  sheet <- if (baseline < 1) as.list(samples$sheet())
  aliases <- lapply(
    sheet[matchesPattern(sanitizeUtf8(paste(names(sheet))), "^sample.?(name|id)?$")],
    formatIdentifiers
  )
  aliases <- lapply(aliases, function(names) ifelse(names %in% c(NA, ""), samples$names, names))
  fractions <- vapply(aliases, computeMaxFraction, 1)
  best <- aliases[fractions > baseline & fractions == max(0, fractions)]
  lapply(best, newSampleIndex, samples$count, samples$arg)
}

# Like `matchSampleRows()`, but matches against the `indexes` from `findAliasIndexes()`.
orderByAliases <- function(keys, count, indexes, arg) {
  unambiguous <- Filter(function(index) !anyDuplicated(index$names), indexes)
  orders <- unique(lapply(unambiguous, function(index) matchSampleRows(keys, count, index, arg)))
  if (length(orders) != 1) {
    aliases <- indexes[[1]]$names
    stopWith(
      "match",
      sprintf(
        "`%s` matches %s in the sample sheet of `%s`, but ambiguously.",
        arg,
        formatNames(names(indexes)),
        indexes[[1]]$arg
      ),
      x = if (length(orders) > 1) "These columns imply different orders.",
      x = if (length(orders) == 0) {
        sprintf(
          "The name %s is shared by several samples.",
          formatNames(unique(aliases[duplicated(aliases)]))
        )
      },
      i = sprintf("Name the samples of `%s` by the column names of `%s`.", arg, indexes[[1]]$arg)
    )
  }
  orders[[1]]
}
