# Discovery of IDAT files, and pairing of each array's green and red channel.

idatSuffixPattern <- "\\.idat(\\.gz)?$"

idatChannelPattern <- paste0("_(Grn|Red)", idatSuffixPattern)

areIdatPaths <- function(x) {
  arePaths(x) &&
    all(matchesPattern(x, idatSuffixPattern) | dir.exists(x)) &&
    length(listHdf5MetadataFiles(x)) == 0
}

# Expands `paths` to the paths of IDAT files. A file path also selects the file of the other
# channel.
listIdats <- function(paths) {
  isDirectory <- dir.exists(paths)
  listFiles <- function(directories, recursive) {
    list.files(
      directories,
      idatSuffixPattern,
      full.names = TRUE,
      recursive = recursive,
      ignore.case = TRUE
    )
  }
  filePaths <- paths[!isDirectory]
  stems <- file.path(dirname(filePaths), stripIdatSuffix(basename(filePaths)))
  siblings <- listFiles(unique(dirname(filePaths)), FALSE)
  siblingStems <- file.path(dirname(siblings), stripIdatSuffix(basename(siblings)))
  missingPaths <- filePaths[!stems %in% siblingStems]
  if (length(missingPaths) > 0) {
    stopWith("file", sprintf("No directory or IDAT file exists at %s.", formatNames(missingPaths)))
  }
  siblings <- siblings[order(match(siblingStems, stems), na.last = NA)]
  descendants <- listFiles(paths[isDirectory], TRUE)
  # A radix sort ignores the locale, but rejects non-ASCII text of undeclared encoding.
  files <- c(siblings, descendants[order(sanitizeUtf8(descendants), method = "radix")])
  files <- unique(file.path(normalizePath(dirname(files), "/"), basename(files)))
  # In the C locale, `enc2utf8()` would escape the bytes of a path that is already UTF-8.
  replace(files, !validUTF8(files), enc2utf8(files[!validUTF8(files)]))
}

stripIdatSuffix <- function(names) {
  sub(idatChannelPattern, "", names, ignore.case = TRUE)
}

# Returns one path per array: the green file, or the red file if `green` is NA.
getArrayPaths <- function(files) {
  ifelse(is.na(files$green), files$red, files$green)
}

# Returns a data frame with one row per sample and the paths of its `green` and `red` file, either
# of which may be NA. `fault` is "" unless several files have the same sample and channel.
findIdats <- function(paths) {
  idatPaths <- listIdats(paths)
  invalidPaths <- idatPaths[!matchesPattern(idatPaths, idatChannelPattern)]
  errorMessages <- formatArrayErrors(
    basename(invalidPaths),
    callCore(core_count_addresses, invalidPaths)$fault
  )
  errorMessages <- formatArrayErrorBullets(errorMessages[!is.na(errorMessages)])
  if (length(invalidPaths) == length(idatPaths)) {
    stopWith(
      "file",
      sprintf(
        "%s contains no files named like \"x_Grn.idat\" and \"x_Red.idat\".",
        formatNames(paths)
      ),
      i = if (length(invalidPaths) > 0) {
        sprintf("Files without a channel suffix: %s.", formatNames(basename(invalidPaths)))
      },
      errorMessages,
      i = "If the IDAT files are in an archive, such as GEO's RAW.tar, extract it first."
    )
  }
  if (length(invalidPaths) > 0) {
    warnWith(
      "file",
      sprintf(
        "Skipping %s, because the file name does not specify the channel (green or red).",
        formatNames(invalidPaths)
      ),
      errorMessages,
      i = "IDAT file names must end in \"_Grn.idat\" and \"_Red.idat\"."
    )
  }
  # If a file exists both uncompressed and gzipped, only the uncompressed file is used.
  idatPaths <- setdiff(idatPaths, c(invalidPaths, paste0(idatPaths, ".gz")))
  stems <- stripIdatSuffix(basename(idatPaths))
  qualifiedStems <- stripIdatSuffix(basename(joinSlideDirectory(idatPaths)))
  stems <- if (length(unique(qualifiedStems)) > length(unique(stems))) qualifiedStems else stems
  isRed <- matchesPattern(idatPaths, paste0("_Red", idatSuffixPattern))
  samples <- unique(stems)
  selectPaths <- function(isChannel) idatPaths[isChannel][match(samples, stems[isChannel])]
  isDuplicated <- samples %in% stems[duplicated(paste(stems, isRed))]
  directories <- lapply(samples[isDuplicated], function(sample) {
    formatNames(unique(dirname(idatPaths[stems == sample])))
  })
  duplicateErrors <- sprintf(
    "has duplicates in %s. Remove them, or pass the file paths explicitly",
    directories
  )
  data.frame(
    green = selectPaths(!isRed),
    red = selectPaths(isRed),
    fault = replace(character(length(samples)), isDuplicated, duplicateErrors),
    row.names = samples
  )
}
