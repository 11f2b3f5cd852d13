# A probe annotation holds the probes' genomic `positions` and their CpG island `region` codes.

newProbeAnnotation <- function(positions, relation = NULL) {
  # Region codes: 1 for an island, 2 for a shore and 3 for any other relation.
  region <- if (!is.null(relation)) {
    relations <- unique(relation)
    (3L - 2L * matchesPattern(relations, "island") - matchesPattern(relations, "shore"))[match(
      relation,
      relations
    )]
  }
  list(positions = positions, region = region)
}

subsetProbeAnnotation <- function(annotation, rows) {
  list(positions = subsetPositions(annotation$positions, rows), region = annotation$region[rows])
}

# Returns the annotation of the probes in `manifest`, from the manifest file or an annotation
# package, or NULL if neither is available.
getProbeAnnotation <- function(manifest) {
  source <- manifest$annotation
  if (!is.character(source)) {
    return(source)
  }
  if (isInstalled(source)) {
    annotation <- loadAnnotationPackage(source)
    subsetProbeAnnotation(annotation, match(manifest$ids, annotation$ids))
  }
}

# Reads the S4 slots directly, which avoids loading the packages that define the classes.
loadAnnotationPackage <- function(package) {
  getCached(package, system.file(package = package), {
    locations <- loadPackageData(package, "Locations")
    columns <- getNestedSlot(locations, "listData")
    if (is.null(columns)) {
      stopWith("package", sprintf("The package %s has no `Locations` table.", package))
    }
    positions <- newPositions(
      columns$chr,
      columns$pos,
      detectGenomeBuild(sub(".*\\.", "", package))
    )
    islands <- getNestedSlot(
      loadPackageData(package, "Islands.UCSC"),
      "listData"
    )$Relation_to_Island
    c(newProbeAnnotation(positions, islands), list(ids = getNestedSlot(locations, "rownames")))
  })
}

formatAnnotationHint <- function(manifest) {
  package <- if (is.character(manifest$annotation)) manifest$annotation
  c(
    i = "Pass the path of Illumina's manifest file as `manifest`.",
    i = if (!is.null(package)) sprintf("Or run %s.", formatInstallCall(package))
  )
}

# Encodes `annotation` for the core. `chromosome` is 1 for an autosome, 2 for X, 3 for Y and 4
# otherwise. Each region has two `stratum` codes, for type II and type I probes. The 27K array has
# only type I probes and uses a single stratum.
encodeProbeAnnotation <- function(annotation, manifest) {
  chr <- annotation$positions$chr
  keys <- normalizeChromosomeNames(levels(chr))
  codes <- ifelse(grepl("^[1-9][0-9]?$", keys), 1L, match(keys, c("X", "Y"), 3L) + 1L)
  isTypeI <- manifest$b != 0
  isStratified <- !all(isTypeI) && !is.null(annotation$region)
  stratum <- if (isStratified) 2L * annotation$region - 1L + isTypeI else rep(1L, length(isTypeI))
  list(
    chromosome = replace(codes[chr], is.na(chr), 4L),
    stratum = replace(stratum, is.na(stratum), 1L)
  )
}

# Returns the indices of the probes mapped to a chromosome, sorted by genomic position.
orderMappedProbes <- function(positions) {
  keys <- normalizeChromosomeNames(levels(positions$chr))
  order(match(keys, c(1:22, "X", "Y", "M"))[positions$chr], positions$pos, na.last = NA)
}
