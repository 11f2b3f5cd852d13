# Benchmarks the adult blood pipeline end to end, on the studies defined in `studies.R` in
# `sharedDirectory`. Errors are RMSE in percentage points, over minfi's six cell types.

source("bench/helpers.R")

requireRealData()
sharedDirectory <- file.path(realDataDirectory, "..")
definitions <- new.env()
for (script in c("truth.R", "studies.R")) {
  sys.source(file.path(sharedDirectory, script), definitions)
}
studies <- definitions$buildBloodStudies(sharedDirectory)
names(studies) <- c("EPIC", "450K", "Laboratory mixtures")
sequenced <- readRealData("blood_sequenced")
peerLibraries <- sequenced$peerLibraries

computeFlaggedPercent <- function(x, reference) {
  100 * mean(suppressOutput(assessFit(x, reference))$poorFit)
}

runSection("pipelines", {
  makeProjection <- function(name) {
    function(x) definitions$projectOnLibrary(x, peerLibraries[[name]])
  }
  fitRpc <- function(name) function(x) deconvolve(x, peerLibraries[[name]], "robust")
  pipelines <- list(
    methprism = function(x) deconvolve(x, "blood"),
    `minfi's projection, IDOL for EPIC` = makeProjection("idolEpic"),
    `minfi's projection, IDOL for the 450K` = makeProjection("idol450k"),
    `RPC, EpiDISH's library for EPIC` = fitRpc("epidishEpic"),
    `RPC, EpiDISH's library for the 450K` = fitRpc("epidish450k")
  )
  for (name in names(pipelines)) {
    printTableRow(Pipeline = name, sapply(studies, definitions$scoreBlood, pipelines[[name]]))
  }
})

runSection("intervals", {
  for (name in names(studies)) {
    intervals <- suppressOutput(proportionIntervals(studies[[name]]$x, "blood"))
    truth <- c(t(definitions$summed(studies[[name]]$truth, definitions$sixTypes)))
    printTableRow(
      Study = name,
      `Covered (%)` = 100 * mean(intervals$lower <= truth & truth <= intervals$upper),
      `Half-width` = 100 * mean(intervals$upper - intervals$lower) / 2,
      `Flagged (%)` = computeFlaggedPercent(studies[[name]]$x, "blood")
    )
  }
  manifest <- file.path(realDataDirectory, "arrays", "manifest_450k.csv.gz")
  arrays <- suppressOutput(readIdats(
    file.path(realDataDirectory, "arrays", "blood"),
    manifest = manifest
  ))
  printFigure("Six real bloods flagged (%)", computeFlaggedPercent(arrays, "blood"), "at most 5")
})

runSection("missingTypes", {
  concentration <- c(CD8T = 8, CD4T = 15, NK = 5, Bcell = 5, Mono = 7, Gran = 60) / 2
  lineages <- list(B = "Bcell", NK = "NK", T = c("CD4T", "CD8T"), Mono = "Mono", Gran = "Gran")
  cellTypes <- sequenced$pheno$CellType
  blood <- bundledLibrary("blood")
  for (array in c("EPIC", "450K")) {
    betas <- sequenced$beta[rownames(studies[[array]]$x), ]
    for (fraction in c(0.3, 0.1)) {
      flagged <- sapply(lineages, function(lineage) {
        keptTypes <- setdiff(names(concentration), lineage)
        others <- definitions$mixSortedCells(betas, cellTypes, concentration[keptTypes], 100)$x
        missing <- betas[, sample(which(cellTypes %in% lineage), 100, TRUE)]
        computeFlaggedPercent((1 - fraction) * others + fraction * missing, blood[, keptTypes])
      })
      printTableRow(Array = array, `Missing (%)` = 100 * fraction, flagged)
    }
  }
})

runSection("cordBlood", {
  if (isInstalled("EpiDISH")) {
    means <- as.matrix(bundledLibrary("bloodAnyAge"))
    concentration <- c(CD8T = 4, CD4T = 15, NK = 4, Bcell = 6, Mono = 9, Gran = 55) / 2
    leukocytes <- means[, paste0("cord", names(concentration))]
    for (fraction in c(0, 0.1, 0.3)) {
      x <- definitions$mixSortedCells(leukocytes, names(concentration), concentration, 100)$x
      fit <- suppressOutput(assessFit((1 - fraction) * x + fraction * means[, "nRBC"], "blood"))
      printTableRow(
        `Nucleated red cells (%)` = 100 * fraction,
        CpGs = fit$cpgs[1],
        `Flagged (%)` = 100 * mean(fit$poorFit)
      )
    }
  }
})

runSection("cordLibrary", {
  if (nzchar(system.file(package = "ewastools"))) {
    means <- as.matrix(bundledLibrary("cordBlood"))
    concentration <- c(CD8T = 4, CD4T = 15, NK = 4, Bcell = 6, Mono = 9, Gran = 55) / 2
    leukocytes <- means[, names(concentration)]
    x <- definitions$mixSortedCells(leukocytes, names(concentration), concentration, 100)$x
    flagged <- sapply(c(`0%` = 0, `10%` = 0.1, `30%` = 0.3), function(fraction) {
      computeFlaggedPercent((1 - fraction) * x + fraction * means[, "nRBC"], leukocytes)
    })
    printTableRow(Library = "cordBlood without nRBC", flagged)
  }
})

runSection("fewCpgs", {
  study <- studies$EPIC
  tables <- bundledLibrary("blood")$tables
  cpgs <- intersect(
    unlist(lapply(tables, function(table) rownames(table$means))),
    rownames(study$x)
  )
  for (cpgCount in c(60, 100, 200, 400)) {
    errors <- replicate(20, {
      subset <- list(x = study$x[sample(cpgs, cpgCount), ], truth = study$truth)
      tryCatch(
        {
          predicted <- 100 * suppressOutput(assessFit(subset$x, "blood"))$predictedError
          observed <- definitions$scoreBlood(subset, function(x) deconvolve(x, "blood"))
          limit <- 100 * asNamespace("methprism")$flagLimits$predictedError
          c(observed, mean(predicted), 100 * mean(predicted > limit))
        },
        methprism_error_match = function(error) rep(NA, 3)
      )
    })
    means <- setNames(rowMeans(errors, na.rm = TRUE), c("Error", "Predicted", "Warned (%)"))
    printTableRow(CpGs = cpgCount, means, `Draws refused or with an NA` = sum(is.na(errors[1, ])))
  }
})

runSection("speed", {
  x <- unname(studies$EPIC$x[, rep(1:200, 5)])
  rownames(x) <- rownames(studies$EPIC$x)
  x <- x[complete.cases(x), ]
  compareWithPeer(
    "`\"blood\"`, 1,000 samples",
    measureSeconds(deconvolve(x, "blood")),
    "EpiDISH",
    getPeerFunction("EpiDISH", "epidish")(x, peerLibraries$epidishEpic, "RPC"),
    15
  )
})
