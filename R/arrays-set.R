# An array set is the common interface to raw arrays in IDAT files and in an `RGChannelSet`.
#
# parts          The arrays, grouped by manifest.
# samples        The sample names. `count` is the number of samples.
# ids            The union of the probe IDs of all parts.
# errorMessages  Per array, the reason that it cannot be read, or NA.
# phenotypes()   As for a reader.
# files          Each array's `green` and `red` path, or NULL if the arrays are not files.

newArraySet <- function(parts, samples, count, phenotypes, errorMessages = NULL, files = NULL) {
  list(
    parts = parts,
    samples = samples,
    count = count,
    ids = collectProbeIds(lapply(parts, `[[`, "manifest")),
    errorMessages = errorMessages %||% rep(NA_character_, count),
    phenotypes = phenotypes,
    files = files
  )
}

# `columns` are the part's indices in the set. `getScans(columns)` returns the core's input for at
# most `batchSize` of them.
newArrayPart <- function(manifest, columns, getScans, batchSize = Inf) {
  list(manifest = manifest, columns = columns, getScans = getScans, batchSize = batchSize)
}

collectProbeIds <- function(manifests) {
  ids <- lapply(manifests, `[[`, "ids")
  if (length(ids) == 1) ids[[1]] else unique(unlist(ids))
}

encodeArrayPart <- function(part, columns = part$columns) {
  c(part$getScans(columns), list(manifest = encodeManifest(part$manifest)))
}

# Calls `callback(arrays, part, count)` for each batch of `columns`. Adds to each result the
# `indices` of its arrays in `columns`, and their `errorMessages`.
mapArrayBatches <- function(set, columns, callback) {
  results <- lapply(set$parts, function(part) {
    indices <- which(columns %in% part$columns)
    batches <- if (length(indices) > 0) {
      splitIntoChunks(indices, min(part$batchSize, length(indices)))
    }
    lapply(batches, function(indices) {
      result <- callback(encodeArrayPart(part, columns[indices]), part, length(indices))
      c(
        result,
        list(
          indices = indices,
          errorMessages = describeArrayErrors(set, columns[indices], result$problems)
        )
      )
    })
  })
  do.call(c, results)
}

listArrayManifests <- function(sets) {
  lapply(do.call(c, lapply(sets, `[[`, "parts")), `[[`, "manifest")
}

# Subsets `sets` to the probes common to all arrays, in the order of the last manifest.
subsetToCommonProbes <- function(sets) {
  manifests <- rev(listArrayManifests(sets))
  common <- manifests[[1]]
  for (other in Filter(function(manifest) !identical(manifest$ids, common$ids), manifests[-1])) {
    rows <- match(common$ids, other$ids)
    # A manifest built from a `MethylSet` has no probe design (`b` is all 0), so it matches any.
    isSameDesign <- all(other$b == 0) | (common$b == 0) == (other$b[rows] == 0)
    common <- subsetManifest(common, which(!is.na(rows) & isSameDesign))
  }
  if (length(common$ids) == 0) {
    stopWith(
      "match",
      "The array types have no probes in common, so they cannot be normalised together.",
      i = "Use the preprocessing method noob, which processes each array independently."
    )
  }
  lapply(sets, subsetArraySet, common$ids)
}

# Subsets `set` to the probes `ids` and, unless it is NULL, to the control addresses `controls`.
subsetArraySet <- function(set, ids, controls = NULL) {
  parts <- lapply(set$parts, function(part) {
    manifest <- part$manifest
    manifest <- if (identical(manifest$ids, ids)) {
      manifest
    } else {
      subsetManifest(manifest, match(ids, manifest$ids))
    }
    if (!is.null(controls)) {
      manifest$controls <- lapply(manifest$controls, function(addresses) {
        addresses[addresses %in% controls]
      })
    }
    newArrayPart(manifest, part$columns, part$getScans, part$batchSize)
  })
  newArraySet(parts, set$samples, set$count, set$phenotypes, set$errorMessages, set$files)
}
