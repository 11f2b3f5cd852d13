# Normalises and compares the names of genome builds.

buildPatterns <- c(
  hg18 = "hg18|ncbi36",
  hg19 = "hg19|grch37|hs37d5|b37|v37",
  hg38 = "hg38|grch38|hs38",
  hs1 = "hs1|chm13",
  mm9 = "mm9|ncbim?37",
  mm10 = "mm10|grcm38",
  mm39 = "mm39|grcm39"
)

# Returns the UCSC name of the build in `text`, or NULL unless exactly one build matches.
detectGenomeBuild <- function(text) {
  isMentioned <- function(pattern) {
    any(matchesPattern(text, sprintf("(?<![a-z0-9])(%s)(?![0-9])", pattern)))
  }
  builds <- names(Filter(isMentioned, buildPatterns))
  if (length(builds) == 1) builds
}

# Returns the UCSC name of each of `builds` that is in `buildPatterns`, and the others unchanged.
normalizeBuilds <- function(builds) {
  distinct <- unique(builds)
  normalized <- vapply(distinct, function(build) detectGenomeBuild(build) %||% build, "")
  unname(normalized)[match(builds, distinct)]
}

# Expands the version numbers 36, 37 and 38 in a manifest's `Genome_Build` column to build names.
expandIlluminaBuilds <- function(builds) {
  sub("^(3[78])$", "GRCh\\1", sub("^36$", "NCBI36", builds))
}

checkGenome <- function(genome) {
  if (!is.null(genome) && !(rlang::is_string(genome) && nzchar(trimws(genome)))) {
    stopInvalidArgument("genome", "the name of a genome build", genome)
  }
  genome
}

genomeBuildHint <- "Pass `positions` on the build of the data, or convert the data with liftOver."

# `label` and `otherLabel` identify the sources of `build` and `otherBuild` in the error message.
checkBuilds <- function(build, otherBuild, label, otherLabel, hint = genomeBuildHint) {
  normalizeName <- function(name) tolower(normalizeBuilds(name))
  if (
    !is.null(build) && !is.null(otherBuild) && normalizeName(build) != normalizeName(otherBuild)
  ) {
    stopWith(
      "genome",
      sprintf("%s is on genome build %s, but %s is on %s.", label, build, otherLabel, otherBuild),
      i = hint
    )
  }
}

# Sets the user's `genome` on the positions of `data`, which is a `Methylation` object or a library.
setGenomeBuild <- function(data, genome, path) {
  checkGenome(genome)
  if (!is.null(genome) && is.null(data$positions) && hasSiteNames(rownames(data))) {
    data$positions <- parseSiteNames(rownames(data))
  }
  if (!is.null(genome) && !is.null(data$positions)) {
    checkBuilds(attr(data$positions, "genome"), genome, formatNames(path, 1), "`genome`", NULL)
    attr(data$positions, "genome") <- genome
  }
  data
}
