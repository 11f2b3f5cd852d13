# Opens R objects that were saved to disk: RDS files, workspaces and HDF5-backed experiments.

isSavedObject <- function(path) {
  length(path) == 1 &&
    (matchesPattern(path, "\\.(rds|rda|rdata)$") || length(listHdf5MetadataFiles(path)) > 0)
}

readSavedObject <- function(path) {
  checkPaths(path)
  if (matchesPattern(path, "\\.rds$")) {
    return(withFileErrors(path, readRDS(path)))
  }
  objects <- new.env()
  objectNames <- withFileErrors(path, load(path, objects))
  if (length(objectNames) != 1) {
    stopWith(
      "file",
      sprintf(
        "%s must contain one object, but contains %s: %s.",
        formatNames(path),
        formatCount(length(objectNames), "saved R object"),
        formatNames(objectNames)
      ),
      i = "Load the file with `load()`, and pass one of its objects."
    )
  }
  objects[[objectNames]]
}

# `HDF5Array::saveHDF5SummarizedExperiment()` writes the metadata to "se.rds" and the values to
# "assays.h5", with an optional common prefix. Returns the metadata files that `path` names or
# contains.
listHdf5MetadataFiles <- function(path) {
  if (length(path) > 1) {
    return(character())
  }
  metadataPaths <- if (dir.exists(path)) list.files(path, full.names = TRUE) else path
  metadataPaths <- metadataPaths[endsWith(metadataPaths, "se.rds")]
  metadataPaths[file.exists(sub("se[.]rds$", "assays.h5", metadataPaths))]
}

readHdf5Components <- function(path) {
  metadataPath <- listHdf5MetadataFiles(path)
  if (length(metadataPath) > 1) {
    stopWith(
      "file",
      sprintf(
        "%s contains multiple saved objects: %s.",
        formatNames(path),
        formatNames(basename(metadataPath))
      ),
      i = "Pass the path of one of those files."
    )
  }
  requirePackage("HDF5Array", "to read a directory of HDF5 assays")
  # The stored paths are relative to the directory. HDF5Array's loader would require minfi.
  resolveSeedPath <- function(seed) {
    seed@filepath <- normalizePath(file.path(dirname(metadataPath), basename(seed@filepath)))
    seed
  }
  components <- getExperimentComponents(readSavedObject(metadataPath))
  components$assays <- lapply(components$assays, DelayedArray::modify_seeds, resolveSeedPath)
  components
}
