# The catalogue of named libraries. A new library needs only an entry here, which is used by
# `listLibraries()`, the help page and every `reference` argument.
#
# types     The cell types, each named by its column in the source table if that differs.
# package   The package that provides the table, or NULL if it is bundled.
# read()    Returns the table of means.
# advice    Installation instructions for the table, or NULL for `formatInstallAdvice()`.

newCatalogueEntry <- function(tissue, types, arrays, source, package, read, advice = NULL) {
  licences <- c(
    EpiDISH = "GPL-2",
    ewastools = "CC0",
    planet = "GPL-2",
    CETYGO = "Artistic-2.0",
    HiBED = "GPL-3",
    FlowSorted.Blood.EPIC = "GPL-3",
    FlowSorted.CordBloodCombined.450k = "GPL-3"
  )
  list(
    tissue = tissue,
    types = types,
    arrays = arrays,
    source = source,
    package = package,
    licence = if (!is.null(package)) licences[[package]],
    read = read,
    advice = advice
  )
}

newBundledEntry <- function(file, types, arrays, source, licence = "BSD-3-Clause") {
  entry <- newCatalogueEntry(adultBloodTissue, types, arrays, source, NULL, function() {
    path <- system.file("extdata", paste0(file, ".csv"), package = "methprism", mustWork = TRUE)
    utils::read.csv(path, row.names = 1)
  })
  replace(entry, "licence", licence)
}

# `extractTable` extracts the table of means from `dataset`.
newPackagedEntry <- function(
  tissue,
  types,
  arrays,
  source,
  package,
  dataset,
  extractTable = identity
) {
  newCatalogueEntry(tissue, types, arrays, source, package, function() {
    extractTable(loadPackageData(package, dataset))
  })
}

# ewastools has its tables in extdata/ since 1.9.1. Earlier versions have them as data sets.
newEwastoolsEntry <- function(tissue, types, arrays, source, dataset) {
  newCatalogueEntry(tissue, types, arrays, source, "ewastools", function() {
    path <- system.file("extdata", paste0(dataset, ".txt"), package = "ewastools")
    if (nzchar(path)) utils::read.table(path) else loadPackageData("ewastools", dataset)
  })
}

# EpiDISH cites no study for these tables, so `source` is the package version that added them.
newPanTissueEntry <- function(arrays, dataset) {
  types <- c(
    "Epithelial",
    "Endothelial",
    "Fibroblast",
    Adipocyte = "Fat",
    B = "Bcell",
    `non-B lymphoid` = "NonBLymphoid",
    "MonoMac",
    Granulocyte = "Gran"
  )
  newCatalogueEntry(
    "solid tissue",
    types,
    arrays,
    "EpiDISH 2.31.1",
    "EpiDISH",
    function() loadPackageData("EpiDISH", dataset),
    "Install version 2.31.1 or later, as with `BiocManager::install(\"sjczheng/EpiDISH\")`."
  )
}

adultBloodTissue <- "adult blood"

minfiTypes <- c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Gran")

# For each of minfi's six cell types, the names of its subtypes across all libraries.
bloodGroups <- list(
  CD8T = c("CD8T", "CD8nv", "CD8mem", "cordCD8T"),
  CD4T = c("CD4T", "CD4nv", "CD4mem", "Treg", "cordCD4T"),
  NK = c("NK", "cordNK"),
  Bcell = c("Bcell", "Bnv", "Bmem", "cordBcell"),
  Mono = c("Mono", "MonoMac", "cordMono"),
  Gran = c("Gran", "Neu", "Eos", "Bas", "cordGran")
)

catalogue <- local({
  sixTypes <- replace(minfiTypes, 6, "Neu")
  twelveTypes <- c(
    "Bas",
    "Bmem",
    "Bnv",
    "CD4mem",
    "CD4nv",
    "CD8mem",
    "CD8nv",
    "Eos",
    "Mono",
    "NK",
    "Neu",
    "Treg"
  )
  epidishSevenTypes <- c("CD8T", "CD4T", "NK", B = "Bcell", "Mono", Neutro = "Neu", Eosino = "Eos")
  epidishNames <- replace(
    twelveTypes,
    c(1, 4:7),
    c("Baso", "CD4Tmem", "CD4Tnv", "CD8Tmem", "CD8Tnv")
  )
  epidishTwelveTypes <- stats::setNames(twelveTypes, epidishNames)
  anyAgeTypes <- c(
    stats::setNames(paste0("cord", c(minfiTypes, "nRBC")), c(replace(minfiTypes, 4, "B"), "nRBC")),
    stats::setNames(twelveTypes, paste0("a", epidishNames))
  )
  anyAgeTypes[["nRBC"]] <- "nRBC"
  cordTypes <- c(CD8 = "CD8T", CD4 = "CD4T", "NK", B = "Bcell", MO = "Mono", GR = "Gran", "nRBC")
  placentaTypes <- c(
    Trophoblasts = "Trophoblast",
    "Syncytiotrophoblast",
    "Stromal",
    "Hofbauer",
    "Endothelial",
    "nRBC"
  )
  epithelialTypes <- c(Epi = "Epithelial", Fib = "Fibroblast", IC = "Immune")
  vascularType <- c(`Endothelial and Stromal` = "Vascular")
  allArrays <- "450K, EPIC, EPICv2, MSA"
  arrays450kEpic <- "450K, EPIC"
  combinedSource <- "The four bundled tables"
  combinedLicence <- "BSD-3-Clause, MIT"
  salas2022 <- "Salas et al. 2022, via biolearn"
  # Reading the slots avoids loading SummarizedExperiment, which takes seconds.
  extractBrainLayer <- function(layers) {
    slots <- getMinfiSlotComponents(layers$Library_Layer2B)
    setDimnames(slots$assays[[1]], slots$ids, slots$samples)
  }
  list(
    blood = newBundledEntry(
      "bloodEPIC",
      c(sixTypes[1:5], Neu = "Gran"),
      allArrays,
      combinedSource,
      combinedLicence
    ),
    blood12 = newBundledEntry(
      "blood12EPIC",
      twelveTypes,
      allArrays,
      combinedSource,
      combinedLicence
    ),
    blood450k = newBundledEntry("blood450k", sixTypes, "450K", "Reinius et al. 2012, via biolearn"),
    bloodEPIC = newBundledEntry("bloodEPIC", sixTypes, "EPIC", "Salas et al. 2018, via biolearn"),
    blood12EPIC = newBundledEntry("blood12EPIC", twelveTypes, "EPIC", salas2022),
    bloodCellTrace = newBundledEntry(
      "bloodCellTrace",
      twelveTypes,
      "EPIC",
      "Salas et al. 2022 and Luo et al. 2023, via cpgtools",
      "MIT"
    ),
    bloodIdol = newPackagedEntry(
      adultBloodTissue,
      sixTypes,
      "EPIC",
      "Salas et al. 2018",
      "FlowSorted.Blood.EPIC",
      "IDOLOptimizedCpGs.compTable"
    ),
    bloodIdol450k = newPackagedEntry(
      adultBloodTissue,
      sixTypes,
      "450K",
      "Salas et al. 2018",
      "FlowSorted.Blood.EPIC",
      "IDOLOptimizedCpGs450klegacy.compTable"
    ),
    blood7Epidish = newPackagedEntry(
      adultBloodTissue,
      epidishSevenTypes,
      arrays450kEpic,
      "Teschendorff et al. 2017",
      "EpiDISH",
      "centDHSbloodDMC.m"
    ),
    blood12Epidish = newPackagedEntry(
      adultBloodTissue,
      epidishTwelveTypes,
      "EPIC",
      "Luo et al. 2023",
      "EpiDISH",
      "cent12CT.m"
    ),
    blood12Epidish450k = newPackagedEntry(
      adultBloodTissue,
      epidishTwelveTypes,
      "450K",
      "Luo et al. 2023",
      "EpiDISH",
      "cent12CT450k.m"
    ),
    bloodAnyAge = newPackagedEntry(
      "blood of any age",
      anyAgeTypes,
      arrays450kEpic,
      "Guo et al. 2025, UniLIFE",
      "EpiDISH",
      "centUniLIFE.m"
    ),
    cordBlood = newEwastoolsEntry(
      "cord blood",
      cordTypes,
      "450K",
      "Bakulski et al. 2016",
      "Bakulski"
    ),
    cordBloodIdol = newPackagedEntry(
      "cord blood",
      unname(cordTypes),
      arrays450kEpic,
      "Gervin et al. 2019",
      "FlowSorted.CordBloodCombined.450k",
      "FlowSorted.CordBloodCombined.450k.compTable"
    ),
    saliva = newEwastoolsEntry(
      "saliva",
      c(Epithelial.cells = "Epithelial", Leukocytes = "Immune"),
      arrays450kEpic,
      "Middleton et al. 2022",
      "saliva"
    ),
    placenta = newPackagedEntry(
      "term placenta",
      placentaTypes,
      "EPIC",
      "Yuan et al. 2021",
      "planet",
      "plCellCpGsThird"
    ),
    placentaFirstTrimester = newPackagedEntry(
      "early placenta",
      placentaTypes,
      "EPIC",
      "Yuan et al. 2021",
      "planet",
      "plCellCpGsFirst"
    ),
    cortex = newPackagedEntry(
      "cerebral cortex",
      c(NeuNPos = "Neuron", NeuNNeg_SOX10Pos = "Oligodendrocyte", NeuNNeg_SOX10Neg = "OtherGlia"),
      "EPIC",
      "Hannon et al. 2024",
      "CETYGO",
      "modelBrainCoef",
      function(panels) panels$IDOL[[1]]
    ),
    brain = newPackagedEntry(
      "brain",
      c(
        Neuronal = "Neuron",
        "Oligodendrocyte",
        "Astrocyte",
        Microglial = "Microglia",
        vascularType
      ),
      arrays450kEpic,
      "Zhang et al. 2023",
      "HiBED",
      "HiBED_Libraries",
      extractBrainLayer
    ),
    epithelial = newPackagedEntry(
      "epithelial tissue",
      epithelialTypes,
      arrays450kEpic,
      "Zheng et al. 2018",
      "EpiDISH",
      "centEpiFibIC.m"
    ),
    breast = newPackagedEntry(
      "breast",
      c(epithelialTypes, "Fat"),
      arrays450kEpic,
      "Zheng et al. 2018",
      "EpiDISH",
      "centEpiFibFatIC.m"
    ),
    immune = newPackagedEntry(
      "immune cells within a tissue",
      epidishSevenTypes,
      arrays450kEpic,
      "Zheng et al. 2018",
      "EpiDISH",
      "centBloodSub.m"
    ),
    panTissue = newPanTissueEntry(arrays450kEpic, "pantissue8CT.m"),
    panTissueEPICv2 = newPanTissueEntry("EPICv2", "pantissue8CTepic2.m"),
    panTissueMSA = newPanTissueEntry("MSA", "pantissue8CTmsa.m")
  )
})
