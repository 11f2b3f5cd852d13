# A manifest maps the addresses of an array to its probes. It is stored in `RawArrays` objects.
#
# ids          Probe IDs, excluding genotyping and control probes.
# a, b, red    Each probe's two addresses (`b` is 0 for type II), and 1 if its channel is red.
# sexual       1 for a probe that is known to be on chromosome X or Y.
# controls     The addresses of each control type in use. `others` has all control addresses.
# array        The array label, such as "450K", or NULL.
# annotation   The probe annotation if the manifest file had one, otherwise the name of the
#              annotation package, or NULL.

# `probes` and `controls` are lists of columns.
newManifest <- function(probes, controls, array = NULL, annotation = NULL) {
  type <- gsub("[^A-Z]", "_", toupper(controls$type))
  controlPatterns <- c(
    negative = "^NEGATIVE",
    greenScale = "^NORM_[CG]|^NORMALIZATION_GREEN",
    redScale = "^NORM_[AT]|^NORMALIZATION_RED",
    conversion = "^BISULFITE_CONVERSION_II"
  )
  addresses <- as.integer(controls$address)
  list(
    ids = probes$ids,
    a = probes$a,
    b = probes$b,
    red = probes$red,
    sexual = integer(length(probes$ids)),
    controls = c(
      lapply(controlPatterns, function(pattern) addresses[grepl(pattern, type)]),
      others = list(addresses)
    ),
    array = array,
    annotation = annotation
  )
}

subsetManifest <- function(manifest, rows) {
  columns <- c("ids", "a", "b", "red", "sexual")
  manifest[columns] <- lapply(manifest[columns], `[`, rows)
  if (is.list(manifest$annotation)) {
    manifest$annotation <- subsetProbeAnnotation(manifest$annotation, rows)
  }
  manifest
}

encodeManifest <- function(manifest) {
  c(manifest[c("a", "b", "red")], list(isSexChromosome = manifest$sexual), manifest$controls)
}

# Returns a list of the manifests in `manifest` or the option `methprism.manifest`, or NULL.
openManifests <- function(manifest) {
  manifest <- manifest %||% getOption("methprism.manifest")
  if (is.null(manifest)) {
    return(NULL)
  }
  isCollection <- !isS4(manifest) && !is.data.frame(manifest) && length(manifest) > 0
  lapply(if (isCollection) manifest else list(manifest), function(source) {
    if (isS4(source) && identical(class(source)[1], "IlluminaMethylationManifest")) {
      convertMinfiManifest(source)
    } else if (isS3Class(source, "data.frame")) {
      readManifestSource(openFrameSource(source, "`manifest`"))
    } else if (!rlang::is_string(source)) {
      stopInvalidArgument(
        "manifest",
        "the path of a manifest, a table or the name of a package",
        source
      )
    } else if (!file.exists(source) && grepl("^[[:alnum:].]+manifest$", source)) {
      loadManifestPackage(source)
    } else {
      readManifest(source)
    }
  })
}

loadManifestPackage <- function(package) {
  getCached(package, system.file(package = package), {
    convertMinfiManifest(loadPackageData(package, package))
  })
}

# Reads the S4 slots directly, because method dispatch would load minfi, which takes ten seconds.
convertMinfiManifest <- function(object) {
  tables <- getNestedSlot(object, "data")
  getColumn <- function(table, name) getNestedSlot(tables[[table]], "listData")[[name]]
  concatProbeTypes <- function(name, convert = identity) {
    c(convert(getColumn("TypeI", name)), convert(getColumn("TypeII", name)))
  }
  padTypeII <- function(values) c(as.integer(values), integer(length(getColumn("TypeII", "Name"))))
  snpAddresses <- c(getColumn("TypeSnpI", "AddressA"), getColumn("TypeSnpI", "AddressB"))
  snpAddresses <- c(snpAddresses, getColumn("TypeSnpII", "AddressA"))
  matchedTypes <- arrayTypes[arrayNames %in% getNestedSlot(object, "annotation")]
  newManifest(
    list(
      ids = concatProbeTypes("Name"),
      a = concatProbeTypes("AddressA", as.integer),
      b = padTypeII(getColumn("TypeI", "AddressB")),
      red = padTypeII(getColumn("TypeI", "Color") == "Red")
    ),
    list(
      address = c(getColumn("TypeControl", "Address"), snpAddresses),
      type = c(getColumn("TypeControl", "Type"), character(length(snpAddresses)))
    ),
    if (length(matchedTypes) == 1) names(matchedTypes),
    if (length(matchedTypes) == 1) matchedTypes[[1]]$annotation
  )
}
