#' Open a directory of IDAT files
#'
#' IDAT files are the raw output of an Illumina scanner, which writes two for each array, one for
#' each colour. `readIdats()` finds the files, pairs them, recognises the kind of array, and
#' attaches your sample sheet. Pass its result to any function that takes methylation data.
#'
#' The signals are read only when they are needed, so a study of any size opens at once. If you need
#' neither `sheet` nor `manifest`, you can skip this step and pass the directory's path, as in
#' `deconvolve("idats", "blood")`.
#'
#' The files may be in subdirectories, and may be gzipped. Their names must end in `_Grn.idat` and
#' `_Red.idat`, in any letter case. Each sample is named by what comes before that, such as
#' `5684819001_R01C01`. If several slides are saved as `5684819001/R01C01_Grn.idat`, the slide is
#' added to each name. A directory may mix kinds of array and sizes of scan.
#'
#' A file that is damaged, truncated, unpaired or not from a methylation array does not stop the
#' others from being read. You get a warning that names the file and the error, and that sample's
#' results are `NA`. One kind of damage can go unnoticed: a plain IDAT file has no checksum, so a
#' changed intensity within it cannot be detected. Gzipped files do have one.
#'
#' @section Manifests:
#' An IDAT file holds only the brightness of numbered spots, called *addresses*. The array's
#' *manifest* says which addresses measure which CpGs. By default it comes from the package for your
#' array in this table, which you need to install. minfi is not loaded. The last column says how
#' reading that array has been tested.
#'
#' | Array | Package | Tested on |
#' |---|---|---|
#' | 450K | `IlluminaHumanMethylation450kmanifest` | Real signals, compared with minfi |
#' | 27K | `IlluminaHumanMethylation27kmanifest` | Real files, compared with minfi |
#' | EPIC | `IlluminaHumanMethylationEPICmanifest` | Simulated files only |
#' | EPICv2 | `IlluminaHumanMethylationEPICv2manifest` | Simulated files only |
#' | MSA | `IlluminaHumanMethylationMSAmanifest` | Simulated files with the real addresses |
#' | Mouse | `IlluminaMouseMethylationmanifest` | Simulated files with the real addresses |
#'
#' Instead of installing a package, you can give `manifest` the CSV manifest from Illumina, or
#' either of the tables that the sesame package uses. Set `options(methprism.manifest = )` to use
#' that file everywhere.
#'
#' Some of sesame's tables do not say what their control probes are. With those, the imbalance
#' between the two dyes cannot be corrected, probes that gave no real signal cannot be found, and
#' you get a warning. Quantile normalisation and the prediction of sex also need to know where the
#' probes lie in the genome. That comes from Illumina's file, or from the array's annotation
#' package.
#'
#' @section Sample sheets:
#' The rows of a sample sheet are matched to the files by name, never by order. The name may be in
#' any column, or may be split into a slide and a position, as in Illumina's columns `Sentrix_ID`
#' and `Sentrix_Position`, or `SentrixBarcode_A` and `SentrixPosition_A`. It may be a file's name or
#' path, and for files from GEO it may be the GSM number. A slide and a position also match a file
#' whose name has a label before the slide.
#'
#' A sheet may have a row for each of an array's two files. Those rows must agree on every
#' phenotype. Columns that describe only one file, such as its name or checksum, are left out.
#'
#' If the sheet lists only some of the arrays, you get those arrays, and a message counts the
#' others. This also holds for a sheet that was found rather than given, but such a sheet never
#' excludes arrays outside its own directory and subdirectories. Rows that have no files are skipped
#' with a message. If there are both rows without files and files without rows, the sheet is
#' refused, because a name has probably been mistyped.
#'
#' Spreadsheets often round a slide's number to something like `3.00E+11`, and the lost digits
#' cannot be recovered. You get an error that names the column, or a warning if another column names
#' the arrays.
#'
#' In a sheet that is read from a file, columns of numbers become numeric. Identifiers stay text,
#' such as `Sample_ID`, `subject`, codes with a leading zero, and numbers of ten digits or more.
#'
#' @param path The directory that holds the IDAT files, or several directories or files. You may
#'   leave the ending `_Grn.idat` off a file's name, as minfi's column `Basename` does.
#' @param sheet The sample sheet, whose columns become the samples' phenotypes. Give a data frame,
#'   or the path of a CSV or xlsx file, with or without Illumina's header. By default, if exactly
#'   one CSV file in the directory lists slides, that file is used. Use `FALSE` for no sheet.
#' @param manifest The manifest, as a path, a data frame or the name of its package. For a
#'   directory with several kinds of array, give one for each. By default, the installed package for
#'   your array is used.
#' @param x The result of `readIdats()`.
#' @param i,j Use `x[, j]` to keep some of the arrays. You cannot choose CpGs with `i`; do that in
#'   [preprocessArrays()].
#' @param drop,... Unused.
#' @return A list of class `RawArrays`. Its element `files` has a row for each sample, with
#'   the paths of its `green` and `red` file, and a `fault` that is `NA` unless something was found
#'   wrong with them. Its element `phenotypes` has the sheet's rows, in the same order.
#' @seealso [arrayQuality()], [preprocessArrays()], `vignette("arrays", "methprism")`
#' @examples
#' # Simulated IDAT files, written from two real profiles of whole blood.
#' study <- simulateIdats(system.file("extdata", "wholeBlood.csv", package = "methprism"))
#' arrays <- readIdats(study$folder, manifest = study$manifest)
#' arrays
#' deconvolve(arrays, "blood")
#' @export
readIdats <- function(path, sheet = NULL, manifest = NULL) {
  checkRequired(path)
  if (!arePaths(path) || anyNA(path)) {
    stopInvalidArgument("path", "the path of a directory of IDAT files", path)
  }
  arrays <- assignManifests(findIdats(path), openManifests(manifest))
  selected <- applySheet(sheet, path, arrays$files)
  checkAnyArrayReadable(selected$files$fault)
  warnArrayErrors(selected$files$fault)
  newRawArrays(selected$files, arrays$manifests, selected$phenotypes())
}

# Returns the `manifests` that match the files, and `files` with each array's index into them
# (`manifest`) or its error message (`fault`).
assignManifests <- function(files, userManifests) {
  paths <- getArrayPaths(files)
  headers <- callCore(core_count_addresses, paths)
  errorMessages <- ifelse(nzchar(files$fault), files$fault, headers$fault)
  files$manifest <- NA_integer_
  manifests <- list()
  for (indices in split(which(!nzchar(errorMessages)), headers$count[!nzchar(errorMessages)])) {
    scan <- readRepresentativeScan(paths[indices], files$red[indices])
    manifest <- if (nzchar(scan$fault)) scan$fault else findManifest(scan$addresses, userManifests)
    if (is.list(manifest)) {
      manifests <- c(manifests, list(manifest))
      files$manifest[indices] <- length(manifests)
    } else {
      errorMessages[indices] <- manifest
    }
  }
  isUnpaired <- !nzchar(errorMessages) & (is.na(files$green) | is.na(files$red))
  missingChannels <- ifelse(is.na(files$green), "green", "red")
  errorMessages[isUnpaired] <- sprintf("has no matching %s file", missingChannels[isUnpaired])
  files$fault <- formatArrayErrors(basename(paths), errorMessages)
  checkAnyArrayReadable(files$fault)
  list(files = files, manifests = manifests)
}

# Scans with equal address counts have the same array type. Returns the addresses of the first scan
# whose two channels agree, or else of the last readable scan.
readRepresentativeScan <- function(paths, redPaths) {
  readAddresses <- function(path) unwrapCoreResult(core_read_addresses(path))
  lastValid <- NULL
  for (i in seq_along(paths)) {
    scan <- readAddresses(paths[i])
    lastValid <- if (nzchar(scan$fault)) lastValid else scan
    if (
      identical(lastValid, scan) &&
        !is.na(redPaths[i]) &&
        identical(readAddresses(redPaths[i]), scan)
    ) {
      break
    }
  }
  lastValid %||% scan
}
