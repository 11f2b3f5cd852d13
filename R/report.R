#' Write a report of a deconvolution
#'
#' Deconvolves your samples and writes one web page that you can send to a collaborator. It shows
#' each sample's proportions with their confidence intervals, how well the library fits it, the
#' quality of raw arrays, and which samples are flagged and why. The figures are inside the file,
#' and it needs no network.
#'
#' The proportions are those of [deconvolve()], and the intervals are those of
#' [proportionIntervals()].
#'
#' @section Flagged samples:
#' A sample is flagged for any of these reasons.
#'
#' * It could not be deconvolved, or it has so few of the library's CpGs that a large error is
#'   expected.
#' * The library fits it badly, or it seems to hold a cell type that the library lacks. Each sample
#'   has its own limits, which the page lists and [assessFit()] explains. Some libraries cannot show
#'   a missing type, and the page then says so.
#' * It is a raw array in which [arrayQuality()] finds a problem.
#'
#' Only the default `method` measures how well the library fits. If you choose another, the
#' proportions come from your method, and the samples are fitted once more with the default to judge
#' the fit. With a [cellHierarchy()], only the first library is judged.
#'
#' @section The methods paragraph:
#' The page ends with a paragraph of methods, and its references, which you can adapt for a paper.
#' It is written from what was done to your data: the preprocessing of raw arrays, the library's
#' tables and how many of their CpGs your data held, the estimator, what the intervals allow for,
#' and the rules for flagging samples. If you give beta values, add how you preprocessed them.
#'
#' @section Sample names:
#' Raw arrays are labelled by the `Sample_Name` column of their sample sheet, if there is one, and
#' the tables also show each array's ID. An array with no name is labelled by its ID. If arrays
#' share a name, their IDs are added to it.
#'
#' @inheritParams deconvolve
#' @param file The path of the page, which should end in `.html`. An earlier file is replaced only
#'   once the new one is complete.
#' @param group Optionally, a label for each sample or the name of a phenotype that `x` carries. The
#'   page then also compares the groups.
#' @param title The page's title.
#' @param level The confidence level. The default gives 95% intervals.
#' @return `file`, invisibly.
#' @seealso [assessFit()], [arrayQuality()], [compositionEffects()]
#' @examples
#' # Two real profiles of whole blood.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' page <- reportDeconvolution(path, "blood", tempfile(fileext = ".html"))
#' if (interactive()) browseURL(page)
#' @export
reportDeconvolution <- function(
  x,
  reference,
  file,
  group = NULL,
  title = "Cell composition",
  method = "adaptive",
  constraint = NULL,
  positions = NULL,
  BPPARAM = NULL,
  assay = NULL,
  level = 0.95
) {
  checkRequired(x, reference, file)
  estimator <- chooseEstimator(method, constraint)
  tail <- computeUpperProbability(level)
  if (!rlang::is_string(file) || !matchesPattern(file, "\\.html?$")) {
    stopInvalidArgument("file", "a path that ends in .html", file)
  }
  if (!rlang::is_string(title)) {
    stopInvalidArgument("title", "a single string", title)
  }
  notes <- character()
  recordNote <- function(condition) notes <<- c(notes, rlang::cnd_header(condition))
  analysis <- withCallingHandlers(
    analyzeForReport(x, asReference(reference), estimator, tail, group, positions, BPPARAM, assay),
    methprism_warning = recordNote,
    methprism_message = recordNote
  )
  page <- renderReportPage(title, analysis, unique(notes))
  writeAtomically(file, function(tempPath) writeLines(enc2utf8(page), tempPath, useBytes = TRUE))
}

# Returns the result of `estimateErrorMargins()`, with:
#
# reference, estimator   The arguments.
# labels, group          A value for each sample. `group` may be NULL.
# ids                    Each sample's ID, or NA if its label contains it.
# arrays                 The result of `inspectArrays()`, or NULL unless `x` is raw arrays.
# diagnosticAlignment    The alignment of `addDiagnosticFit()`, for a non-default estimator.
analyzeForReport <- function(x, reference, estimator, tail, group, positions, BPPARAM, assay) {
  x <- resolveReportData(x)
  rowFilter <- buildRowFilter(reference, positions = positions)
  input <- openInput(x, "x", assay, rowFilter = rowFilter)
  group <- unname(resolveSampleGroups(group, alignInputPhenotypes(NULL, input), "group"))
  isDefault <- estimator$name == "adaptive"
  if (!isDefault) {
    # Preloading lets both fits use a single pass over the IDAT files.
    input <- preloadInput(input, rowFilter$ids)
  }
  analysis <- estimateErrorMargins(input, reference, estimator, isDefault, tail, positions, BPPARAM)
  if (!isDefault) {
    analysis <- addDiagnosticFit(analysis, input, reference, positions, BPPARAM)
  }
  arrays <- if (identical(detectReaderType(x, "x"), readerTypes$rawArrays)) {
    inspectArrays(x, BPPARAM)
  }
  ids <- getSampleLabels(input$samples)
  sheetNames <- if (!is.null(arrays)) {
    findColumnByPattern(getInputPhenotypes(input), "^sample.?name$")
  }
  labels <- buildSampleLabels(ids, sheetNames)
  c(
    analysis,
    list(
      reference = reference,
      estimator = estimator,
      labels = labels,
      ids = replace(ids, mapply(grepl, ids, labels, fixed = TRUE), NA),
      group = group,
      arrays = arrays
    )
  )
}

# Opens a path that may hold raw arrays, so that it is scanned and its sample sheet is parsed once.
resolveReportData <- function(x) {
  kind <- detectReaderType(x, "x")
  if (identical(kind, readerTypes$savedObject)) {
    return(resolveReportData(readSavedObject(x)))
  }
  if (identical(kind, readerTypes$rawArrays) && arePaths(x)) readIdats(x) else x
}

# Refits with the default estimator to set the `analysis$flags` that only it computes.
# `predictedError` remains that of the reported proportions.
addDiagnosticFit <- function(analysis, input, reference, positions, BPPARAM) {
  # The first fit has already signalled the conditions that concern the reported proportions.
  suppressWarnings(
    classes = "methprism_warning",
    suppressPackageMessages({
      aligned <- alignReference(input, listHierarchyLevels(reference)[[1]], "reference", positions)
      fit <- fitAlignedInput(aligned, newEstimator("adaptive"), BPPARAM = BPPARAM)
    })
  )
  flags <- computeFitFlags(aligned, fit)
  flags$isEstimated <- flags$isEstimated & analysis$flags$isEstimated
  replacedFields <- setdiff(names(flags), c("cpgs", "predictedError", "hasFewCpgs"))
  analysis$flags[replacedFields] <- flags[replacedFields]
  c(analysis, list(diagnosticAlignment = aligned))
}

# Returns the arrays' `quality`, and the preprocessing `plan` that `openInput()` applies to them.
inspectArrays <- function(x, BPPARAM) {
  # `openInput()` has already warned of missing controls.
  suppressWarnings(
    classes = "methprism_warning_controls",
    list(
      plan = planPreprocessing(list(openArrays(x, "x")))[[1]],
      quality = arrayQuality(x, BPPARAM = BPPARAM)
    )
  )
}

# Returns unique labels: the sheet's name, the ID if that is empty, and both if it is repeated.
buildSampleLabels <- function(ids, sheetNames) {
  labels <- trimws(sheetNames %||% character(length(ids)))
  isEmpty <- labels %in% c("", NA)
  labels[isEmpty] <- ids[isEmpty]
  isRepeated <- !isEmpty & labels %in% labels[duplicated(labels)]
  labels[isRepeated] <- sprintf("%s (%s)", labels, ids)[isRepeated]
  make.unique(paste(labels))
}

# Returns one string per sample with the reasons for its flags, or "" if it has none.
formatFlagReasons <- function(analysis) {
  flags <- analysis$flags
  isEstimated <- flags$isEstimated & stats::complete.cases(analysis$margins$proportions)
  formatReason <- function(isFlagged, ...) ifelse(isFlagged, paste0(sprintf(...), " "), "")
  qcMessages <- analysis$arrays$quality$problem %||% NA
  trimws(paste0(
    formatReason(!is.na(qcMessages), "%s", qcMessages),
    formatReason(!isEstimated, "It could not be deconvolved."),
    formatReason(
      flags$hasLargeMisfit,
      paste(
        "The library fits it badly (misfit %.3f, limit %.3f).",
        "It may be of another tissue, or have failed."
      ),
      flags$misfit,
      flags$misfitLimit
    ),
    formatReason(
      flags$hasMissingType,
      "About %.0f%% of it resembles no cell type in the library (limit %.0f%%).",
      100 * flags$foreign,
      100 * flags$foreignLimit
    ),
    formatReason(
      flags$hasFewCpgs,
      "With %s of the library's CpGs, an error of %.1f percentage points is expected.",
      formatNumber(flags$cpgs),
      100 * flags$predictedError
    )
  ))
}
