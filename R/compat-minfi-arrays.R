# Preprocesses the samples and the sorted cells of `estimateCellCounts()`.

# Holds the samples' `input`, the `reference` input (NULL for a library), whether both were
# normalised together (`isPooled`), and `getNormalizedSet()`, which returns the normalised samples
# in the class that the original functions return.
newPreprocessedPair <- function(input, reference, isPooled, getNormalizedSet) {
  list(
    input = input,
    reference = reference,
    isPooled = isPooled,
    getNormalizedSet = getNormalizedSet
  )
}

areSortedCells <- function(reference) {
  isS4(reference) || isS3Class(reference, "RawArrays")
}

normalisePair <- function(x, reference, request, ...) {
  pair <- list(rgSet = x, referenceset = reference)
  isRaw <- vapply(pair, areRawArrays, TRUE)
  if (!any(isRaw)) {
    return(openProcessedPair(pair, FALSE))
  }
  method <- resolveProcessMethod(request, isRaw[2], ...)
  poolsSignals <- all(
    isRaw[2],
    method$name == "preprocessQuantile",
    isMethylSet(x),
    canPoolPair(pair)
  )
  isRaw[1] <- isRaw[1] || poolsSignals
  if (is.null(method$native) || (poolsSignals && !hasRawSignals(x))) {
    return(preprocessPairInMinfi(pair, isRaw, method))
  }
  openArraySet <- function(arg) {
    if (isMethylSet(pair[[arg]])) openMethylSet(x) else openArrays(pair[[arg]], arg)
  }
  preprocessPairInCore(pair, lapply(rlang::set_names(names(which(isRaw))), openArraySet), method)
}

openProcessedPair <- function(pair, isPooled) {
  referenceInput <- if (areSortedCells(pair$referenceset)) {
    openInput(pair$referenceset, "referenceset")
  }
  newPreprocessedPair(openInput(pair$rgSet, "rgSet"), referenceInput, isPooled, function() {
    pair$rgSet
  })
}

# Preprocesses in the core. `sets` holds an array set for each raw element of `pair`.
preprocessPairInCore <- function(pair, sets, method) {
  # `detection = 1` keeps every value, as the original functions do. A failed array gives a warning.
  buildPlans <- function(sets) {
    do.call(planPreprocessing, c(list(sets, method$native, detection = 1), method$arguments))
  }
  isPooled <- length(sets) == 2 &&
    canPoolArrayTypes(unlist(lapply(listArrayManifests(sets), `[[`, "array")))
  plans <- if (isPooled) {
    buildPlans(poolArraySets(sets))
  } else {
    lapply(sets, function(set) buildPlans(list(set))[[1]])
  }
  openPairInput <- function(arg) {
    if (is.null(plans[[arg]])) {
      return(openInput(pair[[arg]], arg))
    }
    newInput(newArraysReader(plans[[arg]]), arg, betaLimits, allowTranspose = FALSE)
  }
  getNormalizedSet <- function() {
    annotationSource <- if (isPooled && isS4(pair$referenceset)) pair$referenceset else pair$rgSet
    if (is.null(plans$rgSet)) {
      pair$rgSet
    } else {
      buildMinfiObject(plans$rgSet, pair$rgSet, annotationSource)
    }
  }
  referenceInput <- if (areSortedCells(pair$referenceset)) openPairInput("referenceset")
  newPreprocessedPair(openPairInput("rgSet"), referenceInput, isPooled, getNormalizedSet)
}

isMethylSet <- function(x) {
  isS4(x) && identical(class(x)[1], "MethylSet")
}

hasRawSignals <- function(x) {
  isRawIntensityMatrix <- function(values) {
    is.matrix(values) && isTRUE(all(values >= 0 & values <= 65535 & values == trunc(values)))
  }
  all(vapply(getExperimentComponents(x)$assays[c("Meth", "Unmeth")], isRawIntensityMatrix, TRUE))
}

# Wraps a `MethylSet` as an array set, with methylated signals as green and unmethylated as red.
openMethylSet <- function(x) {
  parts <- getExperimentComponents(x)
  rows <- seq_along(parts$ids)
  probes <- list(ids = parts$ids, a = rows, b = 0L * rows, red = 0L * rows)
  manifest <- newManifest(probes, list(), getArrayLabel(getMinfiAnnotation(x)$array))
  openMatrixArrays(parts, parts$assays[c("Meth", "Unmeth")], rows, manifest)
}

# Only 450K and EPIC can be mixed: EPICv2 has different probe IDs, and 27K has different controls.
canPoolArrayTypes <- function(arrays) {
  length(unique(arrays)) <= 1 || all(arrays %in% c("450K", "EPIC"))
}

canPoolPair <- function(pair) {
  canPoolArrayTypes(unlist(lapply(pair, function(dataset) {
    getArrayLabel(getMinfiAnnotation(dataset)$array)
  })))
}

# As in minfi, pooled arrays keep only the probes and controls that are common to all of them.
poolArraySets <- function(sets) {
  controls <- lapply(listArrayManifests(sets), function(manifest) manifest$controls$others)
  controls <- Reduce(intersect, Filter(length, controls))
  lapply(subsetToCommonProbes(sets), function(set) subsetArraySet(set, set$ids, controls))
}

# Returns the preprocessed samples in the class that minfi's method returns, with the array
# annotation of `annotationSource`.
buildMinfiObject <- function(plan, x, annotationSource) {
  rows <- seq_along(plan$set$ids)
  if (!isS4(x) || !isInstalled("minfi")) {
    betas <- suppressWarnings(readArrayMatrix(plan, rows), "methprism_warning")
    return(newMethylation(betas, phenotypes = plan$set$phenotypes()))
  }
  signals <- lapply(c(Meth = "methylated", Unmeth = "unmethylated"), function(values) {
    suppressWarnings(readArrayMatrix(plan, rows, values = values), "methprism_warning")
  })
  method <- plan$request$method
  rawDescription <- c(rg.norm = "Raw (no normalization or bg correction)")
  result <- minfi::MethylSet(
    signals$Meth,
    signals$Unmeth,
    colData = SummarizedExperiment::colData(x),
    annotation = minfi::annotation(annotationSource),
    preprocessMethod = switch(
      method$name,
      noob = c(mu.norm = sprintf("Noob, dyeCorr=%s, dyeMethod=single", method$correctDye)),
      quantile = c(mu.norm = "preprocessQuantile", rawDescription),
      rawDescription
    )
  )
  if (method$name != "quantile") {
    return(result)
  }
  minfi::ratioConvert(minfi::mapToGenome(result), what = "M")
}

# Delegates a method that the core does not implement to minfi, which requires minfi objects.
# `isRaw` marks the elements of `pair` to preprocess.
preprocessPairInMinfi <- function(pair, isRaw, method) {
  if (!all(vapply(pair[isRaw], isS4, TRUE))) {
    stopWith(
      "argument",
      "This `processMethod` is run by minfi, which requires an RGChannelSet and not IDAT files.",
      i = "Read the files with `minfi::read.metharray.exp()` first.",
      i = "Or use preprocessNoob, preprocessQuantile or preprocessRaw with their default settings."
    )
  }
  call <- method$call %||% getMinfiFunction(method$name)
  requirePackage("minfi", "for this `processMethod`")
  preprocessDataset <- function(arrays) do.call(call, c(list(quote(arrays)), method$arguments))
  isPooled <- all(isRaw) && canPoolPair(pair)
  pair[isRaw] <- if (isPooled) {
    preprocessCombinedArrays(pair, preprocessDataset)
  } else {
    lapply(pair[isRaw], preprocessDataset)
  }
  openProcessedPair(pair, isPooled)
}

preprocessCombinedArrays <- function(pair, preprocessDataset) {
  array <- getMinfiAnnotation(pair$referenceset)$array
  phenotypes <- lapply(pair, SummarizedExperiment::colData)
  # Assigns unique names, because the samples and the reference may share names.
  uniqueNames <- Map(
    paste0,
    c("sample", "sorted"),
    lapply(pair, function(dataset) seq_len(ncol(dataset)))
  )
  className <- if (isMethylSet(pair[[1]])) "MethylSet" else "RGChannelSet"
  datasets <- Map(pair, uniqueNames, f = function(dataset, uniqueNames) {
    dataset <- if (className == "MethylSet" && isChannelSet(dataset)) {
      minfi::preprocessRaw(dataset)
    } else {
      dataset
    }
    dataset <- `colnames<-`(methods::as(dataset, className), uniqueNames)
    # `minfi::combineArrays()` fails on `colData` with only one column.
    placeholder <- S4Vectors::DataFrame(
      names = uniqueNames,
      class = className,
      row.names = uniqueNames
    )
    SummarizedExperiment::`colData<-`(dataset, value = placeholder)
  })
  pooled <- minfi::combineArrays(datasets[[1]], datasets[[2]], array, verbose = FALSE)
  pooled <- preprocessDataset(pooled)
  # `preprocessDataset()` may drop low-quality arrays.
  Map(uniqueNames, phenotypes, f = function(uniqueNames, phenotypes) {
    phenotypes <- phenotypes[uniqueNames %in% colnames(pooled), , drop = FALSE]
    retained <- `colnames<-`(pooled[, colnames(pooled) %in% uniqueNames], rownames(phenotypes))
    SummarizedExperiment::`colData<-`(retained, value = phenotypes)
  })
}
