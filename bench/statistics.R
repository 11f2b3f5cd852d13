# Measures the tests' type I error rate and power on real cohorts. Results are percentages.

source("bench/helpers.R")
requireRealData()

cohorts <- lapply(
  rlang::set_names(c("arthritis_cohort", "arthritis_blood", "hnscc_blood")),
  function(name) {
    data <- readRealData(name)
    published <- data$pheno[startsWith(names(data$pheno), "est.")]
    estimates <- if (length(published) > 0) {
      published
    } else {
      suppressOutput(factorize(data$beta, 4))$proportions
    }
    list(betas = data$beta, estimates = `rownames<-`(as.matrix(estimates), colnames(data$beta)))
  }
)

# Prints one row per cohort and case fraction: the means of `measure(cohort, label)` over `runs`
# label permutations.
reportPermutationMeans <- function(runs, columnNames, measure) {
  for (name in names(cohorts)) {
    for (divisor in c(2, 10)) {
      n <- ncol(cohorts[[name]]$betas)
      measurements <- replicate(
        runs,
        suppressOutput(measure(cohorts[[name]], sample(seq_len(n) <= n / divisor)))
      )
      printTableRow(
        Cohort = name,
        Cases = paste0("1/", divisor),
        formatPercent(setNames(rowMeans(measurements), columnNames))
      )
    }
  }
}

buildColumnNames <- function(...) paste0(rep(c("False: ", "Power: "), each = ...length()), c(...))

isFdrSignificant <- function(p) p.adjust(p, "BH") < 0.05 & !is.na(p)
plantedRows <- 1:50

drawGroup <- function(count, fraction) sample(seq_len(count) <= round(fraction * count))
exposures <- list(
  Binary = function(count) drawGroup(count, 0.5),
  Rare = function(count) drawGroup(count, 0.1),
  `Rare where observed` = function(count) drawGroup(count, 0.5),
  Normal = rnorm,
  Lognormal = rlnorm,
  `Zero-inflated` = function(count) drawGroup(count, 0.1) * rlnorm(count)
)

# Runs one null study. Returns, for limma's test and for the default, whether there is a false
# positive, and the power. `units` indexes the sample or block for which each sample's exposure is
# drawn.
runNullStudy <- function(cohort, exposureName, units, block, missingFraction) {
  exposure <- as.numeric(exposures[[exposureName]](max(units))[units])
  rowCount <- nrow(cohort$mValues)
  sourceRows <- sample(rowCount, 50)
  effects <- 4 *
    sample(c(-1, 1), 50, TRUE) *
    cohort$residualSd[sourceRows] /
    sqrt(sum((exposure - mean(exposure))^2))
  # Appends copies of 50 CpGs with an added effect to the null CpGs, so that one fit gives both the
  # false positives and the power.
  mValues <- rbind(cohort$mValues, cohort$mValues[sourceRows, ] + outer(effects, exposure))
  if (exposureName == "Rare where observed") {
    isMasked <- exposure == 1 & drawGroup(max(units), 0.8)[units]
    mValues[c(seq_len(rowCount), sourceRows) <= rowCount / 2, isMasked] <- NA
  }
  betas <- insertMissing(plogis(log(2) * mValues), missingFraction)
  runAssociationTests <- function(...) {
    suppressOutput(ewas(
      betas,
      ~exposure,
      data.frame(exposure),
      cohort$covariates,
      block = block,
      ...
    ))
  }
  moderated <- runAssociationTests(standardError = "moderated")
  results <- list(moderated, runAssociationTests(correlation = attr(moderated, "correlation")))
  c(
    sapply(results, function(tests) any(isFdrSignificant(tests$pValue[seq_len(rowCount)]))),
    sapply(results, function(tests) mean(tail(isFdrSignificant(tests$pValue[-sourceRows]), 50)))
  )
}

reportNullStudies <- function(name, betas, covariates, layouts) {
  mValues <- unname(log2(betas / (1 - betas)))
  mValues[!is.finite(mValues)] <- NA
  residualSd <- limma::lmFit(mValues, cbind(1, covariates))$sigma
  cohort <- list(mValues = mValues, covariates = unname(covariates), residualSd = residualSd)
  for (layoutName in names(layouts)) {
    layout <- layouts[[layoutName]]
    for (exposureName in names(exposures)) {
      rates <- lapply(c(Complete = 0, `5% missing` = 0.05), function(missingFraction) {
        formatPercent(
          rowMeans(replicate(200, {
            drawn <- layout()
            runNullStudy(cohort, exposureName, drawn$units, drawn$block, missingFraction)
          })),
          1
        )
      })
      formatPairs <- function(indices, measure) {
        pairs <- sapply(rates, function(values) paste(values[indices], collapse = " / "))
        setNames(pairs, paste0(measure, ", ", tolower(names(rates))))
      }
      printTableRow(
        Data = name,
        Blocks = layoutName,
        Exposure = exposureName,
        formatPairs(1:2, "False"),
        formatPairs(3:4, "Power")
      )
    }
  }
}

runSection("ewas", {
  for (name in names(cohorts)) {
    sampleCount <- ncol(cohorts[[name]]$betas)
    layouts <- list(
      None = function() list(units = seq_len(sampleCount)),
      `Random pairs` = function() {
        pairs <- sample(ceiling(seq_len(sampleCount) / 2))
        list(units = pairs, block = pairs)
      }
    )
    reportNullStudies(name, cohorts[[name]]$betas, cohorts[[name]]$estimates[, -1], layouts)
  }
})

runSection("ewasPaired", {
  brain <- readRealData("brain_purified")
  donorIndices <- as.integer(factor(brain$pheno$donor))
  layouts <- list(
    None = function() list(units = seq_along(donorIndices)),
    `Donor, between` = function() list(units = donorIndices, block = donorIndices),
    `Donor, within` = function() list(units = seq_along(donorIndices), block = donorIndices)
  )
  isNeuron <- cbind(as.numeric(brain$pheno$CellType == "NeuN_pos"))
  reportNullStudies("brain_purified", brain$beta, isNeuron, layouts)
})

runSection("cellTypes", {
  reportPermutationMeans(200, buildColumnNames("ordinary", "default"), function(cohort, label) {
    fitCellTypeEffects <- function(betas, se) {
      cellTypeEffects(betas, ~label, data.frame(label), cohort$estimates, standardError = se)
    }
    computeFalseRate <- function(tests) {
      mean(tapply(tests$fdr < 0.05, tests$cellType, any, na.rm = TRUE))
    }
    null <- fitCellTypeEffects(cohort$betas, "ordinary")
    # methprism's `CellDMC()` reproduces the results of EpiDISH, which would run for hours on these
    # data.
    original <- CellDMC(cohort$betas, as.numeric(label), cohort$estimates)$coe
    # The simulated effect is 5 ordinary standard errors, in a randomly selected cell type.
    type <- sample(unique(null$cellType[!is.na(null$se)]), 1)
    planted <- which(null$cellType == type)[plantedRows]
    betas <- cohort$betas
    shift <- outer(5 * null$se[planted], cohort$estimates[, type] * label)
    betas[plantedRows, ] <- betas[plantedRows, ] +
      shift * sign(0.5 - rowMeans(betas[plantedRows, ], na.rm = TRUE))
    computePower <- function(se) {
      sum(fitCellTypeEffects(pmin(pmax(betas, -0.5), 1.5), se)$fdr[planted] < 0.05, na.rm = TRUE) /
        length(planted)
    }
    c(
      mean(sapply(original, function(tests) any(tests$adjP < 0.05, na.rm = TRUE))),
      computeFalseRate(fitCellTypeEffects(cohort$betas, "auto")),
      computePower("ordinary"),
      computePower("auto")
    )
  })
})

runSection("composition", {
  permanova <- getPeerFunction("vegan", "adonis2")
  reportPermutationMeans(200, buildColumnNames("PERMANOVA", "methprism"), function(cohort, label) {
    runAssociationTests <- function(estimates) {
      pValue <- testComposition(estimates, ~label, data.frame(label), permutations = 99)$pValue
      # PERMANOVA is skipped above 200 samples: on the largest cohort, its run time would exceed
      # that of all other runs combined.
      theirs <- if (is.null(permanova) || nrow(estimates) > 200) {
        NA
      } else {
        permanova(dist(estimates) ~ label, permutations = 99)[1, "Pr(>F)"]
      }
      c(theirs, pValue) <= 0.05
    }
    estimates <- pmax(cohort$estimates, 0)
    type <- order(-colMeans(estimates))[2]
    planted <- estimates
    planted[label, type] <- estimates[label, type] +
      3 * sd(estimates[, type]) / sqrt(sum((label - mean(label))^2))
    c(
      runAssociationTests(estimates),
      runAssociationTests(planted * rowSums(estimates) / rowSums(planted))
    )
  })
})

blood <- readRealData("blood_purified")
donors <- split(seq_len(ncol(blood$beta)), blood$pheno$CellType)

runSection("chooseK", {
  chosen <- sapply(rep(2:6, each = 10), function(k) {
    betas <- mixDonors(blood$beta, donors[sample(length(donors), k)], 120)$betas
    choice <- suppressOutput(chooseK(betas, bootstraps = 20))
    betas[, sample(120, 3)] <- runif(3 * nrow(betas))
    chooseWithScreen <- function(screen) {
      suppressOutput(chooseK(betas, bootstraps = 20, screen = screen))$k
    }
    c(
      choice$k,
      which.min(choice$deviances$deviance),
      chooseWithScreen(TRUE),
      chooseWithScreen(FALSE)
    ) ==
      k
  })
  Map(
    printTableRow,
    Rule = c("Default", "Published", "Default", "Default, with `screen = FALSE`"),
    `Failed arrays` = c("No", "No", "Yes", "Yes"),
    `Right K` = formatPercent(rowMeans(chosen)),
    Target = c("at least 90", "", "at least 90", "")
  )
  for (name in c("placenta", "breast_tumours")) {
    choice <- suppressOutput(chooseK(readRealData(name)$beta))
    printTableRow(Cohort = name, K = choice$k, Support = formatPercent(choice$support))
  }
})

runSection("adjustment", {
  # Each function returns the adjustment covariates, or NULL if its package is not installed.
  rivals <- list(
    Nothing = function(study) matrix(0, ncol(study$betas), 0),
    `True proportions` = function(study) study$truth,
    `factorize(), K by chooseK()` = function(study) {
      choice <- chooseK(study$betas, 1:8, 20)
      as.matrix(choice$fits[[choice$k]]$proportions)
    },
    `factorize(), K = 10` = function(study) as.matrix(factorize(study$betas, 10)$proportions),
    sva = function(study) {
      if (isInstalled("sva")) getPeerFunction("sva", "sva")(study$m, cbind(1, study$case))$sv
    },
    ISVA = function(study) {
      # `isvaFn()` writes a plot to the working directory.
      withr::local_dir(tempdir())
      if (isInstalled("isva")) {
        getPeerFunction("isva", "isvaFn")(study$m, study$case, icamethod = "fastICA")$isv
      }
    },
    RUV = function(study) {
      if (isInstalled("ruv")) {
        getPeerFunction("ruv", "RUV4")(t(study$m), cbind(study$case), study$controls, study$types)$W
      }
    },
    ReFACTor = function(study) {
      if (isInstalled("TCA")) {
        getPeerFunction("TCA", "refactor")(study$betas, study$types, verbose = FALSE)$scores
      }
    }
  )
  brain <- readRealData("brain_purified")
  tissues <- list(
    Blood = list(
      blood$beta,
      donors[c("Neu", "CD4mem", "CD8mem", "NK", "Bnv", "Mono")],
      c(30, 8, 5, 3, 3, 4)
    ),
    Brain = list(brain$beta[1:5000, ], split(seq_len(58), brain$pheno$CellType), c(6, 10))
  )
  for (tissue in names(tissues)) {
    tissueData <- tissues[[tissue]]
    # RUV requires negative control CpGs, with no disease effect. Cell type markers are used as the
    # controls.
    markers <- order(
      -apply(sapply(tissueData[[2]], function(j) rowMeans(tissueData[[1]][, j])), 1, sd)
    )[1:500]
    measurements <- replicate(10, {
      case <- rep(0:1, each = 60)
      shapes <- outer(case, seq_along(tissueData[[3]]), function(case, k) {
        tissueData[[3]][k] * (1 + 0.5 * case * (k == 1))
      })
      study <- mixDonors(tissueData[[1]], tissueData[[2]], 120, rgamma(length(shapes), shapes))
      planted <- sample(nrow(study$betas), 50)
      study$betas[planted, ] <- study$betas[planted, ] +
        0.03 * outer(sign(0.5 - rowMeans(study$betas[planted, ])), case)
      # Rescales the betas, because the added noise gives values of exactly 0 and 1, which do not
      # occur in array data.
      betas <- `colnames<-`(0.02 + 0.96 * study$betas, paste0("sample", 1:120))
      study <- list(
        betas = betas,
        m = log2(betas / (1 - betas)),
        truth = study$truth,
        case = case,
        controls = seq_len(nrow(betas)) %in% setdiff(markers, planted),
        types = length(tissueData[[3]])
      )
      sapply(rivals, function(rival) {
        variables <- suppressOutput(rival(study))
        if (is.null(variables)) {
          return(c(NA, NA))
        }
        hits <- which(
          suppressOutput(ewas(
            betas,
            ~case,
            data.frame(case),
            if (length(variables) > 1) unname(variables)
          ))$fdr <
            0.05
        )
        c(mean(planted %in% hits), sum(!hits %in% planted) / max(1, length(hits)))
      })
    })
    for (rival in names(rivals)) {
      rates <- setNames(rowMeans(measurements[, rival, ]), c("Power", "False discovery rate"))
      printTableRow(Tissue = tissue, `Adjusted for` = rival, formatPercent(rates))
    }
  }
})

runSection("effects", {
  reportPermutationMeans(
    1000,
    c("Each type", "Overall test", "Each log-ratio"),
    function(cohort, label) {
      testLabel <- function(...) {
        compositionEffects(cohort$estimates, ~label, data.frame(label), ...)
      }
      effects <- testLabel()
      c(
        mean(effects$pValue < 0.05),
        effects$overallPValue[1] < 0.05,
        mean(testLabel(scale = "logRatio")$pValue < 0.05)
      )
    }
  )
  drawProportions <- function(n, alpha) {
    proportions(matrix(rgamma(n * 6, rep(alpha, each = n)), n), 1)
  }
  alpha <- c(3, 5, 2, 2, 3, 15)
  for (sizes in list(c(50, 50), c(200, 40), c(90, 15))) {
    group <- rep(0:1, sizes)
    for (precision in c(0.5, 3)) {
      covered <- replicate(1000, {
        estimates <- rbind(
          drawProportions(sizes[1], alpha),
          drawProportions(sizes[2], precision * alpha)
        )
        unadjustedP <- sapply(summary(lm(estimates ~ group)), function(fit) coef(fit)[2, 4])
        c(
          mean(unadjustedP > 0.05),
          mean(compositionEffects(estimates, ~group, data.frame(group))$pValue > 0.05)
        )
      })
      printTableRow(
        `Group sizes` = paste(sizes, collapse = " and "),
        `The second varies` = if (precision < 1) "more" else "less",
        formatPercent(setNames(rowMeans(covered), c("Coverage: `lm()`", "Coverage: methprism")), 1)
      )
    }
  }
})
