# Times the exported functions on each container type, from one sample to EPIC size, at dimensions
# not used for tuning. Also times each drop-in against its original, on small and full-size input.

source("bench/helpers.R")

measureSingleRun <- function(code) {
  started <- Sys.time()
  suppressOutput(code)
  as.numeric(Sys.time() - started, units = "secs")
}

runSection("containers", {
  for (shape in list(c(865859, 1), c(5003, 45), c(865859, 45))) {
    sorted <- simulatePurified(shape[1], 5, 9)
    library <- selectOptimal(sorted$betas, sorted$cellType, 431)
    betas <- sorted$betas[, seq_len(shape[2]), drop = FALSE]
    phenotypes <- data.frame(CellType = sorted$cellType, age = rnorm(45))[seq_len(shape[2]), ]
    types <- phenotypes$CellType
    estimates <- `rownames<-`(as.matrix(deconvolve(betas, library)), NULL)
    training <- simulateMixtures(sorted$methylomes, 6)
    calls <- rlang::exprs(
      deconvolve(x, library),
      assessFit(x, library),
      proportionIntervals(x, library),
      reportDeconvolution(x, library, tempfile(fileext = ".html")),
      epidish(x, library)
    )
    if (shape[2] > 1) {
      calls <- c(
        calls,
        rlang::exprs(
          cellLibrary(x, types),
          modifiedDSC(x, types),
          selectLegacy(x, types),
          selectAnova(x, types),
          selectGap(x, types),
          selectOptimal(x, types),
          selectReset(x, types),
          selectIdol(x, types, training$betas, training$proportions),
          designPanel(x, types),
          validateSelection(x, types, splits = 2),
          factorize(x, 5),
          chooseK(x, 1:6, 10),
          ewas(x, ~age, phenotypes, estimates),
          mediationByCpg(x, ~age, phenotypes, estimates),
          varianceExplained(x, estimates),
          estimatePrecision(x, estimates),
          cellTypeEffects(x, ~age, phenotypes, estimates)
        )
      )
    }
    path <- tempfile(fileext = ".csv")
    data.table::fwrite(data.frame(ID_REF = rownames(betas), round(betas, 4)), path)
    scans <- simulateIdats(betas)
    containers <- list(
      Matrix = betas,
      `minfi object` = buildRatioSet(betas, phenotypes),
      HDF5 = HDF5Array::writeHDF5Array(betas, level = 0, with.dimnames = TRUE),
      `CSV file` = path,
      IDATs = suppressOutput(readIdats(scans$folder, manifest = scans$manifest))
    )
    for (call in calls) {
      timeCall <- function(x) {
        first <- measureSingleRun(eval(call))
        formatTime(if (first < 0.3) measureSingleRun(eval(call)) else first)
      }
      name <- setNames(
        sprintf("`%s`", deparse(call[[1]])),
        paste(formatCount(shape), collapse = " x ")
      )
      printTableRow(name, vapply(containers, timeCall, ""))
    }
    unlink(c(path, scans$folder), recursive = TRUE)
  }
})

runSection("dropIns", {
  inputs <- lapply(list(Small = c(200, 14), Large = c(20011, 132)), function(shape) {
    study <- simulateStudy(shape[1], shape[2])
    means <- study$methylomes[seq_len(min(shape[1], 450)), ]
    markers <- study$betas[rownames(means), if (shape[1] == 200) 1 else TRUE, drop = FALSE]
    design <- model.matrix(~disease, study$phenotypes)
    model <- RefFreeEwasModel(study$betas, design, 3)
    list(
      betas = study$betas,
      incomplete = insertMissing(study$betas, 0.002),
      means = means,
      markers = markers,
      design = design,
      model = model,
      fractions = as.matrix(study$proportions),
      case = study$phenotypes$disease,
      pairs = rep(seq_len(shape[2] / 2), 2),
      fits = suppressOutput(RefFreeCellMixArray(study$betas, 1:3)),
      boots = BootRefFreeEwasModel(model, 20)
    )
  })
  calls <- list(
    minfi = rlang::exprs(projectCellType(markers, means)),
    FlowSorted.Blood.EPIC = rlang::exprs(projectCellType_CP(markers, means)),
    EpiDISH = rlang::exprs(
      epidish(markers, means),
      hepidish(markers, means, means, 1, "CP"),
      CellDMC(betas[seq_len(nrow(betas) / 10), ], case, fractions)
    ),
    RefFreeEWAS = rlang::exprs(
      projectMix(betas, fits[[3]]$Mu),
      RefFreeCellMix(incomplete, K = 3, iters = 3),
      RefFreeCellMixInitializeBySVD(incomplete),
      RefFreeCellMixArrayDevianceBoot(fits, betas, bootstrapIterations = 2),
      ImputeByMean(incomplete),
      SVDwithMissing(incomplete),
      svdSafe(betas),
      RefFreeEwasModel(betas, design, 3),
      BootOneRefFreeEwasModel(model),
      PairsBootRefFreeEwasModel(model, 3, pairs),
      summary.BootRefFreeEwasModel(boots),
      omnibusBoot(model$Beta[, 2], boots[, 2, 1, ], 12),
      EstDimIC(model$E, 0:8),
      EstDimRMT(model$E)
    )
  )
  for (package in names(calls)) {
    for (call in calls[[package]]) {
      name <- as.character(call[[1]])
      cells <- lapply(inputs, function(input) {
        timeFunction <- function(f) measureSeconds(eval(call, c(setNames(list(f), name), input)))
        ours <- timeFunction(get(name, asNamespace("methprism")))
        ratio <- if (isInstalled(package)) {
          signif(timeFunction(getPeerFunction(package, name)) / ours, 2)
        }
        c(
          time = formatTime(ours),
          ratio = if (is.null(ratio)) "not installed" else paste0(ratio, "×")
        )
      })
      columnNames <- paste0(rep(names(cells), each = 2), c(": time", ": ratio"))
      printTableRow(`Drop-in` = sprintf("`%s`", name), setNames(unlist(cells), columnNames))
    }
  }
})
