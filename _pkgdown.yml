template:
  bootstrap: 5

reference:
  - title: Start here
    contents: [methprism-package, methprism-inputs, readMethylation, sumRegions, Methylation]
  - title: Raw arrays
    contents: [readIdats, arrayQuality, preprocessArrays]
  - title: Estimate proportions from a reference
    contents: [deconvolve, sumTypes, cellHierarchy, assessFit, proportionIntervals, calibrateProportions, scoreProportions, reportDeconvolution]
  - title: Libraries
    contents:
      - listLibraries
      - cellLibrary
      - CellLibrary-subset
      - writeLibrary
      - summary.CellLibrary
      - has_concept("selectors")
      - modifiedDSC
      - validateSelection
  - title: Without a reference
    contents: [factorize, chooseK, testComposition, discriminatingCpgs, mixingMatrix]
  - title: Association studies
    contents: [compositionEffects, ewas, summarizeEwas, extractEffects, annotateCpgs, mediationByCpg, varianceExplained, cellTypeEffects, simulateFalsePositives]
  - title: Plots
    contents: [plotComposition, plot.CellLibrary, plot.Factorization, plot.KChoice, plotCompositionEffects, plotQq]
  - title: Simulated data
    contents: [simulatePurified, simulateStudy, simulateIdats]
  - title: Drop-ins
    contents: [estimateCellCounts, projectCellType, epidish, RefFreeCellMix, RefFreeEwasModel]

articles:
  - title: Tutorials
    navbar: ~
    contents: [methprism, arrays, libraries, reference-free, ewas, migrating, large-cohorts]
