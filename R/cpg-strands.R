# Merges the two strands of a CpG in read counts that have no strand information.

# Returns the positions of `rows` in `sites`, with each G shifted to the C of its CpG.
# Adjacent positions are paired only if exactly one pairing is consistent with the reads.
shiftToForwardStrand <- function(input, sites, rows = seq_len(nrow(sites))) {
  sites <- subsetPositions(sites, rows)
  if (areRegions(sites) || !input$reader$hasReads) {
    return(sites)
  }
  keys <- computeSiteKeys(sites$chr, sites$pos)
  pairs <- callCore(core_find_adjacent_keys, keys)
  if (length(pairs$lower) == 0) {
    return(sites)
  }
  isDiscordant <- areReadsDiscordant(input, rows[pairs$lower], rows[pairs$upper])
  sites$pos <- sites$pos - callCore(core_infer_reverse_strands, keys, isDiscordant)
  sites
}

# Returns whether methylation differs between `rows[i]` and `otherRows[i]`, by a chi-squared test
# over all samples at p < 1e-5.
areReadsDiscordant <- function(input, rows, otherRows) {
  readFractions <- function(rows, samples) {
    block <- readRows(input, rows, samples)
    list(fractions = block$values, coverage = block$coverage)
  }
  statistic <- degreesOfFreedom <- numeric(length(rows))
  for (samples in splitIntoChunks(
    seq_along(input$columns),
    computeBlockExtent(1, 4 * length(rows))
  )) {
    sums <- callCore(
      core_sum_chi_squares,
      readFractions(rows, samples),
      readFractions(otherRows, samples)
    )
    statistic <- statistic + sums$statistic
    degreesOfFreedom <- degreesOfFreedom + sums$degreesOfFreedom
  }
  statistic >
    stats::qchisq(1e-5, seq_len(input$samples$count), lower.tail = FALSE)[pmax(degreesOfFreedom, 1)]
}
