smallLibrary <- blood[seq(1, 600, 20), 4:6]
validBetas <- mixed$betas[rownames(smallLibrary), ]

makeLabels <- function(x) rep_len(c("a", "b", "c"), NCOL(x))
makePhenotypes <- function(x) data.frame(age = seq_len(NCOL(x)))
makeProportions <- function(x) outer(seq_len(NCOL(x)), 1:2, function(i, k) (i * k) %% 5 / 10)
selectFirstThreeColumns <- function(x) x[, seq_len(min(3, ncol(x))), drop = FALSE]
fitEwasModel <- function(x) RefFreeEwasModel(x, cbind(1, seq_len(NCOL(x))), 1)
fitMixtureArray <- function(x) RefFreeCellMixArray(x, 1:2, 2)
simulateRawArrays <- function(x) with(simulateIdats(x), readIdats(folder, sheet, manifest))

# Makes each row of `x` a marker of one cell type, with a difference above minfi's threshold.
addMarkers <- function(x) if (is.numeric(x)) x / 50 + 0.9 * (row(x) %% 3 == col(x) %% 3) else x

writeTempCsv <- function(x) {
  path <- tempfile()
  utils::write.csv(x, path)
  path
}

# A call of each export, with the matrix `x` as one of its data arguments.
exportSmokeCalls <- list(
  deconvolveAdaptive = function(x) deconvolve(x, smallLibrary, "adaptive"),
  deconvolveQp = function(x) deconvolve(x, smallLibrary, "qp"),
  deconvolveRobust = function(x) deconvolve(x, smallLibrary, "robust"),
  deconvolveSvr = function(x) deconvolve(x, smallLibrary, "svr"),
  deconvolveLad = function(x) deconvolve(x, smallLibrary, "lad"),
  deconvolveAdaptiveLibrary = function(x) {
    deconvolve(validBetas, selectFirstThreeColumns(x), "adaptive")
  },
  deconvolveQpLibrary = function(x) deconvolve(validBetas, selectFirstThreeColumns(x), "qp"),
  deconvolveRobustLibrary = function(x) {
    deconvolve(validBetas, selectFirstThreeColumns(x), "robust")
  },
  deconvolveSvrLibrary = function(x) deconvolve(validBetas, selectFirstThreeColumns(x), "svr"),
  deconvolveLadLibrary = function(x) deconvolve(validBetas, selectFirstThreeColumns(x), "lad"),
  deconvolveGls = function(x) deconvolve(validBetas, cellLibrary(x, makeLabels(x)), "gls"),
  deconvolveHierarchy = function(x) {
    deconvolve(x, cellHierarchy(smallLibrary, list(Neu = `colnames<-`(smallLibrary, 1:3))))
  },
  cellLibrary = function(x) summary(cellLibrary(x, makeLabels(x))),
  selectLegacyByT = function(x) selectLegacy(x, makeLabels(x), 2, "t"),
  selectLegacy = function(x) selectLegacy(addMarkers(x), makeLabels(x), 2),
  selectAnova = function(x) selectAnova(x, makeLabels(x), 5),
  selectGap = function(x) selectGap(x, makeLabels(x)),
  selectReset = function(x) selectReset(x, makeLabels(x), iterations = 20),
  selectOptimal = function(x) selectOptimal(x, makeLabels(x)),
  modifiedDSC = function(x) modifiedDSC(x, makeLabels(x)),
  selectIdol = function(x) {
    selectIdol(
      x,
      makeLabels(x),
      validBetas,
      `colnames<-`(mixed$proportions[1:3], letters[1:3]),
      4,
      3
    )
  },
  designPanel = function(x) designPanel(x, makeLabels(x), 0.01, 1),
  validateSelection = function(x) {
    validateSelection(x, makeLabels(x), sizes = 6, splits = 1, mixtures = 3)
  },
  assessFit = function(x) assessFit(x, smallLibrary),
  assessFitLibrary = function(x) assessFit(validBetas, selectFirstThreeColumns(x)),
  proportionIntervals = function(x) proportionIntervals(x, smallLibrary),
  proportionIntervalsGls = function(x) {
    proportionIntervals(validBetas, selectOptimal(x, makeLabels(x)), method = "gls")
  },
  scoreProportions = function(x) scoreProportions(x, x),
  sumTypes = function(x) sumTypes(x, list(both = colnames(validBetas)[1:2])),
  calibrateProportions = function(x) predict(calibrateProportions(x, x), x),
  factorize = function(x) predict(factorize(x, 3, starts = 2), x),
  factorizeSvd = function(x) factorize(x, 2, "svd", cpgs = 5),
  factorizeStart = function(x) factorize(validBetas, start = selectFirstThreeColumns(x)),
  factorizeKnown = function(x) factorize(validBetas, 4, known = selectFirstThreeColumns(x)),
  chooseK = function(x) chooseK(x, 1:3, 2),
  discriminatingCpgs = function(x) discriminatingCpgs(x),
  testComposition = function(x) testComposition(t(x), ~age, makePhenotypes(x), permutations = 5),
  cpgEnrichment = function(x) cpgEnrichment(x, list(a = rownames(smallLibrary)[1:9])),
  mixingMatrix = function(x) mixingMatrix(x, smallLibrary),
  remixProportions = function(x) remixProportions(factorize(x, 2), smallLibrary),
  ewas = function(x) ewas(x, ~age, makePhenotypes(x), makeProportions(x)),
  ewasProportions = function(x) {
    ewas(validBetas, ~age, makePhenotypes(validBetas), selectFirstThreeColumns(t(x)))
  },
  mediationByCpg = function(x) mediationByCpg(x, ~age, makePhenotypes(x), makeProportions(x)),
  mediationByK = function(x) mediationByK(x, ~age, makePhenotypes(x), makeProportions(x)),
  varianceExplained = function(x) varianceExplained(x, makeProportions(x), makeProportions(x)^2),
  cellTypeEffects = function(x) cellTypeEffects(x, ~age, makePhenotypes(x), makeProportions(x)),
  CellDMC = function(x) CellDMC(x, makePhenotypes(x)$age, makeProportions(x)),
  CellDMCProportions = function(x) CellDMC(validBetas, 1:12, selectFirstThreeColumns(t(x))),
  estimatePrecision = function(x) estimatePrecision(x, makeProportions(x)),
  simulateFalsePositives = function(x) simulateFalsePositives(x, 50, 1, 2, 10, list(a = 0.1), 5, 2),
  simulateMixtures = function(x) simulateMixtures(x, 2),
  simulatePurified = function(x) simulatePurified(NROW(x), NCOL(x)),
  simulateStudy = function(x) simulateStudy(NROW(x), NCOL(x)),
  bundledLibrary = function(x) bundledLibrary(if (identical(x, validBetas)) "bloodEPIC" else x),
  preprocessArrays = function(x) preprocessArrays(simulateRawArrays(x), "quantile"),
  detectionPValues = function(x) detectionPValues(simulateRawArrays(x)),
  arrayQuality = function(x) {
    with(simulateIdats(x), arrayQuality(readIdats(folder, FALSE, manifest)))
  },
  readMethylation = function(x) readMethylation(writeTempCsv(x)),
  readLibrary = function(x) readLibrary(writeTempCsv(x)),
  sumRegions = function(x) {
    sumRegions(if (identical(x, validBetas)) c("chr1:5" = 0.5) else x, "chr1:1-100")
  },
  writeLibrary = function(x) writeLibrary(x, tempfile()),
  epidish = function(x) epidish(x, smallLibrary),
  hepidish = function(x) hepidish(x, smallLibrary, smallLibrary, 1, "CBS"),
  projectCellType = function(x) projectCellType(x, smallLibrary),
  projectCellType_CP = function(x) {
    projectCellType_CP(validBetas, selectFirstThreeColumns(x), nonnegative = FALSE)
  },
  pickCompProbes = function(x) {
    pickCompProbes(
      newSummarizedExperiment(list(addMarkers(x)), colData = list(CellType = makeLabels(x))),
      numProbes = 1
    )
  },
  estimateCellCounts = function(x) estimateCellCounts(x, referenceset = smallLibrary),
  estimateCellCounts2 = function(x) {
    estimateCellCounts2(validBetas, referenceset = selectFirstThreeColumns(x))
  },
  projectMix = function(x) projectMix(x, smallLibrary),
  projectMixLibrary = function(x) projectMix(validBetas, selectFirstThreeColumns(x)),
  RefFreeCellMix = function(x) summary(RefFreeCellMix(x, K = 2, Yfinal = x)),
  RefFreeCellMixArrayWithCustomStart = function(x) {
    RefFreeCellMixArrayWithCustomStart(validBetas, x, 1:2)
  },
  RefFreeCellMixInitialize = function(x) RefFreeCellMixInitialize(x, dist.method = "manhattan"),
  RefFreeCellMixInitializeBySVD = function(x) RefFreeCellMixInitializeBySVD(x),
  RefFreeCellMixArrayDevianceBoot = function(x) {
    RefFreeCellMixArrayDevianceBoot(fitMixtureArray(x), x)
  },
  RefFreeCellMixArrayDevianceBoots = function(x) {
    RefFreeCellMixArrayDevianceBoots(fitMixtureArray(x), x, 2)
  },
  ImputeByMean = function(x) ImputeByMean(x),
  SVDwithMissing = function(x) SVDwithMissing(x),
  svdSafe = function(x) svdSafe(x),
  EstDimIC = function(x) EstDimIC(x),
  EstDimRMT = function(x) EstDimRMT(x),
  BootRefFreeEwasModel = function(x) summary(BootRefFreeEwasModel(fitEwasModel(x), 2)),
  BootOneRefFreeEwasModel = function(x) BootOneRefFreeEwasModel(fitEwasModel(x)),
  PairsBootRefFreeEwasModel = function(x) {
    PairsBootRefFreeEwasModel(fitEwasModel(x), 2, makeLabels(x))
  },
  PairsBootOneRefFreeEwasModel = function(x) {
    PairsBootOneRefFreeEwasModel(fitEwasModel(x), makeLabels(x))
  },
  bootstrapPairs = function(x) bootstrapPairs(x, x),
  omnibusBoot = function(x) omnibusBoot(rep(1, NROW(x)), x, 5),
  compositionEffects = function(x) compositionEffects(t(x), ~age, makePhenotypes(x)),
  compositionEffectsLogRatio = function(x) {
    compositionEffects(t(x), ~age, makePhenotypes(x), block = makeLabels(x), scale = "logRatio")
  },
  ewasBlocked = function(x) ewas(x, ~age, makePhenotypes(x), block = makeLabels(x)),
  ewasGuarded = function(x) ewas(x, ~age, makePhenotypes(x), standardError = "guarded"),
  summarizeEwas = function(x) summarizeEwas(ewas(x, ~age, makePhenotypes(x))),
  extractEffects = function(x) extractEffects(ewas(x, ~age, makePhenotypes(x))),
  plotManhattan = function(x) {
    plotManhattan(annotateCpgs(
      ewas(x, ~age, makePhenotypes(x)),
      data.frame(smallLibrary, chr = 1, pos = 1)
    ))
  },
  plotCompositionEffects = function(x) {
    plotCompositionEffects(compositionEffects(t(x), ~age, makePhenotypes(x)))
  },
  reportDeconvolution = function(x) {
    reportDeconvolution(x, smallLibrary, tempfile(fileext = ".html"))
  },
  plotComposition = function(x) plotComposition(x),
  plotProportionHeatmap = function(x) plotProportionHeatmap(x),
  plotAccuracy = function(x) plotAccuracy(x, x),
  plotFit = function(x) plotFit(assessFit(x, smallLibrary)),
  plotQq = function(x) plotQq(ewas(x, ~age, makePhenotypes(x))),
  plotVolcano = function(x) plotVolcano(ewas(x, ~age, makePhenotypes(x))),
  plotCpgEnrichment = function(x) {
    plotCpgEnrichment(cpgEnrichment(x, list(a = rownames(smallLibrary)[1:9])))
  }
)

buildEdgeCaseMatrices <- function() {
  replaceValues <- function(value, fraction = 1) {
    replace(validBetas, sample.int(length(validBetas), fraction * length(validBetas)), value)
  }
  list(
    valid = validBetas,
    someNaN = replaceValues(NaN, 0.3),
    mostlyNA = replaceValues(NA, 0.9),
    allNA = replaceValues(NA),
    inf = replaceValues(Inf, 0.01),
    negativeInf = replaceValues(-Inf, 0.01),
    huge = replaceValues(1e300, 0.01),
    tiny = validBetas * 1e-200,
    zeros = replaceValues(0),
    constant = replaceValues(0.3),
    binary = round(validBetas),
    equalColumns = 0 * validBetas + validBetas[, 1],
    equalRows = 0 * validBetas + rep(validBetas[1, ], each = 30),
    collinear = 0 * validBetas + outer(validBetas[, 1], 1:12 / 12),
    noRows = validBetas[0, ],
    noColumns = validBetas[, 0],
    oneRow = validBetas[1, , drop = FALSE],
    oneColumn = validBetas[, 1, drop = FALSE],
    twoByTwo = validBetas[1:2, 1:2],
    emptyRowAndColumn = replace(validBetas, row(validBetas) == 1 | col(validBetas) == 2, NA),
    unnamed = unname(validBetas),
    text = array("a", dim(validBetas))
  )
}

# Calls that match the CpGs of `x` to `smallLibrary`.
libraryMatchCalls <- c(
  "deconvolveAdaptive",
  "deconvolveQp",
  "deconvolveRobust",
  "deconvolveSvr",
  "deconvolveLad",
  "deconvolveHierarchy",
  "assessFit",
  "proportionIntervals",
  "mixingMatrix",
  "remixProportions",
  "epidish",
  "hepidish",
  "projectCellType",
  "estimateCellCounts",
  "projectMix",
  "reportDeconvolution",
  "plotFit"
)

# Calls that fit `validBetas` with `x` as the library.
libraryFitCalls <- c(
  "deconvolveAdaptiveLibrary",
  "deconvolveQpLibrary",
  "deconvolveRobustLibrary",
  "deconvolveSvrLibrary",
  "deconvolveLadLibrary",
  "assessFitLibrary",
  "factorizeKnown",
  "projectCellType_CP",
  "estimateCellCounts2",
  "projectMixLibrary"
)

# Calls that build a library from `x` and require linearly independent cell types.
libraryBuildCalls <- c("deconvolveGls", "cellLibrary", "proportionIntervalsGls", "readLibrary")

# Calls that read `x` as the means of a library, without fitting it.
libraryMeansCalls <- c("simulateFalsePositives", "simulateMixtures", "writeLibrary")

# Selectors that require a minimum number of candidate CpGs in `x`.
sizedSelectorCalls <- c("selectAnova", "selectReset", "selectIdol")

# Calls that select or score CpGs, with `x` as the sorted cells.
selectorCalls <- c(
  "selectLegacyByT",
  "selectLegacy",
  "selectAnova",
  "selectGap",
  "selectReset",
  "selectOptimal",
  "modifiedDSC",
  "selectIdol",
  "designPanel",
  "validateSelection",
  "proportionIntervalsGls",
  "pickCompProbes"
)

# Calls that factorize `x`.
factorizationCalls <- c(
  "factorize",
  "factorizeSvd",
  "chooseK",
  "remixProportions",
  "RefFreeCellMix",
  "RefFreeCellMixInitialize",
  "RefFreeCellMixInitializeBySVD",
  "RefFreeCellMixArrayDevianceBoot",
  "RefFreeCellMixArrayDevianceBoots"
)

# Calls that regress each CpG of `x` on a design.
regressionCalls <- c(
  "ewas",
  "mediationByCpg",
  "mediationByK",
  "varianceExplained",
  "cellTypeEffects",
  "CellDMC",
  "estimatePrecision",
  "ewasGuarded",
  "summarizeEwas",
  "extractEffects",
  "plotManhattan",
  "plotQq",
  "plotVolcano"
)

# Calls that regress the proportions `t(x)` on a design.
compositionCalls <- c("testComposition", "compositionEffects", "plotCompositionEffects")

# Calls that use `x` as the proportions in a design.
covariateCalls <- c("ewasProportions", "CellDMCProportions")

# Calls that bootstrap a `RefFreeEwasModel()` of `x`.
ewasBootstrapCalls <- c(
  "BootRefFreeEwasModel",
  "BootOneRefFreeEwasModel",
  "PairsBootRefFreeEwasModel",
  "PairsBootOneRefFreeEwasModel"
)

# The expected outcome of every call on each matrix of `buildEdgeCaseMatrices()`: `default`, except
# for the calls that are listed under another outcome. An outcome is "success", or the cause in an
# error's class `methprism_error_<cause>`. Every call must succeed on `valid`, or else it would
# never reach the code under test.
expectedOutcomes <- list(
  valid = list(default = "success"),
  someNaN = list(
    default = "success",
    design = c(compositionCalls, covariateCalls, "compositionEffectsLogRatio"),
    argument = c("calibrateProportions", "bundledLibrary", "svdSafe", "bootstrapPairs"),
    cellType = c("selectLegacy", "pickCompProbes"),
    reference = "readLibrary",
    genome = "sumRegions"
  ),
  mostlyNA = list(
    default = "success",
    argument = c(
      ewasBootstrapCalls,
      sizedSelectorCalls,
      "selectLegacyByT",
      "selectGap",
      "selectOptimal",
      "proportionIntervalsGls",
      "calibrateProportions",
      "bundledLibrary",
      "svdSafe",
      "EstDimIC",
      "EstDimRMT",
      "bootstrapPairs",
      "omnibusBoot"
    ),
    reference = c(
      libraryFitCalls,
      libraryMeansCalls,
      "deconvolveGls",
      "cellLibrary",
      "readLibrary"
    ),
    design = c(compositionCalls, covariateCalls, "compositionEffectsLogRatio"),
    cellType = c("selectLegacy", "pickCompProbes"),
    genome = "sumRegions"
  ),
  allNA = list(
    default = "success",
    argument = c(
      factorizationCalls,
      ewasBootstrapCalls,
      "calibrateProportions",
      "bundledLibrary",
      "svdSafe",
      "EstDimIC",
      "EstDimRMT",
      "bootstrapPairs",
      "omnibusBoot"
    ),
    reference = c(libraryFitCalls, libraryMeansCalls, "readLibrary"),
    cellType = c(selectorCalls, "deconvolveGls", "cellLibrary"),
    design = c(compositionCalls, covariateCalls, "compositionEffectsLogRatio"),
    match = c("cpgEnrichment", "plotCpgEnrichment"),
    genome = "sumRegions"
  ),
  inf = list(
    default = "scale",
    success = c(
      libraryFitCalls,
      covariateCalls,
      "factorizeStart",
      "simulatePurified",
      "simulateStudy"
    ),
    argument = c("bundledLibrary", "bootstrapPairs"),
    genome = "sumRegions"
  ),
  negativeInf = list(
    default = "scale",
    success = c(covariateCalls, "simulatePurified", "simulateStudy"),
    argument = c("bundledLibrary", "bootstrapPairs"),
    genome = "sumRegions"
  ),
  huge = list(
    default = "scale",
    success = c(covariateCalls, "simulatePurified", "simulateStudy", "omnibusBoot"),
    argument = c("bundledLibrary", "bootstrapPairs"),
    genome = "sumRegions"
  ),
  tiny = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    argument = c(
      ewasBootstrapCalls,
      sizedSelectorCalls,
      "selectLegacyByT",
      "modifiedDSC",
      "bundledLibrary",
      "EstDimIC",
      "EstDimRMT",
      "omnibusBoot"
    ),
    cellType = "designPanel",
    genome = "sumRegions"
  ),
  zeros = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    argument = c(
      ewasBootstrapCalls,
      sizedSelectorCalls,
      "selectLegacyByT",
      "selectGap",
      "modifiedDSC",
      "bundledLibrary",
      "EstDimIC",
      "EstDimRMT",
      "omnibusBoot"
    ),
    cellType = "designPanel",
    design = "CellDMCProportions",
    genome = "sumRegions"
  ),
  constant = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    argument = c(
      sizedSelectorCalls,
      "selectLegacyByT",
      "selectGap",
      "modifiedDSC",
      "bundledLibrary",
      "EstDimRMT",
      "omnibusBoot"
    ),
    cellType = "designPanel",
    design = "CellDMCProportions",
    genome = "sumRegions"
  ),
  binary = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    argument = c(
      sizedSelectorCalls,
      "selectGap",
      "modifiedDSC",
      "bundledLibrary",
      "bootstrapPairs"
    ),
    cellType = "designPanel",
    design = "CellDMCProportions",
    genome = "sumRegions"
  ),
  equalColumns = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    argument = c(
      sizedSelectorCalls,
      "selectLegacyByT",
      "selectGap",
      "modifiedDSC",
      "bundledLibrary",
      "omnibusBoot"
    ),
    cellType = "designPanel",
    design = "CellDMCProportions",
    genome = "sumRegions"
  ),
  equalRows = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    argument = c("bundledLibrary", "EstDimRMT"),
    cellType = "designPanel",
    design = "CellDMCProportions",
    genome = "sumRegions"
  ),
  collinear = list(
    default = "success",
    reference = c(libraryFitCalls, libraryBuildCalls),
    design = covariateCalls,
    argument = "bundledLibrary",
    genome = "sumRegions"
  ),
  noRows = list(default = "argument", file = c("readMethylation", "readLibrary")),
  noColumns = list(default = "argument", success = "readMethylation", file = "readLibrary"),
  oneRow = list(
    default = "success",
    match = libraryMatchCalls,
    reference = c(libraryFitCalls, "deconvolveGls", "cellLibrary", "readLibrary"),
    argument = c(
      sizedSelectorCalls,
      "selectGap",
      "selectOptimal",
      "proportionIntervalsGls",
      "calibrateProportions",
      "bundledLibrary",
      "EstDimIC",
      "EstDimRMT",
      "compositionEffectsLogRatio"
    ),
    cellType = c("selectLegacy", "designPanel", "pickCompProbes"),
    genome = "sumRegions"
  ),
  oneColumn = list(
    default = "success",
    design = c(regressionCalls, ewasBootstrapCalls, compositionCalls),
    cellType = c(selectorCalls, "deconvolveGls", "cellLibrary", "sumTypes", "estimateCellCounts2"),
    argument = c(
      "chooseK",
      "discriminatingCpgs",
      "cpgEnrichment",
      "simulatePurified",
      "simulateStudy",
      "bundledLibrary",
      "RefFreeCellMixArrayWithCustomStart",
      "EstDimIC",
      "EstDimRMT",
      "omnibusBoot",
      "compositionEffectsLogRatio",
      "ewasBlocked",
      "plotCpgEnrichment"
    ),
    match = covariateCalls,
    genome = "sumRegions"
  ),
  twoByTwo = list(
    default = "success",
    design = c(
      regressionCalls,
      ewasBootstrapCalls,
      compositionCalls,
      "compositionEffectsLogRatio",
      "ewasBlocked"
    ),
    match = c(libraryMatchCalls, covariateCalls, "factorizeKnown"),
    cellType = selectorCalls,
    argument = c("calibrateProportions", "chooseK", "bundledLibrary"),
    reference = "deconvolveGls",
    genome = "sumRegions"
  ),
  emptyRowAndColumn = list(
    default = "success",
    reference = c(libraryFitCalls, libraryMeansCalls, "readLibrary"),
    argument = c(
      ewasBootstrapCalls,
      "calibrateProportions",
      "bundledLibrary",
      "svdSafe",
      "EstDimIC",
      "EstDimRMT",
      "bootstrapPairs",
      "omnibusBoot"
    ),
    design = c(compositionCalls, covariateCalls, "compositionEffectsLogRatio"),
    genome = "sumRegions"
  ),
  unnamed = list(
    default = "success",
    match = c("cpgEnrichment", "writeLibrary", "plotManhattan", "plotCpgEnrichment"),
    cellType = "sumTypes",
    argument = "bundledLibrary",
    genome = "sumRegions"
  ),
  text = list(
    default = "argument",
    success = c("simulatePurified", "simulateStudy", "bootstrapPairs"),
    file = c("readMethylation", "readLibrary")
  )
)

getExpectedOutcome <- function(callName, inputName) {
  outcomes <- expectedOutcomes[[inputName]]
  exceptions <- Filter(function(callNames) callName %in% callNames, outcomes)
  if (length(exceptions) > 0) toString(names(exceptions)) else outcomes$default
}

# Ignores ggplot objects, and the fields `replicates` and `dataREF`, which are copies of the input.
hasNan <- function(result) {
  if (inherits(result, "ggplot")) {
    return(FALSE)
  }
  indices <- setdiff(seq_along(result), which(names(result) %in% c("replicates", "dataREF")))
  any(rapply(list(unclass(result)[indices]), is.nan, "numeric"))
}

# Returns the `outcome` of `smokeCall(x)`, and the `message` of its condition if there is one. The
# outcome is "NaN" for a result with NaN, unless `x` has NaN too, and the class of any condition
# that is not a methprism error.
runSmokeCall <- function(smokeCall, x) {
  withr::local_seed(1)
  tryCatch(
    {
      result <- suppressWarnings(suppressOutput(smokeCall(x)), "methprism_warning")
      list(outcome = if (hasNan(result) && !any(is.nan(x))) "NaN" else "success")
    },
    condition = function(condition) {
      cause <- if (inherits(condition, "methprism_error")) {
        sub("^methprism_error_", "", class(condition)[1])
      }
      list(outcome = cause %||% class(condition)[1], message = conditionMessage(condition))
    }
  )
}

test_that("every export and estimator has a smoke call", {
  functions <- c(exportSmokeCalls, fitEwasModel, fitMixtureArray)
  tokens <- unlist(strsplit(unlist(lapply(functions, deparse)), "[^[:alnum:]._]+"))
  required <- c(getNamespaceExports("methprism"), names(methprism:::estimators))
  expect_identical(setdiff(required, tokens), "listLibraries")
})

test_that("each edge-case input gives a result without NaN, or the expected error class", {
  inputs <- withr::with_seed(1, buildEdgeCaseMatrices())
  failures <- character()
  for (callName in names(exportSmokeCalls)) {
    for (inputName in names(inputs)) {
      actual <- runSmokeCall(exportSmokeCalls[[callName]], inputs[[inputName]])
      expected <- getExpectedOutcome(callName, inputName)
      # A call signals "skip" if a suggested package is not installed.
      if (!actual$outcome %in% c(expected, "skip")) {
        failure <- sprintf(
          "%s on %s: expected %s, got %s",
          callName,
          inputName,
          expected,
          paste(c(actual$outcome, actual$message), collapse = ": ")
        )
        failures <- c(failures, failure)
      }
    }
  }
  expect(length(failures) == 0, paste(failures, collapse = "\n"))
})

test_that("SIGINT interrupts a long run, and the next call succeeds", {
  skip_on_os("windows")
  output <- runInSubprocess(quote({
    library(methprism)
    cells <- simulatePurified(2000)
    system(sprintf("(sleep 1; kill -INT %d)", Sys.getpid()), wait = FALSE)
    outcome <- tryCatch(
      selectReset(cells$betas, cells$cellType, iterations = 2e9),
      interrupt = function(condition) "stopped"
    )
    cat(outcome, nrow(selectReset(cells$betas, cells$cellType, 30, iterations = 1000)))
  }))
  expect_identical(output[nzchar(output)], "stopped 30")
})

test_that("SIGINT interrupts routines during a long single step", {
  skip_on_os("windows")
  output <- runInSubprocess(quote({
    library(methprism)
    betas <- matrix(runif(2.4e7), 2400)
    calls <- alist(
      svdSafe(betas[, 1:4000]),
      RefFreeCellMixInitialize(betas, 2, largeOK = TRUE, dist.method = "manhattan"),
      deconvolve(betas[, 101:9000], betas[, 1:100], "lad")
    )
    for (call in calls) {
      system(sprintf("(sleep 0.5; kill -INT %d)", Sys.getpid()), wait = FALSE)
      cat(tryCatch(class(eval(call)), interrupt = function(condition) "stopped"), "")
    }
  }))
  expect_identical(trimws(paste(output, collapse = "")), "stopped stopped stopped")
})

test_that("a timeout, and an allocation failure in R or Rust, are recoverable errors", {
  output <- runInSubprocess(quote({
    library(methprism)
    cells <- simulatePurified(2000)
    getErrorClass <- function(code) {
      tryCatch(code, methprism_error = function(error) class(error)[1])
    }
    writeLines(getErrorClass({
      setTimeLimit(elapsed = 0.5, transient = TRUE)
      selectReset(cells$betas, cells$cellType, iterations = 2e9)
    }))
    setTimeLimit()
    model <- RefFreeEwasModel(cells$betas, cbind(1, 1:36), 1)
    invisible(mem.maxVSize(500))
    writeLines(getErrorClass(BootRefFreeEwasModel(model, 2e4)))
    writeLines(paste(nrow(selectReset(cells$betas, cells$cellType, 30, iterations = 1000))))
  }))
  expect_identical(output, c("methprism_error_stopped", "methprism_error_stopped", "30"))

  skip_if_not(Sys.info()[["sysname"]] == "Linux", "only Linux enforces `ulimit -v`")
  output <- runInSubprocess(
    quote(cat(tryCatch(
      methprism::RefFreeCellMixInitialize(matrix(runif(50 * 19000), 50), 2, largeOK = TRUE),
      methprism_error_memory = function(error) "out of memory"
    ))),
    shellPrefix = "ulimit -v 2500000; OPENBLAS_NUM_THREADS=1"
  )
  expect_identical(output, "out of memory")
})

test_that("the core rejects a setting that is missing, unknown or of the wrong type", {
  fitWithSettings <- function(...) {
    settings <- utils::modifyList(methprism:::newFactorizeSettings(5, 0), list(...))
    methprism:::fitStarts(list(blood[, 1:2]), methprism:::newMatrixBlock(mixed$betas), settings)[[
      1
    ]]
  }
  expect_named(
    fitWithSettings(),
    c("methylomes", "proportions", "objective", "converged", "changes")
  )
  expect_error(
    fitWithSettings(tolerance = NULL),
    "`tolerance` is missing",
    class = "methprism_error_core"
  )
  expect_error(
    fitWithSettings(tolerence = 1),
    "`tolerence` is unknown",
    class = "methprism_error_core"
  )
  expect_error(
    fitWithSettings(iterations = 2.5),
    "`iterations` is invalid",
    class = "methprism_error_core"
  )
  expect_error(
    fitWithSettings(constraint = "none"),
    "`constraint` is invalid",
    class = "methprism_error_core"
  )
})

test_that("a long run reports its progress", {
  withr::local_options(
    rlang_interactive = TRUE,
    cli.progress_show_after = 0,
    cli.progress_handlers_only = "logger"
  )
  expect_output(
    selectReset(sorted$betas, sorted$cellType, iterations = 1e5),
    "[1-9][0-9]*/1(e\\+05|00000) updated"
  )
})
