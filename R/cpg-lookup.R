# Looks up the genomic positions of CpG IDs in the user's annotation or an annotation package.

annotationPackages <- vapply(arrayTypes[c("EPIC", "450K", "EPICv2")], `[[`, "", "annotation")

# Returns the positions of `cpgs`, with NA for unknown IDs. The sources, in order of precedence, are
# `annotation`, site names in `cpgs`, and an installed annotation package.
findPositions <- function(cpgs, annotation = NULL) {
  if (is.null(annotation) && hasSiteNames(cpgs)) {
    return(parseSiteNames(cpgs))
  }
  annotation <- annotation %||% Find(isInstalled, annotationPackages)
  if (is.null(annotation) || is.null(cpgs)) {
    stopWith(
      "genome",
      "The data are matched by genomic position, but the library has no positions.",
      i = "Pass `positions`: a data frame of `chr` and `pos` with CpG IDs as row names.",
      i = sprintf("Or install an annotation package, such as %s.", annotationPackages[1])
    )
  }
  lookupTable <- resolvePositionTable(annotation)
  subsetPositions(lookupTable$positions, matchAnnotationRows(lookupTable$ids, cpgs))
}

# Returns the positions of `ids` from the package named by a minfi object's `annotation`, or NULL if
# it is not installed.
findMinfiPositions <- function(annotation, ids) {
  if (all(c("array", "annotation") %in% names(annotation))) {
    package <- paste0(annotation[["array"]], "anno.", annotation[["annotation"]])
    if (isInstalled(package)) findPositions(ids, package)
  }
}

# Returns the index of each of `cpgs` in `ids`, ignoring EPICv2 suffixes, or NA.
matchAnnotationRows <- function(ids, cpgs) {
  matches <- matchIds(ids, cpgs)
  baseIds <- stripProbeSuffixes(cpgs)
  matches$rows[match(baseIds, baseIds[matches$targets])]
}

getIdColumn <- function(table) {
  ids <- findRoleColumn(table, "id") %||% findColumnByPattern(table, "^name$")
  if (!is.null(ids)) as.character(ids)
}

# Returns the `ids` and `positions` of `annotation`, which is the user's `positions` argument.
resolvePositionTable <- function(annotation) {
  lookupTable <- if (rlang::is_string(annotation)) {
    loadAnnotationPackage(annotation)
  } else if (isExperiment(annotation)) {
    components <- getExperimentComponents(annotation)
    list(ids = components$ids, positions = components$positions())
  } else if (isS3Class(annotation, "data.frame") || isS4Class(annotation, "DataFrame")) {
    table <- asBaseDataFrame(annotation)
    ids <- getIdColumn(table) %||% rownames(table)
    list(ids = ids, positions = getColumnPositions(table, ids))
  } else if (isS4Class(annotation, c("GenomicRanges", "GRangesList"))) {
    ids <- names(annotation) %||% getIdColumn(asBaseDataFrame(S4Vectors::mcols(annotation)))
    list(ids = ids, positions = getRangePositions(annotation, ids))
  }
  if (is.null(lookupTable$ids) || is.null(lookupTable$positions)) {
    stopInvalidArgument(
      "positions",
      "a data frame of `chr` and `pos`, ranges named by CpG IDs or a package name",
      annotation
    )
  }
  lookupTable
}
