# Opens IDAT paths, `RawArrays` objects and `RGChannelSet` objects as array sets.

isChannelSet <- function(x) {
  isS4(x) && class(x)[1] %in% c("RGChannelSet", "RGChannelSetExtended")
}

areRawArrays <- function(x) {
  isChannelSet(x) || isS3Class(x, "RawArrays") || areIdatPaths(x)
}

# Returns the `array` and `annotation` names of a minfi object, or NULL for any other `x`.
getMinfiAnnotation <- function(x) {
  if (isS4(x) && identical(getClassPackage(x), "minfi")) {
    as.list(if (isUnloadedMinfiObject(x)) getNestedSlot(x, "annotation") else minfi::annotation(x))
  }
}

openArrays <- function(x, arg, manifest = NULL) {
  if (isChannelSet(x)) {
    set <- openChannelSet(x, arg, openManifests(manifest))
  } else if (isS3Class(x, "RawArrays")) {
    if (!is.null(manifest)) {
      stopWith(
        "argument",
        sprintf("`%s` already has a manifest, so `manifest` must be NULL.", arg),
        i = "To use a different manifest, pass it to `readIdats()` as `manifest`."
      )
    }
    set <- openIdatArrays(
      checkResult(x, "RawArrays", "`readIdats()`", arg),
      makeLazy(getArrayPhenotypes(x))
    )
  } else if (arePaths(x) && !anyNA(x)) {
    arrays <- assignManifests(findIdats(x), openManifests(manifest))
    selected <- applySheet(NULL, x, arrays$files)
    set <- openIdatArrays(
      list(files = selected$files, manifests = arrays$manifests),
      selected$phenotypes
    )
  } else {
    stopInvalidArgument(
      arg,
      "a directory of IDAT files, a result of `readIdats()` or an RGChannelSet",
      x
    )
  }
  if (set$count == 0) {
    stopWith("argument", sprintf("`%s` contains no arrays.", arg))
  }
  lapply(set$parts, function(part) warnIfNoControls(part$manifest))
  set
}

warnIfNoControls <- function(manifest) {
  isMissing <- lengths(manifest$controls[c("negative", "greenScale", "redScale")]) == 0
  if (any(isMissing)) {
    warnWith(
      "controls",
      "The manifest does not identify all the negative and normalisation control probes.",
      x = if (isMissing[1]) "Without negative controls, failed probes cannot be set to NA.",
      x = if (any(isMissing[-1])) {
        "Without normalisation controls, red/green dye bias cannot be corrected."
      },
      i = "Use Illumina's manifest file or the array's manifest package, which list the controls."
    )
  }
}

openIdatArrays <- function(arrays, phenotypes) {
  files <- arrays$files
  getScans <- function(columns) {
    list(green = files$green[columns], red = files$red[columns], addresses = NULL)
  }
  validIndices <- which(is.na(files$fault))
  columns <- split(
    validIndices,
    factor(files$manifest[validIndices], unique(files$manifest[validIndices]))
  )
  parts <- Map(newArrayPart, arrays$manifests[as.integer(names(columns))], columns, list(getScans))
  checkAnyArrayReadable(files$fault)
  newArraySet(parts, rownames(files), nrow(files), phenotypes, files$fault, files)
}

openChannelSet <- function(x, arg, userManifests) {
  parts <- getExperimentComponents(x)
  addresses <- suppressWarnings(as.integer(parts$ids))
  annotation <- getMinfiAnnotation(x)
  isUnknown <- is.null(annotation$array) || annotation$array == "Unknown"
  array <- if (isUnknown) inferArrayName(length(addresses)) else annotation$array
  manifest <- findManifest(addresses, userManifests, array)
  if (!is.list(manifest)) {
    stopWith("package", sprintf("`%s` %s.", arg, manifest))
  }
  package <- paste0(annotation$array, "anno.", annotation$annotation)
  if (!is.list(manifest$annotation) && isInstalled(package)) {
    manifest$annotation <- package
  }
  openMatrixArrays(parts, parts$assays[c("Green", "Red")], addresses, manifest)
}

# Builds an array set from a container's `parts`. `channels` are its green and red assays.
openMatrixArrays <- function(parts, channels, addresses, manifest) {
  isOnDisk <- isS4(channels[[1]])
  packages <- if (isOnDisk) listDelayedPackages(channels[[1]])
  getScans <- function(columns) {
    lapply(packages, loadNamespace)
    intensities <- if (isOnDisk) {
      lapply(channels, extractValues, seq_along(addresses), columns)
    } else {
      channels
    }
    columns <- if (isOnDisk) seq_along(columns) else columns
    list(green = intensities[[1]], red = intensities[[2]], addresses = addresses, columns = columns)
  }
  arrayCount <- ncol(channels[[1]])
  batchSize <- if (isOnDisk) computeBlockExtent(1, length(addresses)) else Inf
  part <- newArrayPart(manifest, seq_len(arrayCount), getScans, batchSize)
  newArraySet(list(part), parts$samples, arrayCount, parts$phenotypes)
}
