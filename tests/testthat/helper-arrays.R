# Fixtures for raw arrays: simulated IDAT studies, reference implementations in base R, and mock
# manifest and annotation packages with which minfi can run end to end.

# `simulateIdats()` writes the count, addresses and means directly after the 66-byte header.
readReferenceIdat <- function(path) {
  connection <- withr::local_connection(file(path, "rb"))
  readBin(connection, "raw", 66)
  count <- readBin(connection, "integer", endian = "little")
  addresses <- readBin(connection, "integer", count, endian = "little")
  setNames(readBin(connection, "integer", count, 2, FALSE, "little"), addresses)
}

# Replaces the mean intensities in `path` by `modify(means)`. `means` is named by address.
modifyIdat <- function(path, modify, sentrixFields = strsplit(basename(path), "_")[[1]][1:2]) {
  means <- modify(readReferenceIdat(path))
  methprism:::writeIdat(path, names(means), round(means), sentrixFields)
}

# Returns the paths from `simulateIdats()`, the opened `arrays`, and the contents of the files.
localIdatStudy <- function(betas, frame = parent.frame()) {
  study <- withr::with_seed(1, simulateIdats(betas, withr::local_tempdir(.local_envir = frame)))
  lines <- readLines(study$manifest)
  controlsLine <- match("[Controls]", lines)
  arrays <- readIdats(study$folder, study$sheet, study$manifest)
  readChannel <- function(paths) sapply(setNames(paths, colnames(arrays)), readReferenceIdat)
  c(
    study,
    list(
      arrays = arrays,
      probes = read.csv(text = lines[2:(controlsLine - 1)], colClasses = "character"),
      controls = read.csv(
        text = lines[-(1:controlsLine)],
        header = FALSE,
        colClasses = "character"
      ),
      Green = readChannel(arrays$files$green),
      Red = readChannel(arrays$files$red)
    )
  )
}

# Returns an `RGChannelSet`, or a mock with the same class name and assays if minfi is absent.
buildChannelSet <- function(study, columns = TRUE, array = "450k", ...) {
  channels <- lapply(study[c("Green", "Red")], function(values) values[, columns, drop = FALSE])
  phenotypes <- S4Vectors::DataFrame(..., row.names = colnames(channels$Green))
  if (!requireNamespace("minfi", quietly = TRUE)) {
    parent <- newSummarizedExperiment(channels, colData = phenotypes)
    return(structure(parent, class = structure("RGChannelSet", package = ".GlobalEnv")))
  }
  annotation <- c(`450k` = "ilmn12.hg19", EPIC = "ilm10b4.hg19")[[array]]
  annotation <- c(array = paste0("IlluminaHumanMethylation", array), annotation = annotation)
  minfi::RGChannelSet(channels$Green, channels$Red, annotation = annotation, colData = phenotypes)
}

if (!nzchar(system.file(package = "minfi")) && requireNamespace("SummarizedExperiment")) {
  methods::setClass("RGChannelSet", contains = "SummarizedExperiment", where = globalenv())
}

installDataPackage <- function(name, objects, library) {
  directory <- file.path(withr::local_tempdir(), name)
  dir.create(file.path(directory, "data"), recursive = TRUE)
  write.dcf(
    list(
      Package = name,
      Version = "0.0.1",
      Title = name,
      Description = name,
      License = "MIT",
      LazyData = "yes"
    ),
    file.path(directory, "DESCRIPTION")
  )
  file.create(file.path(directory, "NAMESPACE"))
  for (object in names(objects)) {
    save(
      list = object,
      envir = list2env(objects),
      file = file.path(directory, "data", paste0(object, ".rda"))
    )
  }
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  utils::install.packages(
    directory,
    library,
    NULL,
    type = "source",
    quiet = TRUE,
    INSTALL_opts = "--no-test-load"
  )
}

# Returns the tables of a mock manifest package and a mock annotation package.
buildPackageTables <- function(study) {
  manifestRows <- study$probes
  probes <- S4Vectors::DataFrame(
    Name = manifestRows$IlmnID,
    AddressA = manifestRows$AddressA_ID,
    AddressB = manifestRows$AddressB_ID,
    Type = ifelse(nzchar(manifestRows$AddressB_ID), "I", "II"),
    Color = manifestRows$Color_Channel,
    nCpG = 1L,
    ProbeSeqA = "A",
    ProbeSeqB = "A",
    row.names = manifestRows$IlmnID
  )
  buildTable <- function(...) S4Vectors::DataFrame(..., row.names = probes$Name)
  region <- study$probes$Relation_to_UCSC_CpG_Island
  list(
    manifest = list(
      TypeI = probes[probes$Type == "I", ],
      TypeII = probes[probes$Type == "II", -3],
      TypeControl = S4Vectors::DataFrame(Address = study$controls$V1, Type = study$controls$V2),
      TypeSnpI = probes[0, ],
      TypeSnpII = probes[0, -3]
    ),
    # minfi's noob assumes that the annotation rows are in the same order as its signal rows.
    annotation = lapply(
      list(
        Manifest = probes,
        Locations = buildTable(
          chr = paste0("chr", study$probes$CHR),
          pos = as.integer(study$probes$MAPINFO)
        ),
        Islands.UCSC = buildTable(
          Islands_Name = "",
          Relation_to_Island = sub("^$", "OpenSea", region)
        )
      ),
      function(table) table[order(probes$Type), ]
    )
  )
}

# Installs one data package per element of `contents`, until the calling test exits.
localPackages <- function(contents, frame = parent.frame()) {
  library <- withr::local_tempdir(.local_envir = frame)
  withr::local_libpaths(library, "prefix", frame)
  for (name in names(contents)) {
    # A real package of the same name, loaded by an earlier test, would mask the mock.
    if (isNamespaceLoaded(name)) {
      unloadNamespace(name)
    }
    installDataPackage(name, contents[[name]], library)
  }
}

# Installs and attaches the mock packages that minfi needs for `array`, and `extraPackages`.
localMinfiPackages <- function(study, array, extraPackages = list(), frame = parent.frame()) {
  if (!"package:minfi" %in% search()) {
    suppressMessages(withr::local_package(
      "minfi",
      pos = length(search()) - 1,
      .local_envir = frame
    ))
  }
  tables <- buildPackageTables(study)
  name <- paste0("IlluminaHumanMethylation", array)
  build <- c(array = name, annotation = c(`450k` = "ilmn12", EPIC = "ilm10b4")[[array]])
  objects <- list(
    do.call(minfi::IlluminaMethylationManifest, c(tables$manifest, annotation = name)),
    suppressWarnings(methods::new(
      "IlluminaMethylationAnnotation",
      data = list2env(tables$annotation),
      annotation = c(build, genomeBuild = "hg19"),
      defaults = names(tables$annotation)
    ))
  )
  names(objects) <- paste0(name, c("manifest", paste0("anno.", build[[2]], ".hg19")))
  contents <- lapply(setNames(nm = c(names(objects), names(extraPackages))), \(name) {
    c(objects, extraPackages)[name]
  })
  contents[[2]] <- c(contents[[2]], tables$annotation)
  localPackages(contents, frame)
  for (package in names(contents)) {
    withr::local_package(package, pos = length(search()) - 1, .local_envir = frame)
  }
  withr::defer(suppressWarnings(rm(list = names(contents), envir = globalenv())), frame)
  withr::defer(lapply(names(contents), unloadNamespace), frame, "last")
}

# Simulates raw arrays for 7 mixtures and 36 sorted samples, of both sexes.
localCellCountStudy <- function(frame = parent.frame()) {
  withr::local_seed(2)
  cells <- simulatePurified(9600, c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Gran"))
  truth <- simulateMixtures(cells$methylomes, 7)
  study <- localIdatStudy(cbind(truth$betas, cells$betas), frame)
  study$arrays$phenotypes$CellType <- c(rep(NA, 7), cells$cellType)
  c(
    study,
    list(
      truth = truth$proportions,
      raw = buildChannelSet(study, 1:7, age = 1:7),
      reference = buildChannelSet(study, -(1:7), CellType = cells$cellType, Sex = "unknown")
    )
  )
}

simulateIdatBetas <- function(sampleCount) {
  withr::with_seed(1, simulateMixtures("blood12", sampleCount)$betas)
}

readIdatBetas <- function(path, ...) as.matrix(preprocessArrays(readIdats(path, FALSE, ...)))

preprocessUnmasked <- function(x, ...) as.matrix(preprocessArrays(x, ..., detection = 1))

gzipIdatFixture <- function(path) R.utils::gzip(path)[[1]]

findControlAddresses <- function(study, pattern) {
  study$controls$V1[grepl(pattern, study$controls$V2)]
}

# Returns the methylated and unmethylated signals, given matrices of green and red intensities.
computeReferenceSignals <- function(study, green = study$Green, red = study$Red) {
  selectSignals <- function(address, isRed) {
    values <- green[match(address, rownames(green)), , drop = FALSE]
    values[isRed, ] <- red[address[isRed], ]
    `rownames<-`(values, study$probes$IlmnID)
  }
  colour <- study$probes$Color_Channel
  unmethylatedAddresses <- study$probes$AddressA_ID
  methylatedAddresses <- ifelse(nzchar(colour), study$probes$AddressB_ID, unmethylatedAddresses)
  list(
    methylated = selectSignals(methylatedAddresses, colour == "Red"),
    unmethylated = selectSignals(unmethylatedAddresses, colour != "Grn")
  )
}
