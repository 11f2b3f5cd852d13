# Matches the rows of an input to a library's CpGs or regions by genomic position.

# Reads within this many bases of a target CpG are used to validate the genome build.
siteWindowRadius <- 25

# Returns numeric sort keys for `positions`, with NA for those not on `chromosomes`.
computePositionKeys <- function(positions, chromosomes, pos = positions$pos) {
  computeSiteKeys(
    match(normalizeChromosomeNames(levels(positions$chr)), chromosomes)[positions$chr],
    pos
  )
}

# The key offset between consecutive chromosomes, which exceeds any chromosome length.
chromosomeKeyStride <- 2^32

# Returns a unique key for each base. `chr` is an integer or a factor.
computeSiteKeys <- function(chr, pos) {
  as.integer(chr) * chromosomeKeyStride + pos
}

# Returns the indices of each key (`rows`) and interval (`targets`) with `first <= key <= last`.
findKeysInIntervals <- function(keys, first, last) {
  callCore(core_find_keys_in_intervals, as.double(keys), as.double(first), as.double(last))
}

# The positional equivalent of `matchIds()`. `sites` are the positions of the rows of `input`.
matchSites <- function(input, sites, targets, targetLabel) {
  checkBuilds(
    attr(sites, "genome"),
    attr(targets, "genome"),
    sprintf("`%s`", input$arg),
    targetLabel
  )
  chromosomes <- unique(normalizeChromosomeNames(levels(targets$chr)))
  inputKeys <- computePositionKeys(sites, chromosomes)
  targetKeys <- computePositionKeys(targets, chromosomes)
  candidates <- findKeysInIntervals(
    inputKeys,
    targetKeys - siteWindowRadius,
    computePositionKeys(targets, chromosomes, targets$end %||% targets$pos) + siteWindowRadius
  )
  if (areRegions(targets)) {
    return(matchRegions(input, sites, targets, candidates, targetLabel))
  }
  # Offset 1 is the CpG's reverse-strand C, unless that position is itself in `targets`.
  offsets <- inputKeys[candidates$rows] - targetKeys[candidates$targets]
  isMatch <- offsets == 0 | (offsets == 1 & !inputKeys[candidates$rows] %in% targetKeys)
  checkSameBuild(input, candidates, isMatch, offsets, length(targetKeys), targetLabel)
  subsetResultRows(candidates, isMatch)
}

# If the genome builds agree, a CpG with reads within `siteWindowRadius` bases almost always has
# reads at its exact position.
checkSameBuild <- function(input, candidates, isMatch, offsets, targetCount, targetLabel) {
  stopTooFewMatches <- function(subject, matchCount) {
    stopWith(
      "genome",
      sprintf(
        "%s has data at only %s of the %s of %s.",
        subject,
        formatNumber(matchCount),
        formatCount(targetCount, "CpG"),
        targetLabel
      ),
      i = if (sum(offsets == -1) > max(sum(isMatch), 0.3 * length(unique(candidates$targets)))) {
        "The positions are 1 base too low, so they may be 0-based. See `?readMethylation`."
      } else {
        paste("The genome builds probably differ.", genomeBuildHint)
      }
    )
  }
  matchCount <- length(unique(candidates$targets[isMatch]))
  if (matchCount < max(0.4 * length(unique(candidates$targets)), 1)) {
    stopTooFewMatches(sprintf("`%s`", input$arg), matchCount)
  }
  if (input$samples$count == 1) {
    return(invisible())
  }
  # One file of a cohort may use a different build. 500 CpGs are sufficient to detect that.
  isSampled <- candidates$targets %in% utils::head(unique(candidates$targets), 500)
  isObserved <- !is.na(readRows(input, candidates$rows[isSampled])$values)
  countCoveredCpgs <- function(rows) {
    colSums(rowsum(isObserved * rows, candidates$targets[isSampled]) > 0)
  }
  isOtherBuild <- countCoveredCpgs(TRUE) >= 20 &
    countCoveredCpgs(isMatch[isSampled]) < 0.15 * countCoveredCpgs(TRUE)
  if (any(isOtherBuild)) {
    values <- readRows(input, candidates$rows[isMatch], which(isOtherBuild)[1])$values
    subject <- sprintf(
      "In `%s`, %s",
      input$arg,
      formatNames(getSampleLabels(input$samples)[isOtherBuild][1])
    )
    stopTooFewMatches(subject, length(unique(candidates$targets[isMatch][!is.na(values)])))
  }
}

# Returns the `candidates` whose row is within its region.
matchRegions <- function(input, sites, regions, candidates, targetLabel) {
  if (areRegions(sites)) {
    # Allow 1 base for 0-based versus 1-based coordinates. If a row equals the region, other rows
    # within that region are excluded.
    startOverhang <- regions$pos[candidates$targets] - sites$pos[candidates$rows]
    endOverhang <- sites$end[candidates$rows] - regions$end[candidates$targets]
    isSameRegion <- abs(startOverhang) <= 1 & abs(endOverhang) <= 1
    isInside <- isSameRegion |
      (startOverhang <= 1 &
        endOverhang <= 1 &
        !candidates$targets %in% candidates$targets[isSameRegion])
  } else {
    pos <- sites$pos[candidates$rows]
    checkCpgSpacing(computeSiteKeys(sites$chr[candidates$rows], pos), input$arg)
    isNearBoundary <- pos < regions$pos[candidates$targets] + siteWindowRadius |
      pos > regions$end[candidates$targets] - siteWindowRadius
    boundaryRows <- unique(candidates$rows[isNearBoundary])
    pos[isNearBoundary] <- shiftToForwardStrand(input, sites, boundaryRows)$pos[match(
      candidates$rows[isNearBoundary],
      boundaryRows
    )]
    isInside <- pos >= regions$pos[candidates$targets] & pos <= regions$end[candidates$targets]
  }
  if (!any(isInside)) {
    stopWith(
      "genome",
      sprintf(
        "`%s` has no data within any of the %s of %s.",
        input$arg,
        formatCount(nrow(regions), "region"),
        targetLabel
      ),
      i = "The genome builds or the chromosome names may differ."
    )
  }
  subsetResultRows(candidates, which(isInside))
}

# Sites are matched by exact position, but a region would also sum the non-CpG cytosines within it.
checkCpgSpacing <- function(keys, arg) {
  if (unwrapCoreResult(core_includes_non_cpgs(sort(unique(utils::head(keys, 1e5)))))) {
    stopWith(
      "file",
      sprintf("The sites of `%s` are too densely spaced: most must be outside CpGs.", arg),
      i = "Region sums require CpG sites only. Run the methylation caller for the CpG context."
    )
  }
}
