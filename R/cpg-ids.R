# CpG identifiers: probe IDs, with or without the EPICv2 suffix, and site names such as
# "chr1:10469".

# Returns the indices in `ids` (`rows`) and in `targetIds` (`targets`) of each matching pair.
matchIds <- function(ids, targetIds) {
  unwrapCoreResult(core_match_ids(ids, targetIds))
}

stripProbeSuffixes <- function(ids, idTypes = unwrapCoreResult(core_classify_ids(ids))) {
  if (length(idTypes$suffixed) > 0) {
    ids[idTypes$suffixed] <- substr(ids[idTypes$suffixed], 1, idTypes$baseLength)
  }
  ids
}

# Returns the logical vectors `probe` and `site`, which flag probe IDs and site names in `names`.
classifyCpgNames <- function(names) {
  unwrapCoreResult(core_classify_names(as.character(names)))
}

areCpgs <- function(names) {
  nameTypes <- classifyCpgNames(names)
  nameTypes$probe | nameTypes$site
}

# Applies `predicate` to at most 20 evenly spaced `names`, because testing every probe is too slow.
isMajorityMatch <- function(names, predicate) {
  nameCount <- length(names)
  nameCount > 0 &&
    2 * sum(predicate(names[seq.int(1, nameCount, length.out = min(nameCount, 20))])) >
      min(nameCount, 20)
}

hasCpgNames <- function(names) {
  isMajorityMatch(names, areCpgs)
}

hasProbeIds <- function(names) {
  isMajorityMatch(names, function(names) classifyCpgNames(names)$probe)
}

hasSiteNames <- function(names) {
  isMajorityMatch(names, function(names) classifyCpgNames(names)$site)
}

# Returns the indices of `ids` that are X or Y chromosome probes of the 450K, EPIC or EPICv2 array.
findSexChromosomeProbes <- function(ids) {
  if (!hasProbeIds(ids)) {
    return(integer())
  }
  sexProbeIds <- getCached("sex probes", NULL, {
    readLines(system.file("extdata", "sex-probes.txt.gz", package = "methprism", mustWork = TRUE))
  })
  matchIds(ids, sexProbeIds)$rows
}
