#' Drop-ins for minfi and FlowSorted.Blood.EPIC: cell counts
#'
#' These let a script that calls `minfi::estimateCellCounts()` or
#' `FlowSorted.Blood.EPIC::estimateCellCounts2()` run with methprism instead. They keep the
#' originals' arguments, defaults and results. Despite their names, they estimate cell proportions.
#' For new work, use [deconvolve()].
#'
#' Both normalise your arrays together with a reference of sorted cells, choose CpGs that tell the
#' cell types apart, and estimate each sample's proportions at those CpGs. Noob, quantile and raw
#' preprocessing (see [preprocessArrays()]) are done by this package, with the same results as
#' minfi's. Any other method is run by minfi, which must then be installed.
#'
#' @section Differences from the originals:
#' * `rgSet` may be in any form in [methprism-inputs], such as a directory of IDAT files. It may
#'   hold a single sample, come from EPICv2, or share sample names with the reference.
#' * Your data are normalised together with a raw reference only if they are raw arrays, or are a
#'   `MethylSet` and the method is `preprocessQuantile`. Other data are taken as they are, and a raw
#'   reference is then normalised alone.
#' * `referenceset` may be an object, a [CellLibrary] or a name in [listLibraries()]. A library's
#'   CpGs have already been chosen, so you get a warning if you also give `probeSelect`, and
#'   `cellTypes` defaults to all of its types. A library for adult blood is refused for cord blood.
#' * `probeSelect` may be any of this package's selectors.
#' * `CustomCpGs` takes effect, and so do the preprocessing function's own arguments in `...`,
#'   except `sex`. The originals ignore them. Anything else in `...`, such as `IDOLOptimizedCpGs`,
#'   is ignored here too, with a message.
#' * An array that has failed, as [arrayQuality()] judges it, is estimated as in the originals, but
#'   a warning names it.
#' * The table of statistics for all CpGs is computed only if you set `returnAll = TRUE`.
#' * If the reference package is not installed, the error says what to install. No other reference
#'   is used in its place.
#' * The differences listed in [projectCellType()] apply too.
#'
#' @param rgSet Your samples, usually as minfi's `RGChannelSet` or a directory of IDAT files.
#' @param compositeCellType The tissue, such as `"Blood"` or `"CordBlood"`. Together with
#'   `referencePlatform`, it names the package of sorted cells, as in `FlowSorted.Blood.450k`.
#' @param processMethod How to normalise raw arrays, as a preprocessing function or its name.
#'   `"auto"` means `preprocessQuantile` for blood and for DLPFC (prefrontal cortex) when the
#'   reference is raw, and otherwise `preprocessNoob`.
#' @param probeSelect How to choose the CpGs. `"both"` takes equally many that are more and less
#'   methylated in each type, and `"any"` takes the largest differences in either direction; see
#'   [selectLegacy()]. `"auto"` means `"any"` for cord blood, and otherwise `"both"`. `"IDOL"` takes
#'   the published CpGs in FlowSorted.Blood.EPIC. You may also give a selector such as
#'   [selectOptimal()], or its short name, such as `"optimal"`.
#' @param cellTypes The names of the cell types to estimate.
#' @param referencePlatform The array on which the reference package's sorted cells were measured.
#' @param referenceset A reference to use in place of that package. Give sorted cells with a
#'   phenotype column `CellType`, the name of such an object, a [CellLibrary], a matrix of each
#'   type's mean beta values, or a name in [listLibraries()], such as `"blood"`.
#' @param CustomCpGs The IDs of the CpGs to use, if you would rather list them than have
#'   `probeSelect` choose them.
#' @param returnAll Whether to return the statistics of all CpGs and the normalised data as well.
#' @param meanPlot Whether to plot each sample's mean beta value at the chosen CpGs, beside those of
#'   the sorted cells. Samples outside the sorted cells' range suggest a batch effect.
#' @param verbose Whether to print a message at each stage.
#' @param lessThanOne Whether each sample's proportions must sum to at most 1. By default, their sum
#'   is not limited.
#' @param cellcounts Each sample's total cell count, if you want counts as well as proportions.
#' @param ... Further arguments for the preprocessing function.
#' @return `estimateCellCounts()` gives a matrix of proportions, with a row for each sample and a
#'   column for each cell type. With `returnAll`, it gives a list of that matrix (`counts`), the
#'   statistics of all CpGs (`compTable`; see [pickCompProbes()]), and the `normalizedData`.
#'
#'   `estimateCellCounts2()` gives a list of `prop`, the proportions rounded to four decimals, and
#'   `counts`, which is `prop` times `cellcounts`. `returnAll` adds `compTable` and
#'   `normalizedData`.
#' @references
#' Aryee MJ et al. (2014). *Bioinformatics* 30, 1363.
#'
#' Salas LA et al. (2018). *Genome Biology* 19, 64.
#' @examples
#' # Two real profiles of whole blood. Naming a library spares you the package of sorted cells.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' estimateCellCounts2(path, referenceset = "blood", verbose = FALSE)$prop
#' @export
estimateCellCounts <- function(
  rgSet,
  compositeCellType = "Blood",
  processMethod = "auto",
  probeSelect = "auto",
  cellTypes = c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Gran"),
  referencePlatform = c(
    "IlluminaHumanMethylation450k",
    "IlluminaHumanMethylationEPIC",
    "IlluminaHumanMethylation27k"
  ),
  returnAll = FALSE,
  meanPlot = FALSE,
  verbose = TRUE,
  ...,
  referenceset = NULL,
  CustomCpGs = NULL,
  lessThanOne = FALSE
) {
  checkRequired(rgSet)
  request <- newCellCountRequest(
    environment(),
    matchChoice(referencePlatform, referencePlatforms),
    c(cellTypes = missing(cellTypes), probeSelect = missing(probeSelect)),
    parent.frame()
  )
  result <- runCellCountRequest(rgSet, referenceset, request, ...)
  if (returnAll) result else result$counts
}

#' @rdname estimateCellCounts
#' @export
estimateCellCounts2 <- function(
  rgSet,
  compositeCellType = "Blood",
  processMethod = "preprocessNoob",
  probeSelect = "IDOL",
  cellTypes = c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Neu"),
  referencePlatform = "IlluminaHumanMethylationEPIC",
  referenceset = NULL,
  CustomCpGs = NULL,
  returnAll = FALSE,
  meanPlot = FALSE,
  verbose = TRUE,
  lessThanOne = FALSE,
  cellcounts = NULL,
  ...
) {
  checkRequired(rgSet)
  fixedPlatform <- c(
    BloodExtended = referencePlatforms[2],
    CordBloodCombined = referencePlatforms[1]
  )[as.character(
    compositeCellType
  )[1]]
  platform <- if (is.na(fixedPlatform)) {
    matchChoice(referencePlatform, referencePlatforms)
  } else {
    unname(fixedPlatform)
  }
  isDefault <- c(cellTypes = missing(cellTypes), probeSelect = missing(probeSelect))
  request <- newCellCountRequest(environment(), platform, isDefault, parent.frame())
  if (!is.null(cellcounts) && !is.numeric(cellcounts)) {
    stopInvalidArgument("cellcounts", "a number for each sample", cellcounts)
  }
  result <- runCellCountRequest(rgSet, referenceset, request, ...)
  prop <- round(result$counts, 4)
  totals <- if (!is.null(cellcounts)) {
    alignVector(cellcounts, newSampleIndex(rownames(prop), nrow(prop), "rgSet"), "cellcounts")
  }
  c(list(prop = prop, counts = round(prop * totals)), result[-1])
}

referencePlatforms <- unname(arrayNames[c("450K", "EPIC", "27K")])

# Collects the `arguments` common to `estimateCellCounts()` and `estimateCellCounts2()`. `isDefault`
# marks those that the caller omitted.
newCellCountRequest <- function(arguments, platform, isDefault, caller) {
  list(
    tissue = arguments$compositeCellType,
    platform = platform,
    processMethod = arguments$processMethod,
    probeSelect = arguments$probeSelect,
    cellTypes = arguments$cellTypes,
    isDefault = isDefault,
    customCpgs = arguments$CustomCpGs,
    lessThanOne = arguments$lessThanOne,
    returnAll = arguments$returnAll,
    meanPlot = arguments$meanPlot,
    verbose = arguments$verbose,
    caller = caller
  )
}

runCellCountRequest <- function(x, referenceset, request, ...) {
  if (!rlang::is_string(request$tissue)) {
    stopInvalidArgument("compositeCellType", "the name of a tissue", request$tissue)
  }
  checkFlag(request$returnAll, "returnAll")
  reportStage <- function(text) {
    if (isTRUE(request$verbose > 0)) informWith("stage", paste("[estimateCellCounts]", text))
  }
  reference <- resolveReferenceSet(referenceset, request)
  isLibrary <- !areSortedCells(reference)
  types <- resolveRequestedCellTypes(reference, request)
  selectLibrary <- if (isLibrary) {
    warnIfProbeSelectIgnored(request)
  } else {
    makeProbeSelector(request, getMinfiAnnotation(x)$array)
  }

  reportStage("Preprocessing.")
  pair <- normalisePair(x, reference, request, ...)
  reportStage("Choosing CpGs.")
  cells <- if (!isLibrary) subsetSortedCells(pair, types, request)
  library <- if (isLibrary) {
    subsetCountingLibrary(reference, types, request$customCpgs)
  } else {
    selectLibrary(cells, pair$input)
  }
  reportStage("Estimating composition.")
  counts <- projectOnLibrary(
    pair$input,
    library,
    resolveCompatConstraint(TRUE, request$lessThanOne),
    "referenceset"
  )
  if (checkFlag(request$meanPlot, "meanPlot")) {
    plotSampleMeans(
      suppressPackageMessages(alignReference(
        pair$input,
        listHierarchyLevels(library)[[1]],
        "referenceset"
      )),
      request$tissue
    )
  }
  c(
    list(counts = counts),
    if (request$returnAll) {
      list(
        compTable = if (!isLibrary) buildComparisonTable(cells),
        normalizedData = pair$getNormalizedSet()
      )
    }
  )
}

resolveRequestedCellTypes <- function(reference, request) {
  types <- if (!areSortedCells(reference)) {
    resolveCellTypes(
      getLeafTypes(reference),
      if (!request$isDefault[["cellTypes"]]) request$cellTypes,
      "referenceset"
    )
  } else {
    resolveCellTypes(
      unique(trimLabels(getSortedCellLabels(reference))),
      request$cellTypes,
      "referenceset"
    )
  }
  if (isCordBlood(request) && !"nRBC" %in% types) {
    informWith(
      "cord",
      "Cord blood contains nucleated red cells; consider adding \"nRBC\" to `cellTypes`."
    )
  }
  types
}

getSortedCellLabels <- function(reference) {
  labels <- (if (isChannelSet(reference)) {
    asPhenotypeTable(reference)
  } else {
    getInputPhenotypes(openInput(reference, "referenceset"))
  })[["CellType"]]
  labels[!is.na(labels)] %||%
    stopWith("cellType", "`referenceset` has no phenotype column \"CellType\".")
}

# Returns the sorted cells, restricted to the CpGs present in the samples.
subsetSortedCells <- function(pair, types, request) {
  if (request$tissue == "CordBlood" && isInstalled(getReferencePackageName(request))) {
    # The row names of the reference package's `compTable` are the probes that its authors consider
    # reliable.
    validatedIds <- rownames(getPackageObject(
      getReferencePackageName(request),
      paste0(getReferencePackageName(request), ".compTable")
    ))
    pair$reference <- loadRows(pair$reference, which(pair$reference$reader$ids %in% validatedIds))
  }
  preparePurifiedCells(
    pair$reference,
    "CellType",
    types,
    if (!pair$isPooled) pair$input$reader$ids,
    allProbes = TRUE
  )
}

plotSampleMeans <- function(aligned, tissue) {
  referenceMeans <- computeSortedSampleMeans(aligned$library) %||% colMeans(aligned$library$means)
  referenceMeans <- referenceMeans[order(names(referenceMeans))]
  groups <- c(rep(tolower(tissue), aligned$input$samples$count), names(referenceMeans))
  colours <- getPaletteColours(length(unique(groups)))
  means <- c(colMeans(readBetaMatrix(aligned$input), na.rm = TRUE), referenceMeans)
  graphics::plot(
    means,
    pch = 21,
    bg = colours[match(groups, unique(groups))],
    xlab = "Sample",
    ylab = "Mean beta over the library"
  )
  graphics::legend("bottomleft", unique(groups), col = colours, pch = 15)
}
