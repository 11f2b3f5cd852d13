# A key is a candidate vector of sample names: the names, row names or a column of a table.
#
# names         The values, as character.
# kind          "rowNames", "rowNumbers" (which may also be sample IDs) or "column".
# columnName    The column name, or the names of a slide column and a position column.
# isText        Whether any value contains a non-digit.
# isIdentifier  Whether the values look like row identifiers, regardless of the sample names.

newSampleKey <- function(names, kind, columnName = character(), isText = !areDigits(names)) {
  isDistinct <- length(unique(names[!is.na(names)])) >= 0.9 * length(names)
  list(
    names = names,
    kind = kind,
    columnName = columnName,
    isText = isText,
    isIdentifier = isDistinct &&
      !areDates(names) &&
      isLikeIdentifier(length(names), kind, columnName, isText)
  )
}

# Distinct values alone do not imply an identifier: a numeric covariate may be distinct at any
# `rowCount`, and a text covariate if `rowCount` is small.
isLikeIdentifier <- function(rowCount, kind, columnName, isText) {
  (isText && (kind != "column" || rowCount > 5)) ||
    length(columnName) == 2 ||
    isSampleIdColumnName(columnName)
}

mayBeRowNumbers <- function(key) {
  key$kind != "column" && !key$isText
}

areDates <- function(names) {
  grepl(
    "^(\\d{4}-\\d\\d-\\d\\d|\\d\\d?[/.]\\d\\d?[/.]\\d{4})\\b",
    names[1],
    perl = TRUE,
    useBytes = TRUE
  )
}

areDigits <- function(names) {
  !any(grepl("\\D", names, perl = TRUE, useBytes = TRUE))
}

# Returns TRUE if `names` is a permutation of 1..n, like the row numbers of a reordered table.
isIndexPermutation <- function(names) {
  setequal(names, seq_along(names))
}

# Returns each column name's lower-case `words`, its coordinate `role`, and whether it denotes
# sample IDs (`namesSamples`) or related samples (`namesRelatedSamples`).
describeColumnNames <- function(columnNames) {
  unwrapCoreResult(core_describe_names(enc2utf8(as.character(columnNames))))
}

normalizeColumnWords <- function(columnName) {
  describeColumnNames(columnName)$words
}

isSampleIdColumnName <- function(columnName) {
  length(columnName) == 1 && describeColumnNames(columnName)$namesSamples
}

# Returns TRUE if the column holds the IDs of related samples, such as matched controls.
isRelatedSampleColumn <- function(columnName) {
  length(columnName) == 1 && describeColumnNames(columnName)$namesRelatedSamples
}

sanitizeUtf8 <- function(text) {
  iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")
}

formatIdentifiers <- function(column) {
  if (is.double(column) && !is.object(column)) {
    replace(sprintf("%.15g", column), is.na(column), NA)
  } else {
    as.character(column)
  }
}

extractSampleKeys <- function(table) {
  names <- if (is.null(dim(table))) names(table) else getExplicitRowNames(table)
  # A data frame stores row numbers as integers, but a matrix or vector stores them as strings.
  hasRowNumbers <- if (is.data.frame(table)) {
    is.integer(attr(table, "row.names"))
  } else {
    areDigits(names)
  }
  c(
    if (!is.null(names)) list(newSampleKey(names, if (hasRowNumbers) "rowNumbers" else "rowNames")),
    if (is.data.frame(table)) extractColumnKeys(table)
  )
}

getExplicitRowNames <- function(table) {
  if (is.data.frame(table) && .row_names_info(table) < 0) NULL else rownames(table)
}

extractColumnKeys <- function(table) {
  table <- as.list(table)
  # `write.csv()` writes the row names or numbers as an unnamed first column.
  hasRowNameColumn <- names(table)[1] %in% c("", "X", "V1", "...1")
  isCandidate <- vapply(table, isCandidateKeyColumn, TRUE)
  if (!any(isCandidate)) {
    return(list())
  }
  columns <- lapply(table[isCandidate], formatIdentifiers)
  keys <- Map(
    function(names, columnName, isRowNameColumn) {
      newSampleKey(
        names,
        if (isRowNameColumn && areDigits(names)) "rowNumbers" else "column",
        columnName
      )
    },
    columns,
    names(columns),
    which(isCandidate) == hasRowNameColumn
  )
  unname(c(keys, if (length(columns) > 1) extractSentrixKeys(columns)))
}

isCandidateKeyColumn <- function(column) {
  isNonNegativeInteger <- function() all(column == trunc(column) & column >= 0, na.rm = TRUE)
  is.null(dim(column)) &&
    (is.character(column) || is.factor(column) || (is.numeric(column) && isNonNegativeInteger()))
}

slideColumnPattern <- "sentrix.?(id|barcode(.?a)?)|slide(.?id)?"
sentrixPattern <- "[0-9]{10,}_[Rr][0-9]{2}[Cc][0-9]{2}"

# Rewrites "SLIDE/POSITION" in a path as "SLIDE_POSITION".
joinSlideDirectory <- function(paths) {
  sub("(?i)([0-9]{10})[/\\\\](R[0-9]{2}C[0-9]{2}[^/\\\\]*)$", "\\1_\\2", paths, perl = TRUE)
}

# Reverts lossless number formatting, as in "300000000011.0" and "3.00000000011E+11".
normalizeSlides <- function(slides) {
  slides <- sub("[.,]0+\\s*$", "", sanitizeUtf8(slides))
  sub(
    "(?i)^([0-9])[.,]([0-9]{11}(?=e\\+?11$)|[0-9]{9}(?=e\\+?0?9$)).*",
    "\\1\\2",
    slides,
    perl = TRUE
  )
}

# Illumina identifies an array by its slide ID and position, which sheets store in two columns.
# Returns a key for each pair of such columns.
extractSentrixKeys <- function(columns) {
  findColumns <- function(namePattern, valuePattern) {
    matchesValue <- vapply(
      columns,
      function(names) any(grepl(valuePattern, names[1], useBytes = TRUE)),
      TRUE
    )
    which(matchesValue | matchesPattern(sanitizeUtf8(names(columns)), namePattern))
  }
  positions <- findColumns("^(sentrix.?position(.?a)?|array(.?id)?)$", "^R[0-9]{2}C[0-9]{2}$")
  slides <- if (length(positions) > 0) {
    findColumns(
      sprintf("^(%s)$", slideColumnPattern),
      "^[0-9]{10,12}([.,]0+)?$|^[0-9][.,][0-9]+[Ee][+](09|1[01])$"
    )
  }
  pairs <- Map(c, rep(slides, each = length(positions)), rep(positions, length(slides)))
  lapply(pairs, function(pair) {
    ids <- paste(normalizeSlides(columns[[pair[1]]]), columns[[pair[2]]], sep = "_")
    newSampleKey(replace(ids, is.na(columns[[pair[1]]]), NA), "column", names(columns)[pair])
  })
}

describeKey <- function(key) {
  if (length(key$columnName) > 0) {
    paste(
      if (length(key$columnName) == 1) "the column" else "the columns",
      formatNames(key$columnName)
    )
  } else {
    c(rowNames = "the row names", rowNumbers = "the row numbers")[[key$kind]]
  }
}

areUnsorted <- function(numbers) {
  isTRUE(is.unsorted(as.numeric(numbers)))
}
