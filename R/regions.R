#' Add up reads over regions
#'
#' Sequencing of plasma, and nanopore sequencing, often leave only a few reads at each CpG.
#' Libraries for such data therefore describe regions, over which many CpGs are added up.
#' `sumRegions()` does that for your sorted cells, so that you can select a library of regions from
#' them.
#'
#' You need not do it for the samples that you deconvolve. When a library's rows are regions,
#' [deconvolve()] adds up each sample's reads over them. A published atlas of regions can be read
#' with [readLibrary()].
#'
#' A region includes both its ends, and a CpG belongs to it if its C does. Positions count from 1,
#' except in a BED file, whose starts count from 0. A table is taken for BED if its name ends in
#' `.bed`, if it has no header or the column `chromStart`, or if a region starts at 0 or where the
#' one before it ends.
#'
#' Only CpGs may be added up. If the sites of `x` lie so close together that most must be other
#' cytosines, as in Bismark's output with `--CX`, you get an error. At a low depth the spacing
#' cannot show this, so give a file of the CpG context.
#'
#' A wrong genome build cannot be told from sums over regions. Declare the builds, with `genome` in
#' [readMethylation()] and [readLibrary()] or in your ranges, and a difference will be an error.
#'
#' @param x Sequencing data in any form in [methprism-inputs]. Betas with positions also work, and
#'   are averaged.
#' @param regions The regions: a data frame of `chr`, `start` and `end`, the path of such a table
#'   or of a BED file, `GRanges`, names such as `"chr1:1000-1500"`, or a library of regions. A
#'   number cuts the whole genome into windows of that many bases.
#' @inheritParams cellLibrary
#' @return A [Methylation] object with a row for each region in which `x` has data.
#' @seealso [selectOptimal()]
#' @examples
#' path <- tempfile(fileext = ".cov")
#' writeLines(c("chr1 100 100 80 8 2", "chr1 140 140 50 1 1", "chr1 900 900 0 0 5"), path)
#' sumRegions(path, c("chr1:1-500", "chr1:501-1000"))
#' @export
sumRegions <- function(x, regions, assay = NULL) {
  checkRequired(x, regions)
  width <- if (is.numeric(regions)) checkCount(regions, 4)
  regions <- if (is.null(width)) asRegions(regions)
  rowFilter <- if (is.null(width)) newRowFilter(formatSiteNames(regions), function() list(regions))
  input <- preloadInput(openInput(x, "x", assay, rowFilter = rowFilter))
  sites <- requireRowPositions(input)
  regions <- regions %||% buildGenomicWindows(sites, width)
  input <- applyCpgMatches(
    input,
    matchSites(input, sites, regions, "`regions`"),
    formatSiteNames(regions),
    nrow(regions)
  )
  matchedIndices <- input$cpgs$targetIndices
  if (is.null(width) && length(matchedIndices) < nrow(regions)) {
    informWith(
      "absent",
      sprintf(
        "`x` has no data in %s of the %s.",
        formatNumber(nrow(regions) - length(matchedIndices)),
        formatCount(nrow(regions), "region")
      )
    )
  }
  rowCount <- input$cpgs$count + length(input$cpgs$extra$row)
  blocks <- lapply(
    splitIntoChunks(seq_along(input$columns), computeBlockExtent(1, 4 * rowCount)),
    function(samples) {
      checkBlock(readCpgs(input, samples = samples))
    }
  )
  bindField <- function(field, rows = NULL) {
    setDimnames(do.call(cbind, lapply(blocks, `[[`, field)), rows, input$samples$names)
  }
  positions <- newPositions(
    regions$chr[matchedIndices],
    regions$pos[matchedIndices],
    attr(regions, "genome") %||% attr(sites, "genome"),
    regions$end[matchedIndices]
  )
  phenotypes <- getInputPhenotypes(input)
  if (!input$reader$hasReads) {
    return(newMethylation(
      replaceNanWithNa(bindField("values", input$cpgs$names)),
      positions = positions,
      phenotypes = phenotypes
    ))
  }
  coverage <- bindField("coverage")
  # Rounding removes the floating-point error from dividing by the coverage.
  methylated <- replace(round(bindField("values") * coverage, 6), coverage == 0, 0)
  newMethylation(NULL, methylated, coverage, positions, phenotypes)
}

buildGenomicWindows <- function(sites, width) {
  windows <- sort(unique(computeSiteKeys(sites$chr, (sites$pos - 1) %/% width * width)))
  chr <- structure(
    as.integer(windows %/% chromosomeKeyStride),
    levels = levels(sites$chr),
    class = "factor"
  )
  zeroBasedStarts <- windows %% chromosomeKeyStride
  newPositions(chr, as.integer(zeroBasedStarts + 1), end = as.integer(zeroBasedStarts + width))
}

asRegions <- function(x) {
  regions <- if (isS3Class(x, "CellLibrary")) {
    x$positions %||% asRegions(rownames(x))
  } else if (is.character(x) && hasSiteNames(x) && !file.exists(x[1])) {
    parseSiteNames(x)
  } else if (rlang::is_string(x)) {
    readRegions(openFileSource(x))
  } else if (isS3Class(x, "data.frame") || isS4Class(x, "DataFrame")) {
    frame <- Filter(isAtomicVector, asBaseDataFrame(x))
    readRegions(openFrameSource(frame, "`regions`"), attr(x, "genome"))
  } else {
    getRangePositions(x, NULL)
  }
  if (!areRegions(regions) || !isTRUE(all(regions$pos <= regions$end))) {
    stopInvalidArgument(
      "regions",
      "regions, each with a chromosome, a start and an end >= start",
      x
    )
  }
  subsetPositions(regions, !duplicated(formatSiteNames(regions)))
}

readRegions <- function(source, genome = NULL) {
  dataset <- callCore(core_read_regions, source)
  regions <- getDatasetPositions(dataset$parts[[1]])
  if (!is.null(regions)) {
    genome <- genome %||% attr(regions, "genome") %||% detectGenomeBuild(dataset$genomeLines)
    structure(regions, genome = genome)
  }
}
