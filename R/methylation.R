#' Methylation data read from files
#'
#' [readMethylation()] and [preprocessArrays()] return a `Methylation` object. It keeps your
#' measurements together with the samples' phenotypes and the CpGs' positions, and you can pass it
#' to any function in place of a matrix.
#'
#' It behaves like a matrix of beta values (methylated fractions, from 0 to 1) with CpGs in rows and
#' samples in columns. `x[1:100, ]`, `head()`, `dim()` and `colnames<-` all work, and keep the
#' phenotypes and positions in step. `as.matrix()` gives the beta values, and
#' `as(x, "SummarizedExperiment")` gives a Bioconductor container.
#'
#' @param x A `Methylation` object.
#' @param i,j The CpGs (`i`) and the samples (`j`) to keep, by name, by number or as `TRUE` and
#'   `FALSE`.
#' @param value The new names of the CpGs and samples. Sequenced sites are named by their positions,
#'   and cannot be renamed.
#' @param drop,... Unused.
#' @return A `Methylation` object is a plain list, whose elements depend on the data.
#'   * From arrays, it holds the matrix `betas`, and any `phenotypes` that the file gave. A table of
#'     beta values without probe IDs has `positions` too.
#'   * From sequencing, it holds the matrices `methylated` (the reads that were methylated) and
#'     `coverage` (all reads), and the `positions` of the sites or regions.
#' @examples
#' path <- tempfile(fileext = ".csv")
#' write.csv(simulateMixtures("bloodEPIC", samples = 3)$betas, path)
#' samples <- readMethylation(path)
#' colnames(samples) <- c("Ann", "Bob", "Cem")
#' head(samples[, c("Cem", "Ann")])
#' @name Methylation
#' @aliases coerce,Methylation,SummarizedExperiment-method
NULL

newMethylation <- function(
  betas = NULL,
  methylated = NULL,
  coverage = NULL,
  positions = NULL,
  phenotypes = NULL
) {
  fields <- list(
    formatVersion = formatVersion,
    betas = betas,
    methylated = methylated,
    coverage = coverage,
    positions = positions,
    phenotypes = phenotypes
  )
  structure(fields, class = "Methylation")
}

newMethylationReader <- function(x) {
  hasReads <- is.null(x$betas)
  newAssayReader(
    if (hasReads) list(x$methylated, x$coverage) else list(x$betas),
    if (hasReads) "reads" else "betas",
    phenotypes = function() x$phenotypes,
    positions = function() x$positions
  )
}

#' @rdname Methylation
#' @export
`[.Methylation` <- function(x, i, j, ..., drop = FALSE) {
  if (nargs() == 2) {
    return(unclass(x)[i])
  }
  rows <- if (missing(i)) seq_len(nrow(x)) else resolveSubscript(i, rownames(x), nrow(x), "CpG")
  samples <- colnames(x$betas %||% x$coverage)
  columns <- if (missing(j)) seq_len(ncol(x)) else resolveSubscript(j, samples, ncol(x), "sample")
  newMethylation(
    x$betas[rows, columns, drop = FALSE],
    x$methylated[rows, columns, drop = FALSE],
    x$coverage[rows, columns, drop = FALSE],
    subsetPositions(x$positions, rows),
    x$phenotypes[columns, , drop = FALSE]
  )
}

#' @export
dim.Methylation <- function(x) {
  dim(x$betas %||% x$coverage)
}

#' @export
dimnames.Methylation <- function(x) {
  if (is.null(x$betas)) {
    list(formatSiteNames(x$positions), colnames(x$coverage))
  } else {
    dimnames(x$betas)
  }
}

#' @rdname Methylation
#' @export
`dimnames<-.Methylation` <- function(x, value) {
  value <- checkDimnames(value, dim(x))
  if (is.null(x$betas) && !identical(value[[1]], rownames(x))) {
    stopWith("argument", "Cannot set the row names of sequencing data: they are genomic positions.")
  }
  renameSamples(x, value[[2]], value[[1]])
}

renameSamples <- function(x, samples, ids = rownames(x$betas)) {
  renameMatrix <- function(values, rows = NULL) {
    if (!is.null(values)) setDimnames(values, rows, samples)
  }
  phenotypes <- x$phenotypes
  if (!is.null(phenotypes)) {
    rownames(phenotypes) <- if (!is.null(samples)) make.unique(paste(samples))
  }
  newMethylation(
    renameMatrix(x$betas, ids),
    renameMatrix(x$methylated),
    renameMatrix(x$coverage),
    x$positions,
    phenotypes
  )
}

#' @rdname Methylation
#' @export
as.matrix.Methylation <- function(x, ...) {
  if (!is.null(x$betas)) {
    return(if (isS4(x$betas)) readBetaMatrix(openInput(x, "x")) else x$betas)
  }
  structure(ifelse(x$coverage > 0, x$methylated / x$coverage, NA), dimnames = dimnames(x))
}

#' @rdname Methylation
#' @export
as.data.frame.Methylation <- function(x, ...) {
  asDataFrame(as.matrix(x))
}

#' @export
print.Methylation <- function(x, ...) {
  writeLines(c(
    sprintf(
      "<Methylation> %s in %s",
      formatCount(
        nrow(x),
        if (areRegions(x$positions)) {
          "region"
        } else if (is.null(x$betas)) {
          "site"
        } else {
          "CpG"
        }
      ),
      formatCount(ncol(x), "sample")
    ),
    if (!is.null(x$phenotypes)) paste("Phenotypes:", formatNames(names(x$phenotypes)))
  ))
  printSmallMatrix(x)
}

methods::setOldClass("Methylation")

# SummarizedExperiment is in Suggests, so its class is undefined until the method runs.
suppressMessages(methods::setAs("Methylation", "SummarizedExperiment", function(from) {
  requirePackage("SummarizedExperiment", "to convert a Methylation object")
  assays <- list(Beta = from$betas, M = from$methylated, Cov = from$coverage)
  arguments <- list(Filter(Negate(is.null), assays))
  if (!is.null(from$phenotypes)) {
    samples <- colnames(arguments[[1]][[1]])
    arguments$colData <- S4Vectors::DataFrame(
      from$phenotypes,
      row.names = samples,
      check.names = FALSE
    )
  }
  if (!is.null(from$positions)) {
    arguments$rowRanges <- GenomicRanges::makeGRangesFromDataFrame(
      from$positions,
      start.field = "pos",
      end.field = if (areRegions(from$positions)) "end" else "pos"
    )
    GenomeInfoDb::genome(arguments$rowRanges) <- attr(from$positions, "genome") %||% NA_character_
  }
  do.call(SummarizedExperiment::SummarizedExperiment, arguments)
}))
