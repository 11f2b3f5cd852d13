# Reads tabular manifests: Illumina's CSV format and the two formats of sesame.

readManifest <- function(path) {
  checkPaths(path)
  getCached(
    normalizePath(path),
    file.info(path)[c("size", "mtime")],
    readManifestSource(openFileSource(path))
  )
}

readManifestSource <- function(source) {
  table <- callCore(core_read_manifest, source)
  invalidIds <- table$invalidIds
  summary <- sprintf(
    "%s has no address or colour channel for the probes %s.",
    source$label,
    formatNames(invalidIds, 3)
  )
  if (length(invalidIds) >= 0.01 * (length(table$ids) + length(invalidIds))) {
    stopWith("file", summary)
  } else if (length(invalidIds) > 0) {
    informWith("absent", summary, i = "These probes are excluded.")
  }
  annotation <- if (length(table$pos) > 0) {
    chromosomes <- normalizeValues(levels(table$chr))
    levels(table$chr) <- replace(
      paste0("chr", normalizeChromosomeNames(chromosomes)),
      is.na(chromosomes),
      NA
    )
    positions <- newPositions(
      table$chr,
      table$pos,
      detectGenomeBuild(expandIlluminaBuilds(table$genomes))
    )
    newProbeAnnotation(positions, if (length(table$islandRelations) > 0) table$islandRelations)
  }
  controls <- list(address = table$controlAddresses, type = table$controlTypes)
  newManifest(table, controls, annotation = annotation)
}
