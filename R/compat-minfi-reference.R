# Resolves `referenceset` for `estimateCellCounts()`, or loads the default reference package.

resolveReferenceSet <- function(reference, request) {
  if (is.null(reference)) {
    return(loadReferencePackage(request))
  }
  if (rlang::is_string(reference) && nzchar(reference)) {
    # As in the original, the string may name a variable in the caller's environment. That variable
    # shadows a catalogue library of the same name only if it holds sorted cells.
    variable <- get0(reference, request$caller)
    if (areSortedCells(variable) || !reference %in% names(catalogue)) {
      reference <- variable %||% reference
    }
  }
  if (areSortedCells(reference)) {
    reference
  } else {
    checkCordBloodReference(asReference(reference, "referenceset"), request)
  }
}

checkCordBloodReference <- function(reference, request) {
  if (isCordBlood(request) && isAdultBlood(reference)) {
    stopWith(
      "reference",
      "`referenceset` is a library for adult blood, but the samples are cord blood.",
      i = "Cord blood contains nucleated red cells, and its leukocytes differ from an adult's.",
      i = "Use `referenceset = \"cordBlood\"`, or another from `listLibraries()`."
    )
  }
  reference
}

isCordBlood <- function(request) {
  startsWith(tolower(request$tissue), "cord")
}

getReferencePackageName <- function(request) {
  paste(
    "FlowSorted",
    request$tissue,
    sub("IlluminaHumanMethylation", "", request$platform),
    sep = "."
  )
}

loadReferencePackage <- function(request) {
  package <- getReferencePackageName(request)
  libraryName <- if (isCordBlood(request)) {
    "cordBlood"
  } else if (request$tissue == "BloodExtended") {
    "blood12"
  } else if (request$tissue == "DLPFC") {
    "cortex"
  } else {
    intersect(c(tolower(request$tissue), "blood"), names(catalogue))[1]
  }
  requirePackage(
    package,
    "for its sorted cells",
    i = sprintf("Or use a name in `listLibraries()`, such as `referenceset = \"%s\"`.", libraryName)
  )
  if (package %in% c("FlowSorted.Blood.EPIC", "FlowSorted.CordBloodCombined.450k")) {
    return(getPackageObject("FlowSorted.Blood.EPIC", "libraryDataGet")(package))
  }
  getPackageObject(package, package)
}
