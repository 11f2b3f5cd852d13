expected <- runBaselineEwas()
ids <- colnames(study$betas)

test_that("sample names are matched in any column, as numbers, syntactic names or paths", {
  expect_identical(
    runRenamedEwas(
      1001:1060,
      buildShuffledSheet(1001:1060),
      buildShuffledSheet(1001:1060 + 0, study$proportions)
    ),
    expected
  )
  expect_identical(
    runRenamedEwas(1001:1060, `rownames<-`(study$phenotypes, 1001:1060)[sampleShuffle, ]),
    expected
  )
  expect_identical(
    runRenamedEwas(paste0("X", 1:60, "_R01"), buildShuffledSheet(paste0(1:60, "_R01"))),
    expected
  )
  expect_identical(runRenamedEwas(ids, buildShuffledSheet(file.path("idats", ids))), expected)
})

test_that("a randomly reordered, renamed or extended table is aligned correctly or rejected", {
  withr::local_seed(1)
  chooseRandomElement <- function(...) list(...)[[sample.int(...length(), 1)]]
  outcomes <- replicate(600, {
    sampleCount <- chooseRandomElement(6, 12, 30)
    numbers <- chooseRandomElement(
      seq_len(sampleCount),
      sample(sampleCount),
      1000 + sample(sampleCount),
      sample(5 * sampleCount, sampleCount)
    )
    sampleNames <- chooseRandomElement(
      paste(numbers),
      paste0("S", numbers),
      paste0(numbers, "_R01C01"),
      paste("P", numbers)
    )
    savedNames <- chooseRandomElement(
      sampleNames,
      tolower(sampleNames),
      make.names(sampleNames),
      file.path("idats", sampleNames),
      numbers,
      replace(sampleNames, 2, "typo")
    )
    table <- data.frame(row = seq_len(sampleCount) + 0.5)
    nameLocation <- chooseRandomElement("column", "column", "rowNames", "nowhere")
    if (nameLocation == "column") {
      table[[chooseRandomElement("id", "Sample_Name", "Basename", "tube", "who")]] <- savedNames
    } else if (nameLocation == "rowNames") {
      rownames(table) <- paste(savedNames)
    }
    confounders <- list(
      matchedTo = sample(sampleNames),
      twin = sampleNames[c(2:sampleCount, 1)],
      age = sample(20:80, sampleCount, TRUE),
      plate = rep(1:2, sampleCount / 2),
      donor = paste0("D", sample(sampleCount))
    )
    # The `buddy` and `rank` columns are ambiguous only if the table also contains the exact sample
    # names.
    if (nameLocation != "nowhere" && identical(savedNames, sampleNames)) {
      confounders <- c(confounders, list(buddy = sample(sampleNames), rank = sample(sampleCount)))
    }
    table <- data.frame(
      c(table, confounders[runif(length(confounders)) < 0.25]),
      row.names = if (nameLocation == "rowNames") rownames(table)
    )
    table <- table[
      chooseRandomElement(seq_len(sampleCount), sample(sampleCount), sampleCount:1),
      sample(ncol(table)),
      drop = FALSE
    ]
    if (nameLocation == "column" && runif(1) < 0.5) {
      rownames(table) <- NULL
    }
    samples <- methprism:::newSampleIndex(sampleNames, sampleCount, "x")
    tryCatch(
      if (
        identical(methprism:::alignPhenotypes(table, samples)$table$row, seq_len(sampleCount) + 0.5)
      ) {
        "aligned"
      } else {
        paste(c(toString(sampleNames), utils::capture.output(head(table))), collapse = "\n")
      },
      methprism_error_match = function(error) "rejected"
    )
  })
  expect_identical(setdiff(outcomes, c("aligned", "rejected")), character())
  expect_gt(mean(outcomes == "aligned"), 0.35)
})

test_that("labels, truth, strata, groups and counts follow the same matching rule", {
  addUnmatchedNames <- function(values) setNames(values, paste0("other", seq_along(values)))
  proportions <- study$proportions
  reordered <- `rownames<-`(proportions, NULL)[sampleShuffle, ]
  invalidCalls <- rlang::exprs(
    selectGap(sorted$betas, addUnmatchedNames(sorted$cellType)),
    scoreProportions(proportions, reordered),
    scoreProportions(reordered, proportions),
    ewas(study$betas, ~disease, study$phenotypes, reordered),
    testComposition(
      proportions,
      ~disease,
      study$phenotypes[sampleShuffle, ],
      strata = rep(1:2, 30)
    ),
    plotComposition(proportions, addUnmatchedNames(study$phenotypes$disease)),
    CellDMC(study$betas, study$phenotypes$disease, proportions, cov.mod = as.matrix(reordered[1])),
    estimateCellCounts2(
      mixed$betas,
      referenceset = blood,
      verbose = FALSE,
      cellcounts = addUnmatchedNames(1:12)
    )
  )
  for (call in invalidCalls) {
    expect_error(eval(call), class = "methprism_error_match", label = deparse1(call))
  }
  numbered <- data.frame(tube = 1001:1060, proportions, row.names = NULL)[sampleShuffle, ]
  expect_identical(runRenamedEwas(1001:1060, buildShuffledSheet(1001:1060), numbered), expected)
  expect_identical(
    scoreProportions(buildShuffledSheet(ids, proportions), proportions)$rmse,
    rep(0, 6)
  )
})

test_that("results are accepted as input, with duplicate sample names and from the drop-ins", {
  betas <- `colnames<-`(study$betas, replace(ids, 2, ids[1]))
  estimates <- suppressOutput(deconvolve(betas, study$methylomes))
  expect_identical(
    ewas(betas, ~age, data.frame(age = 1:60), estimates),
    ewas(study$betas, ~age, data.frame(age = 1:60), unname(as.matrix(estimates)))
  )
  fit <- epidish(study$betas, study$methylomes)
  expect_identical(
    mediationByK(study$betas, ~age, study$phenotypes, fit),
    mediationByK(study$betas, ~age, study$phenotypes, fit$estF)
  )
  distances <- dist(t(study$betas[, sampleShuffle]))
  expect_equal(
    sort(RefFreeCellMixInitialize(study$betas, 2, distances)),
    sort(RefFreeCellMixInitialize(study$betas, 2))
  )
})

test_that("a design must span the intercept and have no offset", {
  expect_error(
    runRenamedEwas(ids, study$phenotypes, design = ~ 0 + disease),
    "intercept",
    class = "methprism_error_design"
  )
  expect_error(
    runRenamedEwas(ids, study$phenotypes, design = ~ disease + offset(age)),
    "offset",
    class = "methprism_error_design"
  )
  actual <- ewas(study$betas, ~ 0 + one + age, cbind(study$phenotypes, one = 1), coef = "age")
  expect_equal(actual, ewas(study$betas, ~age, study$phenotypes))
})

test_that("a sorted sample with only NA is excluded, and validation accepts missing values", {
  betas <- sorted$betas
  betas[, 2] <- NA
  expect_warning(
    library <- selectLegacy(betas, sorted$cellType, 10),
    "A_2",
    class = "methprism_warning"
  )
  expect_identical(library, selectLegacy(betas[, -2], sorted$cellType[-2], 10))
  scores <- withr::with_seed(
    2,
    validateSelection(
      insertMissing(sorted$betas, 0.25),
      sorted$cellType,
      "gap",
      40,
      "qp",
      splits = 2
    )
  )
  expect_identical(scores$samples, rep(100L, 4))
})
