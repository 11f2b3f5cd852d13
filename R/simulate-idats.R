#' Simulate a directory of IDAT files
#'
#' Writes a miniature study in the files that an Illumina scanner would produce, so that you can try
#' out [readIdats()] without real arrays. Each array has a probe for each of your CpGs, and 3,000
#' more, some of them on the X and Y chromosomes. Like real signals, these have background
#' fluorescence, an imbalance between the two dyes, and noise. The samples are alternately from
#' women and men.
#'
#' @param betas The beta values that the arrays should measure, with CpGs in rows and samples in
#'   columns, or in any other form in [methprism-inputs].
#' @param folder The output directory, which must be new or empty. By default, a temporary directory
#'   is used.
#' @return A list of three paths: the `folder`, the sample `sheet` in it, and a `manifest`, laid out
#'   like Illumina's, that describes the made-up array. Pass that manifest to [readIdats()].
#' @examples
#' study <- simulateIdats(simulateMixtures("blood12", samples = 2)$betas)
#' list.files(study$folder)
#' @export
simulateIdats <- function(betas, folder = tempfile("idats")) {
  checkRequired(betas)
  input <- indexAllCpgs(openInput(betas, "betas"), mergeReplicates = FALSE)
  if (
    !rlang::is_string(folder) || length(list.files(folder)) > 0 || utils::file_test("-f", folder)
  ) {
    stopInvalidArgument("folder", "the path of a new or empty directory", folder)
  }
  betas <- pmin(pmax(readBetaMatrix(input), 0), 1)
  probes <- simulateProbes(getCpgLabels(input$cpgs))
  paddingBetas <- stats::rbeta(nrow(probes) - nrow(betas), 0.4, 0.4)
  offsets <- seq_len(ncol(betas)) - 1
  sheet <- data.frame(
    Sample_Name = getSampleLabels(input$samples),
    Sentrix_ID = sprintf("%.0f", 2e11 + 1 + offsets %/% 8),
    Sentrix_Position = sprintf("R%02dC01", offsets %% 8 + 1),
    Sex = c("F", "M")[offsets %% 2 + 1]
  )
  paths <- list(folder = folder, sheet = file.path(folder, "sheet.csv"))
  paths$manifest <- file.path(folder, "manifest.csv")
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  withFileErrors(paths$sheet, utils::write.csv(sheet, paths$sheet, row.names = FALSE), "write")
  controls <- simulateControls()
  writeManifest(probes, controls, paths$manifest)
  for (j in seq_len(ncol(betas))) {
    signals <- simulateSignals(c(betas[, j], paddingBetas), probes, controls, sheet$Sex[j] == "M")
    sentrixFields <- c(sheet$Sentrix_ID[j], sheet$Sentrix_Position[j])
    for (colour in c("Grn", "Red")) {
      path <- file.path(
        folder,
        sprintf("%s_%s_%s.idat", sentrixFields[1], sentrixFields[2], colour)
      )
      writeIdat(path, signals$address, signals[[colour]], sentrixFields)
    }
  }
  paths
}

simulateProbes <- function(ids) {
  indices <- seq_len(length(ids) + 3000)
  isTypeI <- indices %% 4 == 0
  data.frame(
    IlmnID = c(ids, sprintf("cg%08d", 8e7 + 1:3000)),
    AddressA_ID = 10000000L + indices,
    AddressB_ID = ifelse(isTypeI, 20000000L + indices, NA),
    Color_Channel = ifelse(isTypeI, c("Red", "Grn")[1 + (indices %% 8 == 0)], NA),
    CHR = rep(c("1", "X", "Y"), c(length(indices) - 200, 150, 50)),
    MAPINFO = 100L * indices,
    Relation_to_UCSC_CpG_Island = rep_len(c("Island", "N_Shore", NA), length(indices))
  )
}

simulateControls <- function() {
  types <- c(NEGATIVE = 60, NORM_A = 10, NORM_T = 10, NORM_C = 10, NORM_G = 10)
  types <- c(types, `BISULFITE CONVERSION II` = 4)
  data.frame(address = 30000000L + seq_len(sum(types)), type = rep(names(types), types))
}

writeManifest <- function(probes, controls, path) {
  formatRows <- function(table) {
    do.call(paste, c(lapply(table, \(x) ifelse(is.na(x), "", x)), sep = ","))
  }
  header <- paste(names(probes), collapse = ",")
  writeLines(c("[Assay]", header, formatRows(probes), "[Controls]", formatRows(controls)), path)
}

# Returns a data frame of each `address` and its `Grn` and `Red` intensities. A probe whose beta is
# NA has only background signal.
simulateSignals <- function(betas, probes, controls, isMale) {
  total <- stats::rlnorm(length(betas), 9, 0.2) * (!is.na(betas) & (isMale | probes$CHR != "Y"))
  methylated <- total * replace(betas, is.na(betas), 0)
  isTypeI <- !is.na(probes$AddressB_ID)
  controlPatterns <- list(Grn = "^NORM_[CG]", Red = "^NORM_[AT]|^BISULFITE")
  channels <- lapply(rlang::set_names(names(controlPatterns)), function(colour) {
    isInBand <- probes$Color_Channel %in% colour
    typeII <- if (colour == "Grn") methylated else total - methylated
    signal <- c(
      ifelse(isTypeI, isInBand * (total - methylated), typeII),
      (isInBand * methylated)[isTypeI],
      5000 * grepl(controlPatterns[[colour]], controls$type)
    )
    dyeBias <- c(Grn = 1, Red = 1.3)[[colour]]
    pmin(round(dyeBias * (signal + stats::rlnorm(length(signal), 5.5, 0.3))), 65535)
  })
  data.frame(
    address = c(probes$AddressA_ID, probes$AddressB_ID[isTypeI], controls$address),
    channels
  )
}

# Writes only the fields that the core reads: the address count, the addresses, the mean
# intensities, and the slide ID and position in `sentrixFields`.
writeIdat <- function(path, addresses, means, sentrixFields) {
  encodeIntegers <- function(values, size = 4) {
    writeBin(as.integer(values), raw(), size, endian = "little")
  }
  fields <- c(
    list(encodeIntegers(length(addresses)), encodeIntegers(addresses), encodeIntegers(means, 2)),
    lapply(sentrixFields, function(text) c(as.raw(nchar(text)), charToRaw(text)))
  )
  offsets <- 16 + 10 * length(fields) + cumsum(c(0, lengths(fields)))
  codes <- c(1000, 102, 104, 402, 404)
  fieldTable <- Map(
    function(code, offset) c(encodeIntegers(code, 2), encodeIntegers(c(offset, 0))),
    codes,
    offsets[1:5]
  )
  writeBin(
    c(charToRaw("IDAT"), encodeIntegers(c(3, 0, 5)), unlist(fieldTable), unlist(fields)),
    path
  )
}
