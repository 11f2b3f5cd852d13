# Joins `Methylation` objects into one cohort. `labels` identify the `datasets` in messages.

joinDatasets <- function(datasets, labels) {
  if (length(datasets) == 1) {
    return(datasets[[1]])
  }
  dataTypes <- lapply(datasets, function(dataset) {
    c(is.null(dataset$betas), length(dataset$positions))
  })
  mismatchIndex <- match(2, match(dataTypes, unique(dataTypes)))
  if (!is.na(mismatchIndex)) {
    stopWith(
      "file",
      sprintf(
        "%s and %s contain different data types, and cannot be joined into one cohort.",
        labels[1],
        labels[mismatchIndex]
      ),
      i = "Read the files of each data type in a separate call."
    )
  }
  if (is.null(datasets[[1]]$betas)) joinReads(datasets, labels) else joinBetas(datasets, labels)
}

# Returns the sorted union of the `positions` of `datasets`, and each dataset's `rows` in the union.
unitePositions <- function(datasets, labels) {
  positions <- lapply(datasets, `[[`, "positions")
  genomes <- lapply(positions, attr, "genome")
  firstDeclared <- Position(Negate(is.null), genomes, nomatch = 1)
  Map(checkBuilds, genomes, genomes[firstDeclared], labels, labels[firstDeclared], list(NULL))
  combined <- data.table::rbindlist(positions)
  keys <- normalizeChromosomeNames(levels(combined$chr))
  levels(combined$chr) <- levels(combined$chr)[match(keys, keys)]
  rows <- data.table::frankv(combined, ties.method = "dense")
  firstRows <- replace(integer(max(rows, 0)), rows, seq_along(rows))
  rowCounts <- vapply(positions, nrow, 1L)
  list(
    positions = structure(subsetPositions(combined, firstRows), genome = genomes[[firstDeclared]]),
    rows = Map(
      function(count, last) rows[last - count + seq_len(count)],
      rowCounts,
      cumsum(rowCounts)
    )
  )
}

joinReads <- function(datasets, labels) {
  sites <- unitePositions(datasets, labels)
  joinField <- function(field) {
    bindColumnsAtRows(lapply(datasets, `[[`, field), sites$rows, nrow(sites$positions), 0)
  }
  newMethylation(NULL, joinField("methylated"), joinField("coverage"), sites$positions)
}

joinBetas <- function(datasets, labels) {
  betas <- Map(
    function(dataset, label) openInput(dataset$betas, label)$reader$betas,
    datasets,
    labels
  )
  ids <- lapply(betas, rownames)
  labelsWithoutIds <- labels[lengths(ids) == 0]
  if (length(labelsWithoutIds) > 0) {
    stopWith(
      "match",
      sprintf("%s has no CpG IDs, which are required to join files.", labelsWithoutIds[1])
    )
  }
  # An ID that is duplicated within a dataset gets one row per occurrence.
  keys <- lapply(ids, function(ids) if (anyDuplicated(ids)) make.unique(ids, "\n") else ids)
  allKeys <- Reduce(
    function(allKeys, ids) if (identical(allKeys, ids)) allKeys else union(allKeys, ids),
    keys
  )
  rows <- lapply(keys, function(ids) {
    if (identical(allKeys, ids)) seq_along(allKeys) else match(ids, allKeys)
  })
  joined <- bindColumnsAtRows(betas, rows, length(allKeys), NA_real_, sub("\n.*", "", allKeys))
  phenotypes <- lapply(datasets, `[[`, "phenotypes")
  newMethylation(
    joined,
    positions = if (!is.null(datasets[[1]]$positions)) {
      sites <- unitePositions(datasets, labels)
      subsetPositions(sites$positions, unlist(sites$rows)[match(seq_along(allKeys), unlist(rows))])
    },
    phenotypes = if (all(lengths(phenotypes) > 0)) {
      table <- data.table::rbindlist(phenotypes, fill = TRUE)
      data.frame(table, row.names = make.unique(colnames(joined)), check.names = FALSE)
    }
  )
}

# Column-binds `matrices` into `rowCount` rows. Matrix `i` is written to `rows[[i]]`, and all other
# elements are `fill`.
bindColumnsAtRows <- function(matrices, rows, rowCount, fill, ids = NULL) {
  columnCounts <- vapply(matrices, ncol, 1L)
  checkLimit(as.double(rowCount) * sum(columnCounts), "values in one matrix")
  joined <- matrix(fill, rowCount, sum(columnCounts))
  for (i in seq_along(matrices)) {
    joined[rows[[i]], sum(columnCounts[seq_len(i - 1)]) + seq_len(columnCounts[i])] <- matrices[[i]]
  }
  setDimnames(joined, ids, unlist(lapply(matrices, colnames), use.names = FALSE))
}
