# Genomic positions: a data frame of `chr` (a factor) and `pos` (the 1-based position of the CpG's
# forward-strand C). Regions are the closed intervals from `pos` to `end`.

newPositions <- function(chr, pos, genome = NULL, end = NULL) {
  genome <- unique(genome[!is.na(genome)])
  structure(
    list2DF(c(list(chr = as.factor(chr), pos = pos), if (!is.null(end)) list(end = end))),
    genome = if (length(genome) == 1) genome
  )
}

subsetPositions <- function(positions, rows) {
  if (!is.null(positions)) {
    newPositions(
      positions$chr[rows],
      positions$pos[rows],
      attr(positions, "genome"),
      positions$end[rows]
    )
  }
}

areRegions <- function(positions) {
  !is.null(positions$end)
}

# Returns TRUE if more than half of the ranges are wider than one CpG.
areRegionRanges <- function(start, end) {
  length(end) > 0 && isTRUE(mean(end - start > 2, na.rm = TRUE) > 0.5)
}

normalizeChromosomeNames <- function(names) {
  unwrapCoreResult(core_normalize_chromosomes(as.character(names)))
}

formatSiteNames <- function(positions) {
  chr <- paste0("chr", normalizeChromosomeNames(levels(positions$chr)), ":")[positions$chr]
  paste0(
    chr,
    as.integer(positions$pos),
    if (areRegions(positions)) paste0("-", as.integer(positions$end))
  )[seq_along(chr)]
}

# Returns the positions of a `GRanges`, a `GPos` or a `GRangesList` with one range per row, and NULL
# for any other `ranges`.
getRangePositions <- function(ranges, ids) {
  if (isS4Class(ranges, "GRangesList") && all(S4Vectors::elementNROWS(ranges) == 1)) {
    ranges <- BiocGenerics::unlist(ranges, use.names = FALSE)
  }
  if (!isS4Class(ranges, "GenomicRanges")) {
    return(NULL)
  }
  pos <- BiocGenerics::start(ranges)
  end <- NULL
  # The strand and width of an array probe describe its design, and do not shift the CpG position.
  if (!hasProbeIds(ids)) {
    end <- if (areRegionRanges(pos, BiocGenerics::end(ranges))) BiocGenerics::end(ranges)
    isReverse <- S4Vectors::decode(BiocGenerics::strand(ranges) == "-")
    pos <- pos - (isReverse & BiocGenerics::width(ranges) == 1)
  }
  chr <- S4Vectors::decode(GenomicRanges::seqnames(ranges))
  newPositions(chr, pos, unname(GenomeInfoDb::genome(ranges)), end)
}

findColumnByPattern <- function(table, pattern) {
  Find(Negate(is.null), table[matchesPattern(names(table), pattern)])
}

findRoleColumn <- function(table, role) {
  Find(Negate(is.null), table[describeColumnNames(names(table))$role == role])
}

# Returns the positions in `table`, which annotates the rows `ids`, or NULL if it has no coordinate
# columns. Coordinates are 1-based, as in Bioconductor.
getColumnPositions <- function(table, ids) {
  roles <- rlang::set_names(c("chr", "pos", "start", "end", "strand"))
  columns <- lapply(roles, findRoleColumn, table = table)
  start <- columns$pos %||% columns$start
  if (is.null(columns$chr) || !is.numeric(start)) {
    return(NULL)
  }
  if (hasProbeIds(ids)) {
    return(newPositions(columns$chr, start, attr(table, "genome")))
  }
  hasRegions <- areRegionRanges(start, columns$end)
  strandOffset <- if (!hasRegions && !is.null(columns$strand)) {
    columns$strand %in% "-" & (columns$end %||% start) == start
  } else {
    0L
  }
  newPositions(
    columns$chr,
    start - strandOffset,
    attr(table, "genome"),
    if (hasRegions) columns$end
  )
}

# Parses `names` such as "chr1:10469" and "chr1:10469-10800" to positions.
parseSiteNames <- function(names) {
  sites <- unwrapCoreResult(core_parse_sites(names))
  chr <- substr(names, 1, sites$length)
  if (areRegionRanges(sites$start, sites$end)) {
    return(newPositions(chr, sites$start, end = pmax(sites$start, sites$end, na.rm = TRUE)))
  }
  # A CpG is two bases wide, so `end - start == 2` implies a 0-based start.
  newPositions(chr, sites$start + (sites$end - sites$start) %in% 2)
}
