# Aligns phenotype tables and grouping vectors with a sample index.

# Converts a table, or a container's phenotypes, to a base data frame. Returns NULL otherwise.
asPhenotypeTable <- function(data) {
  if (isExperiment(data)) {
    return(getExperimentComponents(data)$phenotypes())
  }
  if (isS4Class(data, "DataFrame") || (!isS4(data) && (is.data.frame(data) || is.matrix(data)))) {
    table <- as.data.frame(asBaseDataFrame(data))
    isInteger64 <- vapply(table, isS3Class, TRUE, "integer64")
    table[isInteger64] <- lapply(table[isInteger64], convertInteger64)
    table
  }
}

# Returns the aligned `table`, its original `keys`, the `samples`, their original `rows`, and
# `isReordered`. If `data` is NULL, uses `attached`, the phenotypes of the methylation data.
alignPhenotypes <- function(data, samples, attached = NULL, arg = "data") {
  table <- attached %||% list2DF(nrow = samples$count)
  keys <- list()
  rows <- seq_len(samples$count)
  if (!is.null(data)) {
    table <- asPhenotypeTable(data) %||%
      stopInvalidArgument(arg, "a data frame with a row for each sample", data)
    keys <- extractSampleKeys(if (is.matrix(data)) data else table)
    rows <- matchSampleRows(keys, nrow(table), samples, arg)
    table <- if (identical(rows, seq_len(nrow(table)))) table else table[rows, , drop = FALSE]
  }
  list(table = table, keys = keys, samples = samples, rows = rows, isReordered = is.unsorted(rows))
}

alignInputPhenotypes <- function(data, input) {
  alignPhenotypes(data, input$samples, if (is.null(data)) getInputPhenotypes(input))
}

# Returns each sample's index in an external variable. An unnamed variable may follow the order of
# the samples or of `data`, so those orders must be equal.
matchExternalRows <- function(keys, count, phenotypes, arg) {
  samples <- phenotypes$samples
  rows <- matchSampleRows(keys, count, samples, arg)
  if (phenotypes$isReordered && !any(vapply(keys, matchesAllSamples, TRUE, samples))) {
    stopWith(
      "match",
      sprintf(
        "`%s` has no sample names, and `data` is not in the order of `%s`.",
        arg,
        samples$arg
      ),
      i = sprintf("Add `%s` to `data` as a column.", arg)
    )
  }
  checkSameOrder(stats::setNames(list(phenotypes$keys, keys), c("data", arg)), samples)
  rows
}

# A `table` without sample names is matched by position. If `data` was reordered, signals a message,
# or an error if the first column of `table` equals a column of `data`.
checkUnnamedTableOrder <- function(table, phenotypes) {
  if (
    !phenotypes$isReordered || any(vapply(table$keys, matchesAllSamples, TRUE, phenotypes$samples))
  ) {
    return(invisible())
  }
  firstColumn <- unname(table$values[, 1])
  isCopy <- function(column) {
    is.numeric(column) && isTRUE(all.equal(as.vector(column), firstColumn[phenotypes$rows]))
  }
  summary <- sprintf(
    "`%s` has no sample names, and `data` is not in the order of `%s`.",
    table$arg,
    phenotypes$samples$arg
  )
  if (length(unique(firstColumn)) > 2 && any(vapply(phenotypes$table, isCopy, TRUE))) {
    stopWith(
      "match",
      summary,
      i = sprintf(
        "`%s` is probably a subset of `data`. Include the column of sample names in the subset.",
        table$arg
      )
    )
  }
  informWith(
    "order",
    summary,
    i = sprintf(
      "The rows of `%s` are assumed to be in the order of `%s`.",
      table$arg,
      phenotypes$samples$arg
    )
  )
}

# Returns each sample's typed label. `groups` is a phenotype column name, a vector or NULL.
resolveSampleGroups <- function(groups, phenotypes, arg) {
  if (rlang::is_string(groups)) {
    name <- checkChoice(groups, names(phenotypes$table), arg)
    return(coerceLabels(phenotypes$table[[name]], name))
  }
  if (!is.null(groups)) {
    groups <- checkVector(groups, arg)
    coerceLabels(
      groups[matchExternalRows(extractSampleKeys(groups), length(groups), phenotypes, arg)],
      arg
    )
  }
}

# Returns each sample's block label, or NULL if `block` is NULL.
resolveBlockLabels <- function(block, phenotypes) {
  resolveSampleGroups(block, phenotypes, "block")
}
