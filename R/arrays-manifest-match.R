# Selects the manifest that matches the addresses of a scan.

# Returns the manifest that best matches `addresses`, subset to the probes present, or an error
# message if none matches. `userManifests` take precedence over packages. `array` is the expected
# array type.
findManifest <- function(addresses, userManifests, array = inferArrayName(length(addresses))) {
  matchedTypes <- arrayTypes[arrayNames %in% array]
  packages <- if (is.null(userManifests)) {
    Filter(isInstalled, paste0(union(array, arrayNames), "manifest"))
  }
  candidates <- lapply(userManifests, matchManifest, addresses, TRUE)
  for (package in packages) {
    if (sum(lengths(candidates)) == 0) {
      isExpected <- identical(package, paste0(array, "manifest"))
      candidates <- list(matchManifest(loadManifestPackage(package), addresses, isExpected))
    }
  }
  if (sum(lengths(candidates)) == 0) {
    return(formatManifestMismatch(length(addresses), userManifests, array, packages))
  }
  candidates <- Filter(length, candidates)
  manifest <- candidates[[which.max(vapply(candidates, `[[`, 1, "agreement"))]]$manifest
  defaults <- if (length(matchedTypes) == 1) {
    list(array = names(matchedTypes), annotation = matchedTypes[[1]]$annotation)
  }
  missingFields <- names(defaults)[vapply(manifest[names(defaults)], is.null, TRUE)]
  replace(manifest, missingFields, defaults[missingFields])
}

# Array types share some addresses, so a small overlap is not a match. Returns NULL unless 99% of
# `addresses` are in `manifest`, as for a subset of an array, or `isExpected` is TRUE and 90% of the
# manifest's probes are present.
matchManifest <- function(manifest, addresses, isExpected) {
  joined <- unwrapCoreResult(core_join_manifest(encodeManifest(manifest), addresses))
  presentFraction <- 1 - length(joined$absent) / length(manifest$ids)
  if (
    is.null(joined) ||
      presentFraction == 0 ||
      !(joined$known >= 0.99 || (isExpected && presentFraction >= 0.9))
  ) {
    return(NULL)
  }
  presentControls <- manifest$controls$others[joined$others]
  manifest$controls <- lapply(manifest$controls, function(controls) {
    controls[controls %in% presentControls]
  })
  manifest <- if (presentFraction == 1) manifest else subsetManifest(manifest, -joined$absent)
  # Y probes are undetected in female samples. On a subset of the array (`presentFraction` < 0.9)
  # they could fail the detection check, so the sex chromosome probes are excluded from that check.
  if (presentFraction < 0.9) {
    manifest$sexual[findSexChromosomeProbes(manifest$ids)] <- 1L
  }
  list(manifest = manifest, agreement = presentFraction * joined$known)
}

formatManifestMismatch <- function(addressCount, userManifests, array, triedPackages) {
  package <- paste0(array, "manifest")
  if (!is.null(userManifests)) {
    sprintf("has %s addresses, which do not match `manifest`", formatNumber(addressCount))
  } else if (!is.null(array) && !package %in% triedPackages) {
    sprintf(
      "needs the manifest of the %s array. Install it with %s, or pass its path as `manifest`",
      getArrayLabel(array),
      formatInstallCall(package)
    )
  } else {
    paste(
      sprintf(
        "has %s addresses, which match no installed manifest package.",
        formatNumber(addressCount)
      ),
      "If it is a methylation array or a subset of one, pass its `manifest`"
    )
  }
}
