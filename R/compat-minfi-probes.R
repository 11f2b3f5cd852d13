# Selects the CpGs for `estimateCellCounts()`, according to `probeSelect` and `CustomCpGs`.

warnIfProbeSelectIgnored <- function(request) {
  if (!request$isDefault[["probeSelect"]] && !identical(request$probeSelect, "auto")) {
    warnWith(
      "ignored",
      "`probeSelect` has no effect, because the CpGs of `referenceset` are already selected.",
      i = "Pass sorted cells as `referenceset` to select from all CpGs.",
      i = "The IDOL libraries are \"bloodIdol\", \"bloodIdol450k\" and \"cordBloodIdol\"."
    )
  }
}

# Returns a function that builds a library from the sorted cells and the samples' input. It is
# created before preprocessing, so that an invalid `probeSelect` fails early.
makeProbeSelector <- function(request, array) {
  choice <- request$probeSelect
  if (!is.function(choice)) {
    checkChoice(choice, c("auto", "both", "any", "IDOL", names(selectors)), "probeSelect")
  }
  cpgLists <- if (!is.null(request$customCpgs)) {
    list(request$customCpgs)
  } else if (identical(choice, "IDOL")) {
    loadIdolCpgs(request$tissue, array)
  }
  selector <- if (is.function(choice)) {
    choice
  } else if (choice %in% names(selectors)) {
    function(purified, cellType) selectors[[choice]](purified, cellType, NULL)
  }
  isAnyDirection <- identical(choice, "any") ||
    (identical(choice, "auto") && isCordBlood(request))
  function(cells, input) {
    if (!is.null(cpgLists)) {
      return(buildLibraryAtIds(cells, selectBestCoveredList(cpgLists, input$reader$ids)))
    }
    if (is.null(selector)) {
      return(buildLibraryAtIndices(
        cells,
        selectLegacyCpgs(cells, 100, if (isAnyDirection) "any" else "minfi", NULL),
        "Legacy",
        list()
      ))
    }
    subsetCountingLibrary(
      asReference(selector(getEligibleBetas(cells), cells$types[cells$groups])),
      cells$types,
      NULL
    )
  }
}

subsetCountingLibrary <- function(reference, types, cpgs) {
  if (is.null(cpgs) && identical(types, getLeafTypes(reference))) {
    return(reference)
  }
  library <- asLibrary(reference, "referenceset")
  library[
    if (is.null(cpgs)) TRUE else flagRequestedCpgs(rownames(library), cpgs, "referenceset"),
    types
  ]
}

# Returns the IDOL CpG lists for `tissue`. Blood has an EPIC and a 450K list; both are returned if
# `array` is NULL.
loadIdolCpgs <- function(tissue, array) {
  bloodSuffixes <- c("", "450klegacy")[
    if (is.null(array)) 1:2 else 1 + (array == referencePlatforms[1])
  ]
  suffixes <- switch(tissue, Blood = bloodSuffixes, CordBloodCombined = "CordBlood")
  if (is.null(suffixes)) {
    stopWith(
      "argument",
      sprintf("No IDOL CpGs exist for `compositeCellType = \"%s\"`.", tissue),
      i = "Pass `CustomCpGs`, or another `probeSelect`."
    )
  }
  if (!isInstalled("FlowSorted.Blood.EPIC")) {
    hint <- "Or pass `CustomCpGs`, or another `probeSelect`."
    requirePackage("FlowSorted.Blood.EPIC", "for its IDOL CpGs", i = hint)
  }
  lapply(paste0("IDOLOptimizedCpGs", suffixes), loadPackageData, package = "FlowSorted.Blood.EPIC")
}

# Returns the element of `cpgLists` with the largest overlap with `ids`. For 450K and EPIC data,
# that is the list of the same platform.
selectBestCoveredList <- function(cpgLists, ids) {
  countOverlap <- function(cpgs) length(unique(matchIds(as.character(ids), cpgs)$targets))
  cpgLists[[if (length(cpgLists) == 1) 1 else which.max(vapply(cpgLists, countOverlap, 1L))]]
}
