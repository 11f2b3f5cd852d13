# Matches the rows of a sample sheet to the names of IDAT files.

# Returns the `table` with one row per array, each array's row in it or NA (`rows`), the names that
# have no files (`absent`), and the `keyColumns` that name the arrays.
matchSheet <- function(table, files) {
  if (nrow(table) == 0) {
    stopWith("match", "`sheet` has no rows.")
  }
  samples <- rownames(files)
  keys <- lapply(extractSampleKeys(table), resolveArrayKey, samples, listArrayAliases(files, table))
  key <- chooseArrayKey(keys, files)
  isKept <- !duplicated(key$arrays, incomparables = NA)
  # `matchSampleRows()` rejects keys that contradict each other.
  keys <- lapply(keys, function(key) replace(key, "names", list(key$names[isKept])))
  listedArrays <- sort(unique(key$arrays))
  index <- newSampleIndex(samples[listedArrays], length(listedArrays), "path")
  rows <- matchSampleRows(keys, sum(isKept), index, "sheet")
  list(
    table = mergeChannelRows(table, key)[isKept, , drop = FALSE],
    rows = rows[match(seq_along(samples), listedArrays)],
    absent = setdiff(key$names[isKept][-rows], NA),
    keyColumns = key$columnName
  )
}

# Returns the vectors of aliases by which a sheet may refer to the arrays, most specific first.
listArrayAliases <- function(files, table) {
  stems <- stripIdatSuffix(basename(joinSlideDirectory(getArrayPaths(files))))
  # GEO prefixes the original file name with an accession, and a sheet may contain either.
  accession <- "^(GSM[0-9]+)_(.+)"
  sentrixIds <- sub(sprintf("^(?:.*\\D)?(%s).*", sentrixPattern), "\\1", stems, perl = TRUE)
  aliases <- list(stems, sub(accession, "\\2", stems), sentrixIds, sub(accession, "\\1", stems))
  # A Sentrix position without a slide ID must not match a row of another slide.
  hasSlides <- any(lengths(lapply(extractSampleKeys(table), `[[`, "columnName")) == 2)
  unique(c(aliases, if (!hasSlides) list(rownames(files))))
}

# Adds `arrays`, each row's index in `samples`, to `key`, and replaces the matched `names` by those
# in `samples`. `ambiguous` holds the names that match several arrays.
resolveArrayKey <- function(key, samples, aliases) {
  matches <- lapply(aliases, function(alias) lookUpSamples(list(names = alias), key$names)$rows)
  best <- which.max(vapply(matches, function(arrays) sum(!is.na(arrays)), 1))
  key$arrays <- matches[[best]]
  alias <- normalizeSampleNames(aliases[[best]])
  isAmbiguous <- alias[key$arrays] %in% alias[duplicated(alias)] & !key$names %in% samples
  key$ambiguous <- key$names[isAmbiguous]
  isResolved <- !is.na(key$arrays) & !isAmbiguous
  key$names[isResolved] <- samples[key$arrays[isResolved]]
  key
}

# Returns the key that matches the most arrays. It must match every readable array or have no
# unmatched rows, because unmatched names on both sides suggest a typo.
chooseArrayKey <- function(keys, files) {
  isValidArrayKey <- function(key) {
    isSubset <- !anyNA(key$arrays[!is.na(key$names)]) &&
      (key$isText || isSampleIdColumnName(key$columnName))
    !all(is.na(key$arrays)) && (isSubset || all(which(is.na(files$fault)) %in% key$arrays))
  }
  # Duplicate names only break ties. A column of related-sample IDs ranks below any other match.
  scoreKey <- function(key) {
    arrays <- stats::na.omit(key$arrays)
    score <- length(unique(arrays)) - 0.5 * (anyDuplicated(arrays) > 0)
    if (isRelatedSampleColumn(key$columnName)) min(score, 0.25) else score
  }
  key <- Find(isValidArrayKey, keys[which.max(vapply(keys, scoreKey, 1))])
  checkRoundedSlides(keys, if (is.null(key)) stopWith else warnWith)
  if (is.null(key)) {
    samples <- rownames(files)[is.na(files$fault)]
    checkNoUnmatchedNames(
      lapply(keys, lookUpSamples, samples),
      newSampleIndex(samples, length(samples), "path"),
      "sheet"
    )
    stopWith(
      "match",
      sprintf(
        "No column of `sheet` contains the array names, such as %s.",
        formatNames(samples, 2)
      ),
      i = "Add a column of array names, or the columns Sentrix_ID and Sentrix_Position."
    )
  }
  if (length(key$ambiguous) > 0) {
    stopWith(
      "match",
      sprintf(
        "In `sheet`, %s matches several arrays of `path`.",
        formatNames(unique(key$ambiguous))
      ),
      i = "Add a column of full file names to `sheet`, or remove the duplicate files."
    )
  }
  key
}

# A rounded slide ID is in scientific notation, or ends in zeros if it was parsed as a number.
checkRoundedSlides <- function(keys, signalCondition) {
  for (key in Filter(function(key) length(key$columnName) == 2, keys)) {
    slides <- sub("_[^_]*$", "", key$names[is.na(key$arrays)])
    rounded <- slides[matchesPattern(slides, "^[0-9.,]+e\\+?[0-9]+$|^[0-9]{5,}0{5}$")]
    if (length(rounded) > 0) {
      signalCondition(
        "match",
        sprintf(
          "The column %s of `sheet` has rounded slide numbers, such as %s.",
          formatNames(key$columnName[1]),
          formatNames(rounded[1])
        ),
        i = "Format that column as text in the spreadsheet, and enter the full numbers again."
      )
    }
  }
}

# Rows of one array may differ only in per-file columns. Returns `table` without those columns.
mergeChannelRows <- function(table, key) {
  firstRows <- match(key$arrays, key$arrays, incomparables = NA)
  duplicateRows <- which(firstRows != seq_along(firstRows))
  if (length(duplicateRows) == 0) {
    return(table)
  }
  findConflict <- function(column) {
    duplicateRows[paste(column)[duplicateRows] != paste(column)[firstRows[duplicateRows]]][1]
  }
  maskChannel <- function(column) {
    gsub(
      "(?i)(?<![a-z])(grn|green|red|cy[35])(?![a-z])",
      "*",
      sanitizeUtf8(paste(column)),
      perl = TRUE
    )
  }
  # `normalizeColumnWords()` drops digits, so "md5" is "md ".
  filePattern <- joinAlternatives(
    "\\b(file(name|size|path)?|md sum|sha|checksum|ur[il]|bytes|channel)\\b",
    "^(size|md )$"
  )
  conflicts <- vapply(lapply(table, maskChannel), findConflict, 1L)
  conflicts <- conflicts[
    !is.na(conflicts) & !grepl(filePattern, normalizeColumnWords(names(table)))
  ]
  if (length(conflicts) > 0) {
    stopWith(
      "match",
      sprintf(
        "`sheet` has several rows for %s, which differ in %s.",
        formatNames(key$names[conflicts[1]]),
        formatNames(names(conflicts))
      ),
      i = "Use identical phenotypes in those rows, or keep one row per array."
    )
  }
  table[is.na(vapply(table, findConflict, 1L))]
}
