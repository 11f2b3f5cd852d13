# Converts estimated or known proportions from the supported input types.

# Converts a fit, data frame, matrix or vector to a proportion table: `values` (samples by cell
# types), the candidate sample `keys`, and `hasColumnNames`.
asProportionTable <- function(proportions, arg) {
  extracted <- extractProportions(proportions)
  keys <- if (!isS4(extracted)) extractSampleKeys(extracted)
  values <- if (isS3Class(extracted, "data.frame")) {
    as.matrix(dropIdentifierColumns(extracted, keys))
  } else {
    extracted
  }
  if (isS4(values) || !is.numeric(values) || length(values) == 0 || length(dim(values)) > 2) {
    stopInvalidArgument(
      arg,
      "numbers with a row for each sample and a column for each cell type",
      proportions
    )
  }
  values <- as.matrix(values) + 0
  if (any(abs(values) > finiteLimits[2], na.rm = TRUE)) {
    stopWith(
      "scale",
      sprintf(
        "`%s` contains an infinite value in row %s.",
        arg,
        which(abs(values) > finiteLimits[2], TRUE)[1]
      )
    )
  }
  hasColumnNames <- !is.null(colnames(values))
  colnames(values) <- colnames(values) %||% paste0("C", seq_len(ncol(values)))
  list(values = values, keys = keys, hasColumnNames = hasColumnNames, arg = arg)
}

# The fields that contain proportions in the results of methprism, of the packages that it has
# drop-ins for, and of sva.
proportionFields <- c("proportions", "Omega", "estF", "prop", "sv")

extractProportions <- function(x) {
  if (isS4(x)) {
    return(if (isS4Class(x, "DataFrame")) asBaseDataFrame(x) else x)
  }
  if (is.list(x) && !is.data.frame(x)) {
    Find(Negate(is.null), getSelectedFit(x)[proportionFields])
  } else {
    x
  }
}

# Drops the columns of `frame` that identify samples. Other text columns are kept so that the caller
# rejects them, because they may be intended as covariates.
dropIdentifierColumns <- function(frame, keys) {
  isIdKey <- function(key) {
    key$isIdentifier ||
      (key$isText && !anyDuplicated(key$names)) ||
      (key$kind == "rowNumbers" && !anyDuplicated(key$names) && !all(key$names %in% 0:1))
  }
  frame[!names(frame) %in% unlist(lapply(Filter(isIdKey, keys), `[[`, "columnName"))]
}

# Returns `table$values` with its rows in the order of `samples`.
alignProportions <- function(table, samples) {
  rows <- matchSampleRows(table$keys, nrow(table$values), samples, table$arg)
  values <- if (identical(rows, seq_len(nrow(table$values)))) {
    table$values
  } else {
    table$values[rows, , drop = FALSE]
  }
  # A numeric column whose values match all sample names is an identifier, whatever its name.
  matchedKeys <- Filter(
    function(key) any(key$columnName %in% colnames(values)) && matchesAllSamples(key, samples),
    table$keys
  )
  if (length(matchedKeys) == 0) {
    return(values)
  }
  values[, !colnames(values) %in% unlist(lapply(matchedKeys, `[[`, "columnName")), drop = FALSE]
}

# Returns the sample index defined by the rows of `table`.
getTableSamples <- function(table) {
  buildSampleIndex(table$keys, nrow(table$values), table$arg)
}

# Returns `table$values` with the names of `samples` as row names.
getNamedProportions <- function(table, samples = getTableSamples(table)) {
  setDimnames(table$values, samples$names, colnames(table$values))
}

asProportionMatrix <- function(proportions, arg) {
  getNamedProportions(asProportionTable(proportions, arg))
}

# Returns the columns `types` of `table` as fractions, with rows aligned to `samples` unless that is
# NULL.
asCompositionMatrix <- function(table, types, samples = NULL) {
  arg <- table$arg
  values <- if (is.null(samples)) getNamedProportions(table) else alignProportions(table, samples)
  if (!table$hasColumnNames && ncol(values) == length(types)) {
    colnames(values) <- types
  }
  if (!setequal(colnames(values), types) || anyDuplicated(colnames(values))) {
    stopWith(
      "cellType",
      sprintf(
        "The cell types of `%s` must be %s, each in one column.",
        arg,
        formatNames(types, 20)
      ),
      x = if (!all(types %in% colnames(values))) {
        sprintf("Missing cell types: %s.", formatNames(setdiff(types, colnames(values)), 20))
      },
      x = if (!all(colnames(values) %in% types)) {
        sprintf("Unexpected cell types: %s.", formatNames(setdiff(colnames(values), types), 20))
      },
      i = "Rename, sum or remove columns so that the column names match the expected cell types."
    )
  }
  asFractions(values[, match(types, colnames(values)), drop = FALSE], arg)
}

asFractions <- function(values, arg) {
  bounds <- range(values, 0, na.rm = TRUE)
  if (bounds[2] > 1.5 && bounds[2] <= 105) {
    informWith("percent", sprintf("Reading `%s` as percentages.", arg))
    values <- values / 100
    bounds <- bounds / 100
  }
  if (bounds[1] < -0.5 || bounds[2] > 1.5) {
    stopWith(
      "scale",
      sprintf(
        "`%s` must contain fractions or percentages, but ranges from %.3g to %.3g.",
        arg,
        bounds[1],
        bounds[2]
      )
    )
  }
  values
}

getSelectedFit <- function(fit) {
  if (isS3Class(fit, "KChoice")) fit$fits[[as.character(fit$k)]] else fit
}

# Returns a proportion table for each of `fits`, except for K = 1, whose proportions are constant.
getProportionsByK <- function(fits) {
  if (isS3Class(fits, "KChoice")) {
    fits <- checkResult(fits, "KChoice", "`chooseK()`")$fits
  }
  isListOfFits <- rlang::is_bare_list(fits) && !any(names(fits) %in% proportionFields)
  tables <- lapply(if (isListOfFits) unname(fits) else list(fits), asProportionTable, "fits")
  isVarying <- function(table) ncol(table$values) > 1 || any(table$values != 1, na.rm = TRUE)
  tables <- Filter(isVarying, tables)
  if (length(tables) == 0) {
    stopWith("argument", "`fits` must contain a fit with more than one component.")
  }
  tables
}

asOptionalProportionTable <- function(proportions, arg) {
  if (!is.null(proportions)) asProportionTable(proportions, arg)
}
