# Access to optional dependencies.

isInstalled <- function(package) {
  nzchar(system.file(package = package))
}

formatInstallCall <- function(package) {
  # Packages that are only on GitHub need their repository owner as a prefix.
  owners <- c(ewastools = "hhhh5/", CETYGO = "ejh243/")
  owner <- if (startsWith(package, "IlluminaMouse")) "chiaraherzog/" else owners[package]
  sprintf("`BiocManager::install(\"%s%s\")`", if (is.na(owner)) "" else owner, package)
}

# The sorted-cell reference packages on Bioconductor.
flowSortedPackages <- paste0(
  "FlowSorted.",
  c(
    "Blood.450k",
    "Blood.EPIC",
    "CordBlood.450k",
    "CordBloodCombined.450k",
    "CordBloodNorway.450k",
    "DLPFC.450k"
  )
)

# Advice for packages that `BiocManager::install()` cannot install.
manualInstallAdvice <- c(
  FlowSorted.BloodExtended.EPIC = paste(
    "The package is not on Bioconductor. Its authors distribute it under a licence, which you can",
    "request from Technology.Transfer@dartmouth.edu."
  ),
  FlowSorted.CordTissueAndBlood.EPIC = paste(
    "The package is not on Bioconductor. Request its source from its authors, at the Karnani",
    "laboratory."
  )
)

formatInstallAdvice <- function(package) {
  if (package %in% names(manualInstallAdvice)) {
    manualInstallAdvice[[package]]
  } else if (startsWith(package, "FlowSorted.") && !package %in% flowSortedPackages) {
    sprintf(
      paste(
        "No package of that name is known on Bioconductor. Set `compositeCellType` and",
        "`referencePlatform` to match one of %s."
      ),
      toString(flowSortedPackages)
    )
  } else {
    sprintf("Install it with %s.", formatInstallCall(package))
  }
}

requirePackage <- function(package, purpose, ..., advice = formatInstallAdvice(package)) {
  if (!requireNamespace(package, quietly = TRUE)) {
    stopWith("package", sprintf("The package %s is needed %s.", package, purpose), i = advice, ...)
  }
}

# Returns the data set `name` without loading the namespace of `package`.
loadPackageData <- function(package, name) {
  if (!isInstalled(package)) {
    requirePackage(package, sprintf("for its %s", name))
  }
  dataEnvironment <- new.env()
  # The result is NULL if the installed version of `package` lacks `name`.
  suppressWarnings(utils::data(list = name, package = package, envir = dataEnvironment))
  dataEnvironment[[name]]
}

# Returns the export `name` of `package`, or else its data set of that name.
getPackageObject <- function(package, name) {
  requirePackage(package, sprintf("for its %s", name))
  tryCatch(getExportedValue(package, name), error = function(error) loadPackageData(package, name))
}
