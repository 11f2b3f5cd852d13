# Stub packages with synthetic values and the same layout as the packages that the catalogue reads.

# For each packaged library, the expected cell type of each column, in the package's column order.
stubColumns <- local({
  parseColumns <- function(...) {
    pairs <- strsplit(unlist(strsplit(c(...), ", ")), "=")
    stats::setNames(vapply(pairs, utils::tail, "", 1), vapply(pairs, utils::head, "", 1))
  }
  idolColumns <- parseColumns("CD8T, CD4T, NK, Bcell, Mono, Neu")
  sevenTypeColumns <- parseColumns("B=Bcell, NK, CD4T, CD8T, Mono, Neutro=Neu, Eosino=Eos")
  twelveTypeColumns <- parseColumns(
    "CD4Tnv=CD4nv, Baso=Bas, CD4Tmem=CD4mem, Bmem, Bnv, Treg, CD8Tmem=CD8mem, CD8Tnv=CD8nv",
    "Eos, NK, Neu, Mono"
  )
  placenta <- parseColumns(
    "Trophoblasts=Trophoblast, Stromal, Hofbauer, Endothelial, nRBC, Syncytiotrophoblast"
  )
  panTissue <- parseColumns(
    "Epithelial, Endothelial, Fibroblast, Adipocyte=Fat, B=Bcell, non-B lymphoid=NonBLymphoid",
    "MonoMac, Granulocyte=Gran"
  )
  list(
    bloodIdol = idolColumns,
    bloodIdol450k = idolColumns,
    blood7Epidish = sevenTypeColumns,
    blood12Epidish = twelveTypeColumns,
    blood12Epidish450k = twelveTypeColumns,
    bloodAnyAge = c(
      parseColumns(
        "B=cordBcell, CD4T=cordCD4T, CD8T=cordCD8T, Mono=cordMono, nRBC, Gran=cordGran, NK=cordNK"
      ),
      stats::setNames(twelveTypeColumns, paste0("a", names(twelveTypeColumns)))
    ),
    cordBlood = parseColumns("CD4=CD4T, NK, nRBC, B=Bcell, MO=Mono, CD8=CD8T, GR=Gran"),
    cordBloodIdol = parseColumns("CD8T, CD4T, NK, Bcell, Mono, Gran, nRBC"),
    saliva = parseColumns("Leukocytes=Immune, Epithelial cells=Epithelial"),
    placenta = placenta,
    placentaFirstTrimester = placenta,
    cortex = parseColumns(
      "NeuNNeg_SOX10Neg=OtherGlia, NeuNPos=Neuron, NeuNNeg_SOX10Pos=Oligodendrocyte"
    ),
    brain = parseColumns(
      "Astrocyte, Endothelial and Stromal=Vascular, Microglial=Microglia, Neuronal=Neuron",
      "Oligodendrocyte"
    ),
    epithelial = parseColumns("Epi=Epithelial, Fib=Fibroblast, IC=Immune"),
    breast = parseColumns("Epi=Epithelial, Fib=Fibroblast, Fat, IC=Immune"),
    immune = sevenTypeColumns,
    panTissue = panTissue,
    panTissueEPICv2 = panTissue,
    panTissueMSA = panTissue
  )
})

# Each library has a distinct seed, so that a swapped column or data set changes the values.
makeStubTable <- function(name) {
  columnNames <- names(stubColumns[[name]])
  suffix <- if (name %in% c("panTissueEPICv2", "panTissueMSA")) "_BC21" else ""
  withr::with_seed(
    match(name, names(stubColumns)),
    matrix(
      stats::runif(40 * length(columnNames)),
      40,
      dimnames = list(sprintf("cg%08d%s", 1:40, suffix), columnNames)
    )
  )
}

# For each package: its `data` sets, whether they are `lazy`, and its text `tables` by path.
listCatalogueStubs <- function() {
  makeTables <- function(...) lapply(c(...), makeStubTable)
  cortex <- makeStubTable("cortex")
  makeLayer <- function(means) SummarizedExperiment::SummarizedExperiment(list(counts = means))
  brain <- makeStubTable("brain")
  list(
    EpiDISH = list(
      lazy = TRUE,
      data = makeTables(
        centDHSbloodDMC.m = "blood7Epidish",
        cent12CT.m = "blood12Epidish",
        cent12CT450k.m = "blood12Epidish450k",
        centUniLIFE.m = "bloodAnyAge",
        centEpiFibIC.m = "epithelial",
        centEpiFibFatIC.m = "breast",
        centBloodSub.m = "immune",
        pantissue8CT.m = "panTissue",
        pantissue8CTepic2.m = "panTissueEPICv2",
        pantissue8CTmsa.m = "panTissueMSA"
      )
    ),
    FlowSorted.Blood.EPIC = list(
      lazy = TRUE,
      data = makeTables(
        IDOLOptimizedCpGs.compTable = "bloodIdol",
        IDOLOptimizedCpGs450klegacy.compTable = "bloodIdol450k"
      )
    ),
    FlowSorted.CordBloodCombined.450k = list(
      lazy = TRUE,
      data = makeTables(FlowSorted.CordBloodCombined.450k.compTable = "cordBloodIdol")
    ),
    ewastools = list(
      tables = makeTables(
        `inst/extdata/Bakulski.txt` = "cordBlood",
        `inst/extdata/saliva.txt` = "saliva"
      )
    ),
    planet = list(
      data = makeTables(plCellCpGsThird = "placenta", plCellCpGsFirst = "placentaFirstTrimester")
    ),
    CETYGO = list(
      lazy = TRUE,
      data = list(modelBrainCoef = list(IDOL = list(cortex, 1 - cortex), ANOVA = list(cortex / 2)))
    ),
    HiBED = list(
      data = list(
        HiBED_Libraries = list(
          Library_Layer2A = makeLayer(1 - brain),
          Library_Layer2B = makeLayer(brain)
        )
      )
    )
  )
}

# Installs `stubs` into a temporary library, deleted when `envir` exits, and returns its path.
installCatalogueStubs <- function(stubs, envir = parent.frame()) {
  sourceDirectory <- withr::local_tempdir()
  libraryDirectory <- withr::local_tempdir(.local_envir = envir)
  for (package in names(stubs)) {
    stub <- stubs[[package]]
    createPath <- function(...) {
      path <- file.path(sourceDirectory, package, ...)
      dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
      path
    }
    description <- list(Package = package, Version = "0.0.1", LazyData = isTRUE(stub$lazy))
    write.dcf(description, createPath("DESCRIPTION"))
    file.create(createPath("NAMESPACE"))
    for (name in names(stub$data)) {
      save(
        list = name,
        envir = list2env(stub$data),
        file = createPath("data", paste0(name, ".rda"))
      )
    }
    for (path in names(stub$tables)) {
      utils::write.table(stub$tables[[path]], createPath(path))
    }
  }
  withr::local_envvar(R_TESTS = "")
  arguments <- c("CMD", "INSTALL", "--no-test-load", "--no-docs", "-l", libraryDirectory)
  output <- system2(
    file.path(R.home("bin"), "R"),
    shQuote(c(arguments, file.path(sourceDirectory, names(stubs)))),
    stdout = TRUE,
    stderr = TRUE
  )
  expect_null(attr(output, "status"), info = paste(output, collapse = "\n"))
  libraryDirectory
}

# Returns the catalogue's state with `libraryDirectory` first on the library path. Runs in a new
# process, since a real package loaded by another test would mask its stub. A library that fails to
# load is represented by its error message.
inspectCatalogue <- function(libraryDirectory) {
  resultPath <- withr::local_tempfile(fileext = ".rds")
  output <- runInSubprocess(bquote({
    # `listLibraries()` caches the tables of any real packages, which the stubs must then replace.
    invisible(methprism::listLibraries())
    .libPaths(c(.(libraryDirectory), .libPaths()))
    listing <- methprism::listLibraries()
    libraries <- sapply(listing$name, simplify = FALSE, function(name) {
      tryCatch(methprism::bundledLibrary(name), methprism_error = conditionMessage)
    })
    state <- list(listing = listing, libraries = libraries, namespaces = loadedNamespaces())
    saveRDS(state, .(resultPath))
  }))
  c(readRDS(resultPath), list(output = output))
}
