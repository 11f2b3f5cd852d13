bloodLibrary <- bundledLibrary("blood")
subtypes <- unlist(bloodLibrary$subtypes, use.names = FALSE)
stackedMeans <- methprism:::stackLibraryTables(bloodLibrary)$means

# Reference implementation of the model in ?deconvolve: one quadratic program, iterated 40 times.
fitReferenceTables <- function(y, tables) {
  means <- do.call(rbind, lapply(tables, function(table) table$means[, table$columns[subtypes]]))
  tableIndices <- rep(seq_along(tables), sapply(tables, function(table) nrow(table$means)))
  isObserved <- !is.na(y[rownames(means)])
  means <- means[isObserved, ]
  tableIndices <- tableIndices[isObserved]
  y <- y[rownames(means)]
  counts <- tabulate(tableIndices)
  penalty <- c(numeric(12), rep(c(0.01, 0.05, 0.1, 0.1, 0.5, 0.5)^-2, length(tables)))
  coefficients <- solveReferenceQp(y, means, "nonNegative")
  fitted <- drop(means %*% coefficients)
  computePolynomialTerms <- function(f) list(f * (1 - f), f * (1 - f) * (1 - 2 * f))
  for (iteration in 1:40) {
    w <- proportions(coefficients[1:12])
    f <- drop(means %*% w)
    terms <- cbind(
      1,
      do.call(cbind, computePolynomialTerms(f)),
      f,
      sapply(computePolynomialTerms(means), `%*%`, w)
    )
    design <- cbind(
      means,
      do.call(cbind, lapply(seq_along(tables), \(t) terms * (tableIndices == t)))
    )
    shape <- 0.05 + f * (1 - f)
    excess <- tapply(abs(y - fitted) / sqrt(shape), tableIndices, \(z) (median(z) / 0.6745)^2)
    excess <- pmax((counts * excess + 10 * weighted.mean(excess, counts)) / (counts + 10), 0.0025)
    variances <- as.vector(excess[tableIndices]) * shape
    weights <- sapply(tables, `[[`, "weight")[tableIndices] *
      pmin(1, 1.345 * sqrt(variances) / abs(y - fitted)) /
      variances
    coefficients <- quadprog::solve.QP(
      (crossprod(design, weights * design) + diag(penalty)) / 1e4,
      crossprod(design, weights * y) / 1e4,
      diag(length(penalty))[, 1:12],
      numeric(12)
    )$solution
    fitted <- drop(design %*% coefficients)
  }
  setNames(proportions(coefficients[1:12]), subtypes)
}

test_that("several tables are fitted by the model in the help page", {
  skip_if_not_installed("quadprog")
  withr::local_seed(1)
  betas <- simulateMixtures(stackedMeans, 4, concentration = 0.7, noise = 0.04)$betas
  betas <- plogis(0.8 * qlogis(pmin(pmax(betas, 0.01), 0.99)) - 0.1)
  betas[, 3:4] <- insertMissing(betas[, 3:4], 0.5)
  expected <- t(apply(betas, 2, fitReferenceTables, bloodLibrary$tables))
  # The core stops when every proportion changes by less than 1e-3.
  expectClose(deconvolve(betas, "blood12")[subtypes], expected, 2e-3)
  expect_equal(deconvolve(betas, "blood"), sumTypes(deconvolve(betas, "blood12")))
})

test_that("an estimate is the same whether CpGs are absent or missing, alone or in a batch", {
  withr::local_seed(2)
  libraries <- list(
    list(bloodLibrary, stackedMeans),
    list(cellLibrary(sorted$betas[1:600, ], sorted$cellType), sorted$methylomes[1:600, ])
  )
  for (library in libraries) {
    betas <- simulateMixtures(library[[2]], 3, noise = 0.03)$betas
    for (fraction in c(0.15, 0.6)) {
      rows <- sort(sample(nrow(betas), fraction * nrow(betas)))
      maskedBetas <- betas
      maskedBetas[-rows, 2] <- NA
      for (method in c("adaptive", "qp")) {
        estimateProportionsSilently <- function(x) {
          suppressWarnings(suppressOutput(deconvolve(x, library[[1]], method)))
        }
        expect_equal(
          estimateProportionsSilently(maskedBetas)[2, ],
          estimateProportionsSilently(betas[rows, 2, drop = FALSE]),
          tolerance = 1e-8
        )
      }
    }
  }
})

test_that("a sample with no CpG of some tables is estimated from the others", {
  withr::local_seed(3)
  means <- as.matrix(bundledLibrary("blood450k"))
  otherTableCpgs <- unlist(lapply(bloodLibrary$tables[1:3], function(table) rownames(table$means)))
  mixtures <- simulateMixtures(means[!rownames(means) %in% otherTableCpgs, ], 5)
  estimates <- suppressOutput(deconvolve(mixtures$betas, "blood"))
  expectClose(unname(as.matrix(estimates)), unname(as.matrix(mixtures$proportions)), 0.03)
})

test_that("non-default methods use only the twelve-type table", {
  betas <- withr::with_seed(4, simulateMixtures(stackedMeans, 3))$betas
  expect_equal(deconvolve(betas, "blood", "qp"), sumTypes(deconvolve(betas, "blood12EPIC", "qp")))
})

test_that("the drop-ins project on a six-type table where the twelve-type one is not covered", {
  betas <- withr::with_seed(4, simulateMixtures("bloodEPIC", 3))$betas
  estimateCounts <- function(name) estimateCellCounts(betas, referenceset = name, verbose = FALSE)
  expect_message(counts <- estimateCounts("blood"), "bloodEPIC")
  expect_identical(colnames(counts), minfiTypes)
  expected <- deconvolve(betas, "bloodEPIC", "qp", "nonNegative")
  expectClose(unname(counts), unname(as.matrix(sumTypes(expected)[minfiTypes])))
})

test_that("subsetting or renaming cell types keeps `tables`, and subsetting CpGs drops it", {
  betas <- withr::with_seed(5, simulateMixtures(stackedMeans, 3))$betas
  reordered <- bloodLibrary[, 6:1]
  colnames(reordered)[1] <- "Granulocyte"
  expectClose(unname(deconvolve(betas, reordered)[6:1]), unname(deconvolve(betas, "blood")))
  expect_identical(colnames(bloodLibrary[, 1:2]$tables$bloodEPIC$means), c("CD8T", "CD4T"))
  expect_null(bloodLibrary[1:300, ]$tables)
})

test_that("a format 1 blood library is migrated with all its tables", {
  saved <- readRDS(test_path("fixtures", "format-1-blood.rds"))
  expect_identical(saved$formatVersion, 1L)
  migrated <- readLibrary(test_path("fixtures", "format-1-blood.rds"))
  expect_identical(
    lapply(migrated$tables, `[[`, "means"),
    lapply(saved$alternatives, function(alternative) alternative$library$means)
  )
  mixtures <- withr::with_seed(6, simulateMixtures(saved, 4))
  estimates <- suppressOutput(deconvolve(mixtures$betas, saved))
  expect_named(estimates, c("Granulocyte", "CD8T", "CD4T", "NK", "Bcell", "Mono"))
  expectClose(estimates, mixtures$proportions, 0.04)

  splits <- list(CD4T = bundledLibrary("blood12EPIC")[, c("CD4nv", "CD4mem")])
  tree <- structure(
    list(formatVersion = 1L, library = saved, splits = splits),
    class = "CellHierarchy"
  )
  expect_equal(suppressWarnings(suppressOutput(deconvolve(mixtures$betas, tree)))$NK, estimates$NK)
})

test_that("\"blood\" meets its error and coverage limits on new donors, without warnings", {
  definitions <- new.env()
  lapply(c(getSharedPath("truth.R"), getSharedPath("studies.R")), sys.source, definitions)
  studies <- withr::with_preserve_seed(definitions$buildBloodStudies(getSharedPath()))
  errors <- sapply(studies, definitions$scoreBlood, function(x) deconvolve(x, "blood"))
  expect_true(all(errors < c(1.1, 1.75, 1.9)))
  for (study in studies) {
    expect_no_warning(intervals <- suppressOutput(proportionIntervals(study$x, "blood")))
    truth <- c(t(definitions$summed(study$truth, definitions$sixTypes)))
    coverage <- mean(intervals$lower <= truth & truth <= intervals$upper)
    expect_true(coverage >= 0.9 && coverage <= 0.99)
  }
})
