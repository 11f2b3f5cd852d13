#' Expected error of a library, and the types that it confuses
#'
#' Shows which cell types a library can estimate well, and which pairs of types it tends to confuse,
#' before you have deconvolved any samples.
#'
#' The expected error is what `deconvolve(method = "qp")` would make on mixtures in which every
#' composition is equally likely. It counts measurement noise and, if the library includes its
#' individual sorted samples, variation between donors.
#'
#' Take it as a best case. It leaves out the difference between laboratories, which is usually the
#' largest error (see [proportionIntervals()]). Also, except in a library from [selectOptimal()],
#' the variation between donors is measured on the same samples that were used to choose the CpGs,
#' which makes it look too small. [validateSelection()] tests on other samples.
#'
#' @param object A [CellLibrary], or a [cellHierarchy()], whose libraries are described in turn.
#' @param noise How much repeated measurements of one beta value would vary, as a standard
#'   deviation.
#' @param ... Unused.
#' @return A list of two data frames.
#'
#'   `types` has a row for each `cellType`. `samples` is the number of its sorted samples in the
#'   library, and `expectedError` is the typical error in its proportion, as a fraction. Be wary of
#'   a type whose error is as large as the proportions that you expect it to have.
#'
#'   `pairs` has a row for each pair of a `first` and a `second` type, with the most easily confused
#'   at the top. `distance` is the Euclidean distance between their mean beta values, which is small
#'   for similar types. `correlation` is that of their errors. Near -1, whatever one type gains the
#'   other loses, so their sum is more reliable than either; see [sumTypes()].
#' @examples
#' summary(bundledLibrary("blood12EPIC"))
#' @export
summary.CellLibrary <- function(object, noise = 0.015, ...) {
  library <- checkDistinctTypes(asLibrary(object, "object"), "object")
  types <- colnames(library)
  estimator <- newEstimator("qp")
  covariance <- computeSensitivity(library, estimator)$covariance
  # The second moment of one proportion under the uniform Dirichlet distribution.
  secondMoment <- 2 / (length(types) * (length(types) + 1))
  variance <- checkNumber(noise)^2 *
    diag(covariance) +
    secondMoment * colSums(estimateDonorVariances(library, estimator))
  isLowerTriangle <- lower.tri(covariance)
  pairs <- data.frame(
    first = types[col(isLowerTriangle)[isLowerTriangle]],
    second = types[row(isLowerTriangle)[isLowerTriangle]],
    distance = as.vector(stats::dist(t(library$means))),
    correlation = stats::cov2cor(covariance)[isLowerTriangle]
  )
  newLibrarySummary(
    data.frame(
      cellType = types,
      samples = tabulate(match(library$cellType, types), length(types)),
      expectedError = unname(sqrt(variance))
    ),
    pairs
  )
}

#' @rdname summary.CellLibrary
#' @export
summary.CellHierarchy <- function(object, noise = 0.015, ...) {
  summaries <- lapply(unname(listHierarchyLevels(object)), summary, noise)
  bindField <- function(field) do.call(rbind, lapply(summaries, `[[`, field))
  newLibrarySummary(bindField("types"), bindField("pairs"))
}

newLibrarySummary <- function(types, pairs) {
  pairs <- `rownames<-`(pairs[order(pairs$correlation), ], NULL)
  structure(list(types = types, pairs = pairs), class = "summary.CellLibrary")
}

#' @export
print.summary.CellLibrary <- function(x, ...) {
  writeLines(paste0(
    "Expected error by type",
    if (all(x$types$samples < 2)) " (measurement noise only: the library has no sorted samples)",
    ":"
  ))
  print(x$types, digits = 2, row.names = FALSE)
  writeLines(c("", "Most confused pairs:"))
  print(utils::head(x$pairs, 3), digits = 2, row.names = FALSE)
  invisible(x)
}
