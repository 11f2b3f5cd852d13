#' Design the smallest panel for a targeted assay
#'
#' Finds the fewest CpGs that tell every cell type from every other. Use it when each CpG has a
#' cost, as in pyrosequencing or amplicon sequencing, and you want to identify which type a sample
#' is.
#'
#' A CpG *separates* two cell types if their mean beta values differ there by at least `margin`. The
#' panel must have at least `redundancy` such CpGs for every pair of types. The smallest such panel
#' is found by integer programming, an exact search that can prove that no smaller one exists. Among
#' CpGs that separate the same pairs, it prefers those whose difference is widest relative to their
#' noise.
#'
#' Telling pure cell types apart is easier than estimating their proportions in a mixture. A panel
#' may tell A from B and C from D, and yet see no difference between a mixture of A and D and a
#' mixture of B and C. A warning names any type whose expected error in a mixture is over 5
#' percentage points. If your samples are mixtures, use [selectOptimal()] instead, with `size` set
#' to the number of CpGs that your assay allows.
#'
#' @inheritParams selectAnova
#' @param margin How much two types' mean beta values must differ at a CpG for it to separate them.
#' @param redundancy How many CpGs must separate each pair of types. With more than one, the panel
#'   still works if one CpG's assay fails.
#' @param required,forbidden The IDs of CpGs that the panel must hold (`required`), such as those
#'   you already have assays for, or must not hold (`forbidden`). By default there are none.
#' @param timeLimit The number of seconds after which the search stops and returns the best panel so
#'   far. The result can depend on the speed of your computer only if this limit is reached.
#' @return A [CellLibrary] of the panel's CpGs, with two further elements. `bound` is a size below
#'   which no panel can exist, and `gap` is the panel's size minus that bound. A `gap` of 0 proves
#'   that the panel is the smallest possible. If it is larger, a longer `timeLimit` may find a
#'   smaller panel.
#' @family selectors
#' @examples
#' # Simulated sorted cells.
#' sorted <- simulatePurified(cpgs = 2000)
#' panel <- designPanel(sorted$betas, sorted$cellType, margin = 0.4, redundancy = 3)
#' panel
#' panel$gap
#' @export
designPanel <- function(
  purified,
  cellType = "CellType",
  margin = 0.3,
  redundancy = 3,
  required = NULL,
  forbidden = NULL,
  timeLimit = 10,
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  margin <- checkNumber(margin, 0.01, 1)
  redundancy <- checkCount(redundancy)
  timeLimit <- checkNumber(timeLimit)
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    cpgs,
    allProbes
  )
  constrainedCpgs <- resolvePanelConstraints(cells$input, required, forbidden)
  cpgStatistics <- mapCpgs(cells$input, describeCpgs, cells$groups, BPPARAM = BPPARAM)
  means <- lapply(seq_along(cells$types), function(type) cpgStatistics$means[, type])
  meanRange <- do.call(pmax, means) - do.call(pmin, means)
  candidates <- setdiff(
    which(meanRange >= margin & (cells$eligible %||% TRUE)),
    unlist(constrainedCpgs)
  )
  candidates <- candidates[order(sqrt(cpgStatistics$variance[candidates]) - meanRange[candidates])]

  pairs <- utils::combn(length(cells$types), 2)
  checkLimit(as.double(length(candidates)) * ncol(pairs), "values in one matrix")
  separatesPairs <- function(rows) {
    abs(
      cpgStatistics$means[rows, pairs[1, ], drop = FALSE] -
        cpgStatistics$means[rows, pairs[2, ], drop = FALSE]
    ) >=
      margin
  }
  requiredCounts <- pmax(
    redundancy - colSums(separatesPairs(constrainedCpgs$required), na.rm = TRUE),
    0
  )
  coverMatrix <- separatesPairs(candidates)
  checkPairsSeparable(
    colSums(coverMatrix) - requiredCounts + redundancy,
    redundancy,
    margin,
    matrix(cells$types[pairs], 2)
  )
  coveredPairs <- lapply(seq_along(candidates), function(i) {
    which(coverMatrix[i, ] & requiredCounts > 0)
  })
  panel <- callCore(core_find_smallest_panel, coveredPairs, as.integer(requiredCounts), timeLimit)

  library <- buildLibraryAtIndices(
    cells,
    sort(c(constrainedCpgs$required, candidates[panel$members])),
    "Panel",
    list(margin = margin, redundancy = redundancy),
    bound = panel$bound + length(constrainedCpgs$required),
    gap = length(panel$members) - panel$bound
  )
  reportPanelQuality(library)
}

resolvePanelConstraints <- function(input, required, forbidden) {
  normaliseIds <- function(ids, arg) {
    if (length(ids) > 0) unique(stripProbeSuffixes(checkIds(ids, arg)))
  }
  ids <- list(
    required = normaliseIds(required, "required"),
    forbidden = normaliseIds(forbidden, "forbidden")
  )
  invalidIds <- list(
    "not in `purified`" = setdiff(ids$required, input$cpgs$names),
    "also in `forbidden`" = intersect(ids$required, ids$forbidden)
  )
  for (reason in names(invalidIds)[lengths(invalidIds) > 0]) {
    stopWith(
      "match",
      sprintf("`required` has CpGs that are %s: %s.", reason, formatNames(invalidIds[[reason]]))
    )
  }
  lapply(ids, function(requestedIds) which(input$cpgs$names %in% requestedIds))
}

checkPairsSeparable <- function(availableCounts, redundancy, margin, pairs) {
  failingPairs <- utils::head(which(availableCounts < redundancy), 10)
  if (length(failingPairs) > 0) {
    stopWith(
      "cellType",
      sprintf(
        "No panel separates every pair of cell types by `margin` = %s at `redundancy` = %s.",
        margin,
        formatCount(redundancy, "CpG")
      ),
      stats::setNames(
        sprintf(
          "\"%s\" and \"%s\" differ by at least `margin` at %s.",
          pairs[1, failingPairs],
          pairs[2, failingPairs],
          vapply(availableCounts[failingPairs], formatCount, "", "CpG")
        ),
        rep("x", length(failingPairs))
      ),
      i = "Lower `margin` or `redundancy`, or merge those types."
    )
  }
}

reportPanelQuality <- function(library) {
  if (library$gap > 0) {
    informWith(
      "gap",
      sprintf(
        "The search reached `timeLimit` with a panel of %s. The lower bound on its size is %s.",
        formatCount(nrow(library), "CpG"),
        library$bound
      ),
      i = "Increase `timeLimit` to extend the search."
    )
  }
  impreciseTypes <- colnames(library)[findDependentColumns(library$means)]
  if (length(impreciseTypes) == 0) {
    impreciseTypes <- colnames(library)[summary(library)$types$expectedError > 0.05]
  }
  if (length(impreciseTypes) > 0) {
    warnWith(
      "shortfall",
      sprintf(
        "The panel's %s separate pure cell types, but estimate %s imprecisely in a mixture.",
        formatCount(nrow(library), "CpG"),
        formatNames(impreciseTypes)
      ),
      i = "For mixtures, use `selectOptimal()` with the `size` that the assay allows."
    )
  }
  library
}
