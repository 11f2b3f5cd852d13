# Measures accuracy on the real data in `realDataDirectory`. Errors are RMSE in percentage points.

source("bench/helpers.R")

requireRealData()
blood <- readRealData("blood_purified")
laboratory <- readRealData("blood_mixtures")
labels <- blood$pheno$CellType

computeRmse <- function(estimates, truth) 100 * attr(scoreProportions(estimates, truth), "rmse")

# `laboratory$truth` has no CD8 T cell subtypes, so their estimates are summed.
estimateLaboratoryMixtures <- function(library, method = "qp") {
  estimates <- deconvolve(laboratory$beta, library, method)
  estimates$CD8T <- estimates$CD8nv + estimates$CD8mem
  estimates[colnames(laboratory$truth)]
}
computeLaboratoryError <- function(...) {
  computeRmse(estimateLaboratoryMixtures(...), laboratory$truth)
}

mixBloodDonors <- function(types) {
  mixDonors(blood$beta, split(seq_along(labels), labels)[sample(unique(labels), types)], 120)
}

runSection("laboratories", {
  source(file.path(realDataDirectory, "..", "truth.R"), local = TRUE)
  pairs <- truthPairs(file.path(realDataDirectory, ".."))
  estimators <- list(
    Default = deconvolve,
    qp = function(x, reference) deconvolve(x, reference, "qp"),
    robust = function(x, reference) deconvolve(x, reference, "robust"),
    minfi = projectCellType
  )
  errors <- sapply(estimators, function(estimate) sapply(pairs, pairError, estimate))
  # The true proportions have coarser cell types than some libraries, so the interval limits of
  # those libraries' subtypes are summed.
  intervals <- t(sapply(pairs, function(pair) {
    intervalTable <- suppressOutput(proportionIntervals(pair$x, pair$reference))
    sumLimits <- function(name) {
      values <- matrix(intervalTable[[name]], ncol(pair$x), byrow = TRUE)
      summed(`colnames<-`(values, colnames(pair$reference)), pair$groups)
    }
    c(
      100 * mean(sumLimits("lower") <= pair$truth & pair$truth <= sumLimits("upper")),
      100 * mean(sumLimits("upper") - sumLimits("lower")) / 2,
      100 * mean(suppressOutput(assessFit(pair$x, pair$reference))$poorFit)
    )
  }))
  colnames(intervals) <- c("Covered (%)", "Half-width", "Flagged (%)")
  for (i in seq_along(pairs)) {
    printTableRow(
      `Samples, library` = sub(".", ", ", names(pairs)[i], fixed = TRUE),
      CpGs = formatCount(nrow(pairs[[i]]$x)),
      errors[i, ],
      round(intervals[i, ], 1)
    )
  }
  blank <- setNames(character(3), colnames(intervals))
  printTableRow(`Samples, library` = "Geometric mean", CpGs = "", exp(colMeans(log(errors))), blank)
  real <- startsWith(names(pairs), "laboratory")
  large <- real & sapply(pairs, function(pair) nrow(pair$x) >= 200)
  printFigure(
    "The default's worst error over the better of qp and robust",
    max(errors[, "Default"] / pmin(errors[, "qp"], errors[, "robust"])),
    "at most 1.1"
  )
  sizes <- sapply(pairs[real], function(pair) length(pair$truth))
  printFigure(
    "Laboratory truths covered (%)",
    weighted.mean(intervals[real, 1], sizes),
    "at least 90"
  )
  printFigure("The same in the worst pair", min(intervals[real, 1]), "at least 75")
  printFigure(
    "Widest half-width over error, with 200 CpGs or more",
    max(intervals[large, 2] / errors[large, "Default"]),
    "at most 3"
  )

  path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
  for (method in c("adaptive", "qp")) {
    tables <- lapply(c("blood450k", "bloodEPIC", "blood12EPIC"), function(table) {
      as.matrix(sumTypes(suppressOutput(deconvolve(path, table, method))))
    })
    ranges <- 100 * (do.call(pmax, tables) - do.call(pmin, tables))
    printTableRow(Method = method, `Mean range` = mean(ranges), `Largest range` = max(ranges))
  }
})

runSection("reset", {
  measureOverSeeds <- function(measure, ...) {
    sapply(1:5, function(seed) {
      measure(withr::with_seed(seed, selectReset(blood$beta, labels, ...)))
    })
  }
  printFigure(
    "RESET at size 120: least Modified DSC of five seeds",
    min(measureOverSeeds(modifiedDSC, 120)),
    "at least 50"
  )
  printFigure(
    "RESET with defaults: mean error of five seeds on laboratory mixtures",
    mean(measureOverSeeds(computeLaboratoryError)),
    "at most 2.8"
  )
  for (size in c(72, 120, 180, 240, 300, 360, 540)) {
    computeLegacyError <- function(rule) {
      computeLaboratoryError(suppressOutput(selectLegacy(blood$beta, labels, size / 12, rule)))
    }
    printTableRow(
      CpGs = size,
      RESET = mean(measureOverSeeds(computeLaboratoryError, size)),
      `Legacy, the paper's rule` = computeLegacyError("t"),
      `Legacy, minfi's rule` = computeLegacyError("minfi")
    )
  }
  simulateDsc <- function(features, delta) {
    means <- t(replicate(100, sample(c(-delta, 0, delta)))) * (seq_len(100) <= features)
    modifiedDSC(means[, rep(1:3, 6)] + rnorm(1800), rep(1:3, 6))
  }
  for (case in list(c(0, 0, 0.6), c(50, 5, 5.4), c(90, 10, 15))) {
    printTableRow(
      `Informative CpGs` = case[1],
      Difference = case[2],
      `Modified DSC` = mean(replicate(100, simulateDsc(case[1], case[2]))),
      `In the paper` = case[3]
    )
  }
})

# Returns each library's RMSE and interval coverage for one random split of the sorted cells, with
# `count` held-out samples per cell type.
scoreHeldOutSplit <- function(betas, types, count) {
  heldOutIndices <- lapply(split(seq_along(types), types), sample, count)
  mixed <- mixDonors(betas, heldOutIndices, 100)
  selectLibrary <- function(selector, size) {
    suppressOutput(selector(betas[, -unlist(heldOutIndices)], types[-unlist(heldOutIndices)], size))
  }
  libraries <- list(
    selectLegacy = selectLibrary(selectLegacy, 120 / length(heldOutIndices)),
    selectGap = selectLibrary(selectGap, 120),
    selectReset = selectLibrary(selectReset, 120),
    selectOptimal = selectLibrary(selectOptimal, 120)
  )
  sapply(libraries, function(library) {
    computeError <- function(method) {
      computeRmse(deconvolve(mixed$betas, library, method), mixed$truth)
    }
    computeCoverage <- function(method) {
      truth <- t(mixed$truth[, colnames(library)])
      intervalTable <- proportionIntervals(
        mixed$betas,
        library,
        method = method,
        laboratory = FALSE
      )
      100 * mean(truth >= intervalTable$lower & truth <= intervalTable$upper)
    }
    c(
      sapply(c(Default = "adaptive", qp = "qp", robust = "robust", gls = "gls"), computeError),
      sapply(c(`Covered: default (%)` = "adaptive", `Covered: qp (%)` = "qp"), computeCoverage)
    )
  })
}

runSection("optimal", {
  sets <- list(Blood = list(blood, 1), Brain = list(readRealData("brain_purified"), 8))
  ratios <- sapply(names(sets), function(tissue) {
    cells <- sets[[tissue]][[1]]
    runs <- replicate(30, scoreHeldOutSplit(cells$beta, cells$pheno$CellType, sets[[tissue]][[2]]))
    means <- rowMeans(runs, dims = 2)
    for (selector in colnames(means)) {
      printTableRow(Tissue = tissue, Selector = sprintf("`%s`", selector), means[, selector])
    }
    means["gls", "selectOptimal"] / min(means[c("qp", "robust"), 1:3])
  })
  what <- "`selectOptimal` with gls over the best published pair:"
  Map(printFigure, paste(what, c("blood", "brain")), ratios, "at most 1.02")
  printFigure(paste(what, "geometric mean"), sqrt(prod(ratios)), "at most 0.87")
  for (size in list(120, NULL)) {
    printFigure(
      paste("`selectOptimal` on the laboratory mixtures, size", c(size, "by default")[1]),
      computeLaboratoryError(selectOptimal(blood$beta, labels, size), "adaptive"),
      "at most 3.0"
    )
  }
})

runSection("trust", {
  full <- cellLibrary(blood$beta, labels)
  reportCalibration <- function(name, library, target) {
    error <- 100 * calibrateProportions(estimateLaboratoryMixtures(library), laboratory$truth)$error
    printTableRow(Library = name, Before = error[[1]], After = error[[2]], Target = target)
  }
  reportCalibration("All 1,800 CpGs", full, "at most 0.8")
  reportCalibration("minfi's rule, 120 CpGs", selectLegacy(blood$beta, labels, 10), "")

  reportFlaggedSamples <- function(name, betas, library, target = "") {
    flaggedFraction <- mean(suppressOutput(assessFit(betas, library))$poorFit)
    printTableRow(Samples = name, `Flagged (%)` = formatPercent(flaggedFraction), Target = target)
  }
  centroids <- readRealData("centroids")
  reportFlaggedSamples("Laboratory mixtures, with their own library", laboratory$beta, full, "0")
  reportFlaggedSamples(
    "Placenta, with a placenta library",
    readRealData("placenta")$beta,
    centroids$placenta
  )
  reportFlaggedSamples(
    "Blood, with a blood library",
    readRealData("arthritis_markers")$beta,
    centroids$blood7
  )
  reportFlaggedSamples(
    "Blood, with a placenta library",
    readRealData("whole_blood")$beta,
    centroids$placenta,
    "100"
  )
  lineages <- list(
    B = c("Bnv", "Bmem"),
    myeloid = c("Neu", "Eos", "Bas", "Mono"),
    T = c("CD4nv", "CD4mem", "Treg", "CD8nv", "CD8mem"),
    NK = "NK"
  )
  for (name in names(lineages)) {
    others <- full$means[, setdiff(colnames(full), lineages[[name]])]
    betas <- 0.7 * simulateMixtures(others)$betas + 0.3 * full$means[, lineages[[name]][1]]
    reportFlaggedSamples(
      paste("Simulated, with 30% of", name, "cells that the library lacks"),
      betas,
      others,
      "100"
    )
  }

  types <- blood$pheno$CellType11
  candidates <- selectLegacy(blood$beta, types, 300, "t")
  errors <- rowMeans(replicate(20, {
    training <- sample(12, 6)
    library <- selectIdol(
      blood$beta,
      types,
      laboratory$beta[, training],
      laboratory$truth[training, ],
      120
    )
    sapply(list(library, candidates), function(reference) {
      computeRmse(deconvolve(laboratory$beta[, -training], reference, "qp"), laboratory$truth)
    })
  }))
  printTableRow(`IDOL's 120 CpGs` = errors[1], `All its candidates` = errors[2])

  clean <- simulateMixtures("bloodEPIC", 200)
  outlierIndices <- sample.int(length(clean$betas), 0.05 * length(clean$betas))
  betas <- replace(clean$betas, outlierIndices, runif(length(outlierIndices)))
  printTableRow(sapply(
    c(Default = "adaptive", qp = "qp", robust = "robust", lad = "lad"),
    function(m) {
      computeRmse(suppressOutput(deconvolve(betas, "bloodEPIC", m)), clean$proportions)
    }
  ))
})

runSection("factorize", {
  computeMatchedError <- function(estimates, truth) {
    cost <- as.matrix(dist(t(cbind(as.matrix(estimates), truth))))[1:6, 7:12]^2
    100 * sqrt(lpSolve::lp.assign(cost)$objval / length(truth))
  }
  errors <- rowMeans(replicate(10, {
    mixed <- mixBloodDonors(6)
    start <- RefFreeCellMixInitialize(mixed$betas, 6, method = "ward.D")
    medecom <- if (isInstalled("MeDeCom")) {
      t(
        getPeerFunction("MeDeCom", "cppTAfact")(
          t(mixed$betas),
          t(start),
          matrix(1 / 6, 6, 120),
          0,
          10000
        )$A
      )
    }
    fits <- list(
      suppressOutput(factorize(mixed$betas, 6))$proportions,
      if (isInstalled("RefFreeEWAS")) {
        suppressOutput(getPeerFunction("RefFreeEWAS", "RefFreeCellMix")(mixed$betas, K = 6))$Omega
      },
      medecom
    )
    sapply(fits, function(fit) if (is.null(fit)) NA else computeMatchedError(fit, mixed$truth))
  }))
  printTableRow(setNames(errors, c("methprism", "RefFreeEWAS", "MeDeCom")))
})

runSection("findings", {
  arthritis <- readRealData("arthritis_blood")
  choice <- suppressOutput(chooseK(arthritis$beta, bootstraps = 20))
  printFigure(
    "Arthritis: permutation p of disease, K = 2 to 10",
    testComposition(choice, ~ disease + age + gender, arthritis$pheno, "disease")$pValue
  )
  nulls <- mediationByK(arthritis$beta, ~disease, arthritis$pheno, choice)$pi0
  what <- "Arthritis: share of CpGs with no association, adjusted for"
  Map(printFigure, paste(what, c("nothing", "six components")), nulls[c(1, 6)])
  known <- suppressOutput(deconvolve(arthritis$beta, readRealData("centroids")$arthritis_blood))
  printFigure(
    paste(what, "six reference types"),
    attr(ewas(arthritis$beta, ~disease, arthritis$pheno, known), "pi0")
  )
  printFigure(
    "Arthritis: share of CpGs at which K = 6 explains more than six reference types",
    attr(varianceExplained(arthritis$beta, choice$fits[["6"]], known), "shareGreater")
  )
  tumours <- readRealData("breast_tumours")
  printFigure(
    "Breast tumours, K = 3: the highest correlation of a component with purity",
    max(cor(
      suppressOutput(factorize(tumours$beta, 3))$proportions,
      tumours$pheno$purity,
      "complete"
    ))
  )
  estimateTypeIError <- function(confounding) {
    mean(replicate(1000, {
      z <- rnorm(100)
      fits <- lapply(2:3, function(k) {
        proportions(
          matrix(rgamma(100 * k, 5 * exp(outer(confounding * z, 0.5 * (2 - 1:k)))), 100),
          1
        )
      })
      testComposition(
        fits,
        ~ x + z,
        data.frame(z, x = rbinom(100, 1, plogis(2 * confounding * z))),
        "x",
        99
      )$pValue <=
        0.05
    }))
  }
  what <- "`testComposition`: false positives in 1,000 simulated studies,"
  Map(
    printFigure,
    paste(what, c("plain", "confounded")),
    c(estimateTypeIError(0), estimateTypeIError(1)),
    "0.05"
  )

  controls <- 50 * c(0.1, 0.15, 0.05, 0.05, 0.1, 0.55)
  cases <- t(controls + outer(c(-1, -1, 0, 0, 0, 2), c(0, 0.5, 1, 2)))
  rates <- simulateFalsePositives(
    "bloodEPIC",
    200,
    controls,
    cases,
    errors = list(`error 0.02` = 0.02, `error 0.04` = 0.04),
    studies = 50
  )
  planted <- rowMeans(replicate(20, {
    study <- simulateStudy(5000, 400, changed = 100, effect = 0.2, affected = "Neu")
    effects <- cellTypeEffects(study$betas, ~disease, study$phenotypes, study$proportions)
    true <- with(effects[effects$fdr < 0.05, ], cellType == "Neu" & cpg %in% study$changed)
    c(sum(true) / 100, mean(!true))
  }))
  what <- "`cellTypeEffects`, simulated effects in neutrophils:"
  Map(printFigure, paste(what, c("power", "false discovery rate at 0.05")), planted)

  gaps <- paste(c(0, 2, 4, 8), "points more")
  for (name in unique(rates$adjustment)) {
    errors <- rates$typeIError[rates$adjustment == name]
    printTableRow(`Adjusted for` = name, formatPercent(setNames(errors, gaps), 1))
  }
})
