# Reads a sample sheet, and applies it to select arrays and attach their phenotypes.

readSampleSheet <- function(path) {
  columns <- callCore(core_read_sheet, openFileSource(path))
  list2DF(lapply(columns, function(text) replace(text, text %in% c("", "NA"), NA)))
}

# Returns the `files` that the sheet selects, and `phenotypes()`, with a row for each or NULL.
applySheet <- function(sheet, paths, files) {
  if (isFALSE(sheet)) {
    return(list(files = files, phenotypes = returnNull))
  }
  if (is.null(sheet)) {
    return(applyDetectedSheet(paths, files))
  }
  table <- if (rlang::is_string(sheet)) readSampleSheet(sheet) else asPhenotypeTable(sheet)
  table <- table %||% stopInvalidArgument("sheet", "a path or a data frame", sheet)
  selectArrays(matchSheet(table, files), files, sheet)
}

# Applies the sample sheet detected under `paths`. An invalid sheet gives a warning instead of an
# error, deferred until `phenotypes()` is called.
applyDetectedSheet <- function(paths, files) {
  sheet <- Filter(isSampleSheet, list.files(paths, "\\.csv$", FALSE, TRUE, TRUE, TRUE))
  ignoreSheet <- function(reason) {
    phenotypes <- makeLazy({
      warnWith(
        "sheet",
        "No valid sample sheet was detected, so the arrays have no phenotypes.",
        x = reason,
        i = "Pass the sample sheet explicitly as `sheet`."
      )
      NULL
    })
    list(files = files, phenotypes = phenotypes)
  }
  if (length(sheet) == 0) {
    return(applySheet(FALSE, paths, files))
  }
  if (length(sheet) > 1) {
    return(ignoreSheet(sprintf("There are several sample sheets: %s.", formatNames(sheet))))
  }
  matched <- tryCatch(matchSheet(readSampleSheet(sheet), files), methprism_error = conditionMessage)
  if (is.character(matched)) {
    return(ignoreSheet(matched))
  }
  unlisted <- getArrayPaths(files)[is.na(matched$rows) & is.na(files$fault)]
  if (!all(startsWith(unlisted, file.path(normalizePath(dirname(sheet), "/"), "")))) {
    return(ignoreSheet(sprintf("%s omits arrays of other directories.", formatNames(sheet))))
  }
  selected <- selectArrays(matched, files, sheet)
  phenotypes <- makeLazy({
    informWith("sheet", sprintf("Reading the phenotypes from %s.", formatNames(sheet)))
    selected$phenotypes()
  })
  list(files = selected$files, phenotypes = phenotypes)
}

isSampleSheet <- function(path) {
  cells <- tryCatch(
    callCore(core_read_first_cells, openFileSource(path)),
    methprism_error = function(error) ""
  )
  any(matchesPattern(cells, sprintf("^(%s|basename)$", slideColumnPattern)))
}

# Converts `text` to its inferred type. Keeps as character any column with Sentrix IDs (ten or more
# digits), leading zeros ("007") or "T"/"F", since the sex "F" is not FALSE.
convertSheetColumn <- function(text) {
  if (any(grepl("^0[0-9]|^[0-9]{10}|^[TF]$", text))) {
    return(text)
  }
  utils::type.convert(normalizeValues(text), as.is = TRUE)
}

# Identifier columns stay character: numeric conversion would merge the subjects "1.1" and "1.10",
# and turn the well "1E2" into 100.
isIdentifierColumn <- function(columnNames) {
  entity <- "sample|specimen|array|subject|patient|participant|donor|individual|file|well"
  pattern <- joinAlternatives(
    sprintf("^((sample|plate|study) ?)?(%s)s?( position)?$", entity),
    sprintf("\\b(%s|study|sentrix|slide|person) ?(id|no|number|code|name)$", entity),
    "\\b([ps]?ids?|uu?id|id ?no|seqn|(base)?names?|barcode|accession)$"
  )
  grepl(pattern, trimws(normalizeColumnWords(columnNames)))
}

# Returns the same list as `applySheet()`, given the result of `matchSheet()`.
selectArrays <- function(matched, files, sheet) {
  isListed <- !is.na(matched$rows)
  # If the sheet lists every readable array, unreadable arrays are kept so that they are reported.
  isKept <- isListed | all(isListed[is.na(files$fault)])
  label <- if (rlang::is_string(sheet)) formatNames(sheet) else "`sheet`"
  if (length(matched$absent) > 0) {
    informWith(
      "absent",
      sprintf("No IDAT files match the samples %s in %s.", formatNames(matched$absent), label)
    )
  }
  if (!all(isKept)) {
    informWith(
      "unlisted",
      sprintf("Excluding %s that %s does not list.", formatCount(sum(!isKept), "array"), label),
      i = sprintf(
        "To read %s too, use `readIdats(sheet = FALSE)`.",
        formatNames(rownames(files)[!isKept], 3)
      )
    )
  }
  table <- `rownames<-`(
    matched$table[matched$rows[isKept], , drop = FALSE],
    rownames(files)[isKept]
  )
  if (rlang::is_string(sheet)) {
    isTyped <- !isIdentifierColumn(names(table)) & !names(table) %in% matched$keyColumns
    table[isTyped] <- lapply(table[isTyped], convertSheetColumn)
  }
  list(files = files[isKept, ], phenotypes = makeLazy(table))
}
