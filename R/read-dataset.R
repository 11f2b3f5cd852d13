# Converts the datasets that the core parses to `Methylation` objects, and reports omitted data.

# Rows that do not pass `rowFilter` may be absent from the results. `label` identifies all `sources`
# in messages.
readSources <- function(sources, label, rowFilter = NULL, format = NULL, columns = NULL) {
  parseSources <- function(sources, intervals) {
    request <- list(
      format = format,
      roles = as.list(rep(names(columns), lengths(columns))),
      columns = as.list(do.call(c, lapply(unname(columns), as.list))),
      ids = rowFilter$ids,
      intervals = intervals
    )
    callCore(core_read_methylation, unname(sources), request)
  }
  datasets <- parseSources(sources, NULL)
  # Resolving positions may load an annotation package, so it is deferred until a file requires
  # them.
  isPending <- lengths(datasets) == 0
  if (any(isPending)) {
    datasets[isPending] <- parseSources(sources[isPending], listIntervals(rowFilter))
  }
  Map(convertDataset, datasets, sources, label, list(rowFilter))
}

convertDataset <- function(dataset, source, label = source$label, rowFilter = NULL) {
  informOmittedData <- function(cause, template, ...) {
    informWith(cause, sprintf(template, label, ...))
  }
  if (length(dataset$omittedColumns) > 0) {
    omitted <- formatNames(unique(dataset$omittedColumns))
    informOmittedData("columns", "Ignoring non-sample columns of %s: %s.", omitted)
  }
  if (dataset$hasOmittedSections) {
    informOmittedData("columns", "Ignoring the sections after the sample table in %s.")
  }
  if (dataset$hasOmittedRows) {
    informOmittedData("rows", "Ignoring rows of %s that are not CpG methylation calls.")
  }
  datasets <- lapply(dataset$parts, convertDatasetPart, source, dataset$phenotypes)
  data <- joinDatasets(datasets, rep(source$label, length(datasets)))
  if (dataset$isBaseAmbiguous) {
    data$positions <- resolveCoordinateBase(data$positions, rowFilter, source$label)
  }
  setGenomeBuild(data, detectGenomeBuild(dataset$genomeLines), source$path)
}

convertDatasetPart <- function(part, source, phenotypes) {
  samples <- if (!identical(part$samples, "")) restoreEncoding(part$samples, c("", source$names))
  positions <- getDatasetPositions(part)
  if (length(part$values) == 2) {
    reads <- lapply(part$values, setDimnames, NULL, samples)
    return(newMethylation(NULL, reads[[1]], reads[[2]], positions))
  }
  betas <- part$values[[1]]
  ids <- if (length(part$ids) > 0) {
    part$ids
  } else if (!is.null(positions)) {
    formatSiteNames(positions)
  }
  if (!is.null(part$frameBetas)) {
    columns <- source$columns[part$frameBetas]
    betas <- callCore(core_bind_columns, columns, length(columns[[1]]))
    ids <- if (length(part$frameId) > 0) formatIdentifiers(source$columns[[part$frameId]])
  }
  phenotypes <- if (length(phenotypes) > 0) {
    structure(list2DF(lapply(phenotypes, parsePhenotypeColumn)), row.names = make.unique(samples))
  }
  newMethylation(setDimnames(betas, ids, samples), positions = positions, phenotypes = phenotypes)
}

getDatasetPositions <- function(part) {
  if (length(part$pos) > 0 || length(part$values) == 2) {
    end <- if (length(part$end) > 0) part$end
    newPositions(part$chr, part$pos, normalizeValues(part$genomes), end)
  }
}

parsePhenotypeColumn <- function(text) {
  values <- convertSheetColumn(text)
  if (is.numeric(values)) values else replace(text, !nzchar(text), NA)
}

# Returns `text` with missing-value markers replaced by NA and, if all values are numeric, decimal
# commas replaced by points.
normalizeValues <- function(text) {
  text <- unwrapCoreResult(core_normalize_values(enc2utf8(as.character(text))))
  replace(text, text == "NA", NA)
}
