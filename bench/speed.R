# Times each method's R function against its peer package, on simulated data.

source("bench/helpers.R")
source("bench/baselines.R")

runSection("reset", {
  script <- Sys.getenv("RESET_SCRIPT")
  for (shape in list(c(6, 120), c(25, 120))) {
    sorted <- simulatePurified(50000, shape[1])
    candidates <- sorted$betas[rownames(selectLegacy(sorted$betas, sorted$cellType, 300, "t")), ]
    work <- sprintf("RESET, 100,000 iterations, size %s, %s types", shape[2], shape[1])
    ours <- measureSeconds(selectReset(candidates, sorted$cellType, shape[2]))
    reportTiming(
      work,
      ours,
      "vectorised R (extrapolated)",
      1000 * measureSeconds(runResetInR(candidates, sorted$cellType, shape[2], 100))
    )
    if (identical(shape, c(6, 120)) && !nzchar(script)) {
      cat("The RESET authors' script is not installed: RESET_SCRIPT names no file.\n")
    } else if (identical(shape, c(6, 120))) {
      authors <- new.env()
      suppressOutput(sys.source(script, authors))
      weights <- setNames(rep(1, nrow(candidates)), rownames(candidates))
      theirs <- measureSeconds(authors$update_probabilities_par(
        names(weights),
        weights,
        candidates,
        sorted$cellType,
        TRUE,
        120
      ))
      reportTiming(work, ours, "authors' script (extrapolated)", 1e5 * theirs, 5e5)
    }
  }
})

runSection("legacy", {
  for (shape in list(c(6, 6), c(12, 6))) {
    sorted <- simulatePurified(485512, shape[1], shape[2])
    cells <- buildRatioSet(sorted$betas, data.frame(CellType = sorted$cellType, donor = 1))
    size <- sprintf("485,512 x %s, %s types", ncol(cells), shape[1])
    theirs <- if (isInstalled("minfi")) {
      measureSeconds(getPeerFunction("minfi", "pickCompProbes")(
        cells,
        unique(sorted$cellType),
        probeSelect = "both"
      ))
    } else {
      measureSeconds(rankInR(sorted$betas, sorted$cellType))
    }
    name <- if (isInstalled("minfi")) "minfi" else "minfi not installed; plain R"
    main <- identical(shape, c(6, 6)) && isInstalled("minfi")
    reportTiming(
      paste("`selectLegacy`,", size),
      measureSeconds(selectLegacy(cells)),
      name,
      theirs,
      if (main) 60
    )
    if (identical(shape, c(6, 6))) {
      reportTiming(
        paste("`pickCompProbes`,", size),
        measureSeconds(pickCompProbes(cells)),
        name,
        theirs,
        if (main) 20
      )
      reportTiming(
        paste("`selectOptimal`,", size),
        measureSeconds(selectOptimal(cells)),
        name,
        theirs,
        if (main) 5
      )
    }
  }
})

runSection("projection", {
  for (shape in list(c(10000, 6), c(10000, 25), c(1, 6))) {
    means <- simulateMarkerMeans(600, shape[2])
    betas <- simulateMixtures(means, shape[1])$betas
    work <- sprintf(
      "Projection, 600 x %s, %s types",
      formatCount(shape[1]),
      shape[2]
    )
    main <- identical(shape, c(10000, 6))
    ours <- measureSeconds(deconvolve(betas, means, "qp"))
    projectWithMinfi <- function(betas) {
      getPeerFunction("minfi", "projectCellType")(betas, means, lessThanOne = TRUE)
    }
    compareWithPeer(
      work,
      ours,
      "minfi",
      projectWithMinfi(betas),
      if (main) 50,
      projectSamplesInR(betas, means)
    )
    compareWithPeer(
      work,
      ours,
      "RcppML",
      RcppML::nnls(crossprod(means), crossprod(means, betas)),
      if (main) 4
    )
    if (main) {
      incomplete <- insertMissing(betas, 0.05)
      compareWithPeer(
        paste0(work, ", 5% missing"),
        measureSeconds(deconvolve(incomplete, means, "qp")),
        "minfi",
        projectWithMinfi(incomplete),
        25,
        projectSamplesInR(incomplete, means)
      )
      compareWithPeer(
        "`projectCellType`, 600 x 10,000",
        measureSeconds(projectCellType(betas, means, lessThanOne = TRUE)),
        "minfi",
        projectWithMinfi(betas)
      )
      sorted <- simulatePurified(600, noise = 0.1)
      library <- cellLibrary(sorted$betas, sorted$cellType)
      mixed <- simulateMixtures(library, 10000)$betas
      for (method in c("qp", "adaptive")) {
        compareWithPeer(
          paste("Intervals, 600 x 10,000,", method),
          measureSeconds(proportionIntervals(mixed, library, method = method)),
          "minfi",
          projectWithMinfi(betas),
          1,
          projectSamplesInR(betas, means)
        )
      }
    }
  }
})

runSection("estimators", {
  means <- as.matrix(bundledLibrary("bloodEPIC"))
  betas <- simulateMixtures(means, 1000)$betas
  few <- betas[, 1:20]
  # Real samples differ in scale from the library, and estimating the scale takes more iterations.
  bent <- plogis(0.75 * qlogis(pmin(pmax(betas, 0.005), 0.995)) - 0.2)
  for (scale in c("the library's", "another")) {
    x <- if (scale == "another") bent else betas
    work <- sprintf("The default, 600 x 1,000, on %s scale", scale)
    ours <- measureSeconds(deconvolve(x, means))
    compareWithPeer(
      work,
      ours,
      "EpiDISH",
      getPeerFunction("EpiDISH", "epidish")(x, means),
      60,
      fitRobustInR(x, means)
    )
    compareWithPeer(work, ours, "minfi", getPeerFunction("minfi", "projectCellType")(x, means), 3)
  }
  compareWithPeer(
    "Robust, 600 x 1,000",
    measureSeconds(deconvolve(betas, means, "robust")),
    "EpiDISH",
    getPeerFunction("EpiDISH", "epidish")(betas, means, "RPC"),
    40,
    fitRobustInR(betas, means)
  )
  compareWithPeer(
    "SVR, 600 x 20",
    measureSeconds(deconvolve(few, means, "svr")),
    "EpiDISH",
    getPeerFunction("EpiDISH", "epidish")(few, means, "CBS"),
    50,
    fitSvrInR(few, means)
  )
})

runSection("idol", {
  sorted <- simulatePurified(20000, 11, 5)
  training <- simulateMixtures(sorted$methylomes, 6)
  candidates <- as.matrix(selectLegacy(sorted$betas, sorted$cellType, 300, "t"))
  ours <- measureSeconds(selectIdol(
    sorted$betas,
    sorted$cellType,
    training$betas,
    training$proportions,
    120
  ))
  candidateList <- list(candidateSet = rownames(candidates), coefEsts = candidates)
  if (isInstalled("IDOL")) {
    # `IDOLoptimize()` starts a cluster and writes a file, so the time of a one-iteration run is
    # subtracted as overhead.
    timeAuthorsIdol <- function(iterations) {
      measureSeconds(withr::with_dir(
        tempdir(),
        getPeerFunction("IDOL", "IDOLoptimize")(
          candidateList,
          training$betas,
          100 * training$proportions,
          120,
          iterations,
          1
        )
      ))
    }
    suppressOutput(timeAuthorsIdol(1))
    reportTiming(
      "IDOL, size 120, 6 mixtures, 11 types, 500 iterations",
      ours,
      "IDOL (extrapolated)",
      (timeAuthorsIdol(11) - timeAuthorsIdol(1)) * 50,
      500
    )
  } else {
    compareWithPeer(
      "IDOL, 500 iterations",
      ours,
      "IDOL",
      NULL,
      baseline = projectSamplesInR(
        training$betas[rownames(candidates)[1:120], ],
        candidates[1:120, ]
      ),
      scale = 500 * 121
    )
  }
})

runSection("factorize", {
  betas <- simulateMixtures(simulatePurified(10000)$methylomes, 500)$betas
  incomplete <- insertMissing(betas, 0.01)
  start <- RefFreeCellMixInitialize(betas, 6, method = "ward.D")
  work <- "Ten alternations, 10,000 x 500, K = 6"
  ours <- complete <- measureSeconds(factorize(betas, 6, start, 10, 0))
  theirs <- if (isInstalled("RefFreeEWAS")) {
    measureSeconds(getPeerFunction("RefFreeEWAS", "RefFreeCellMix")(betas, start))
  } else {
    10 * measureSeconds(alternateInR(betas, start))
  }
  name <- if (isInstalled("RefFreeEWAS")) "RefFreeEWAS" else "RefFreeEWAS not installed; plain R"
  reportTiming(work, ours, name, theirs, 150)
  reportTiming(
    "The same by `RefFreeCellMix`",
    measureSeconds(RefFreeCellMix(betas, start)),
    name,
    theirs,
    150
  )
  turned <- t(betas)
  compareWithPeer(
    work,
    ours,
    "MeDeCom",
    getPeerFunction("MeDeCom", "cppTAfact")(turned, t(start), matrix(1 / 6, 6, 500), 0, 10),
    8
  )
  ours <- measureSeconds(RefFreeCellMixInitialize(betas, 6, method = "ward.D"))
  compareWithPeer(
    "Clustering start",
    ours,
    "RefFreeEWAS",
    getPeerFunction("RefFreeEWAS", "RefFreeCellMixInitialize")(betas, 6, method = "ward.D"),
    50,
    hclust(dist(t(betas)), "ward.D")
  )
  # The time limit with missing values is 3 times the time for complete data.
  reportTimeLimit(
    paste0(work, ", 1% missing"),
    measureSeconds(factorize(incomplete, 6, start, 10, 0)),
    3 * complete
  )
})

runSection("chooseK", {
  betas <- simulateMixtures(simulatePurified(10000)$methylomes, 500)$betas
  ours <- measureSeconds(chooseK(betas))
  fits <- suppressOutput(RefFreeCellMixArray(betas, 1:10))
  compareWithPeer(
    "`chooseK`, 10,000 x 500",
    ours,
    "RefFreeEWAS",
    getPeerFunction("RefFreeEWAS", "RefFreeCellMixArrayDevianceBoot")(
      fits,
      betas,
      bootstrapIterations = 10
    ),
    150,
    for (fit in rep(fits[-1], 10)) {
      alternateInR(betas, fit$Mu)
    },
    scale = 100
  )
  reportTimeLimit("`chooseK`, 10,000 x 500", ours, 28.5)
  phenotypes <- data.frame(case = rbinom(500, 1, 0.5), age = rnorm(500))
  columns <- pmin(do.call(cbind, lapply(fits[-1], `[[`, "Omega")), 1)
  theirs <- measureSeconds(apply(columns, 2, function(y) {
    summary(glm(y ~ case + age, quasibinomial, phenotypes))
  }))
  reportTiming(
    "`testComposition`, K = 2 to 10, 500 samples",
    measureSeconds(testComposition(fits, ~ case + age, phenotypes, "case")),
    "`glm` (extrapolated)",
    1000 * theirs,
    100
  )
})

runSection("ewas", {
  study <- simulateStudy(1e5, 500)
  design <- model.matrix(~., cbind(study$phenotypes, study$proportions[-6]))
  for (missingFraction in c(0, 0.005)) {
    betas <- insertMissing(study$betas, missingFraction)
    ours <- sapply(c("auto", "guarded"), function(standardError) {
      measureSeconds(ewas(
        betas,
        ~ disease + age,
        study$phenotypes,
        study$proportions,
        "disease",
        standardError = standardError
      ))
    })
    theirs <- measureSeconds(limma::eBayes(limma::lmFit(log2(betas / (1 - betas)), design)))
    work <- sprintf("EWAS, 100,000 x 500, %s%% missing", 100 * missingFraction)
    reportTiming(work, ours[["auto"]], "limma", theirs, 25)
    reportTiming(paste0(work, ", guarded"), ours[["guarded"]], "limma", theirs, 10)
  }
})

runSection("cellTypes", {
  study <- simulateStudy(20000, 500)
  fractions <- as.matrix(study$proportions)
  work <- "Cell-type-specific, 20,000 x 500, 6 types"
  ours <- measureSeconds(cellTypeEffects(study$betas, ~disease, study$phenotypes, fractions))
  case <- study$phenotypes$disease
  part <- study$betas[1:1000, ]
  compareWithPeer(
    work,
    ours,
    "EpiDISH",
    getPeerFunction("EpiDISH", "CellDMC")(part, case, fractions),
    300,
    apply(part, 1, function(y) summary(lm(y ~ 0 + fractions + fractions:case))),
    scale = 20
  )
  runToast <- function() {
    model <- getPeerFunction("TOAST", "fitModel")(
      getPeerFunction("TOAST", "makeDesign")(study$phenotypes["disease"], fractions),
      study$betas
    )
    getPeerFunction("TOAST", "csTest")(model, coef = "disease", verbose = FALSE)
  }
  compareWithPeer(work, ours, "TOAST", runToast(), 5)
})

runSection("latent", {
  study <- simulateStudy(20000, 200)
  design <- model.matrix(~disease, study$phenotypes)
  ours <- measureSeconds(BootRefFreeEwasModel(RefFreeEwasModel(study$betas, design, 5), 50))
  compareWithPeer(
    "2014 model with 50 bootstraps, 20,000 x 200",
    ours,
    "RefFreeEWAS",
    getPeerFunction("RefFreeEWAS", "BootRefFreeEwasModel")(
      getPeerFunction("RefFreeEWAS", "RefFreeEwasModel")(study$betas, design, 5),
      50
    ),
    20,
    for (i in 0:50) {
      svd(study$betas)
    }
  )
})

runSection("pairs", {
  study <- simulateStudy(1e5, 200)
  data <- cbind(study$phenotypes, person = sample(rep(1:100, 2)))
  design <- model.matrix(~., cbind(study$phenotypes, study$proportions[-6]))
  runBlockedEwas <- function(betas) {
    m <- log2(betas / (1 - betas))
    correlation <- limma::duplicateCorrelation(m, design, block = data$person)$consensus
    limma::eBayes(limma::lmFit(m, design, block = data$person, correlation = correlation))
  }
  ours <- measureSeconds(ewas(
    study$betas,
    ~ disease + age,
    data,
    study$proportions,
    "disease",
    block = "person"
  ))
  compareWithPeer(
    "EWAS of 100 pairs, 100,000 x 200",
    ours,
    "limma",
    runBlockedEwas(study$betas[1:1000, ]),
    50,
    scale = 100
  )
})
