blood12Means <- as.matrix(bundledLibrary("blood12"))
wholeBloodPath <- system.file("extdata", "wholeBlood.csv", package = "methprism")

test_that("\"blood\" returns minfi's six cell types for the probe IDs of any array", {
  withr::local_seed(1)
  noiselessMixtures <- simulateMixtures(blood12Means, 5, noise = 0)
  expect_snapshot(estimates <- deconvolve(noiselessMixtures$betas, "blood"))
  expect_named(estimates, c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Gran"))
  # The means of the other tables differ slightly from `blood12Means` at their common CpGs.
  expectClose(estimates$Gran, with(noiselessMixtures$proportions, Neu + Eos + Bas), 0.01)
  expectClose(estimates, sumTypes(deconvolve(noiselessMixtures$betas, "blood12")), 1e-12)

  epicV2Betas <- `rownames<-`(noiselessMixtures$betas, paste0(rownames(blood12Means), "_TC21"))
  expect_identical(suppressOutput(deconvolve(epicV2Betas, "blood")), estimates)
  expect_equal(
    deconvolve(unname(noiselessMixtures$betas), "blood12"),
    deconvolve(unname(noiselessMixtures$betas), "blood12EPIC")
  )
  expect_error(deconvolve(study$betas, "blood"), class = "methprism_error_match")
})

test_that("the bundled tables agree on real whole blood, and fit it", {
  tables <- c("blood450k", "bloodEPIC", "blood12EPIC")
  estimates <- lapply(tables, function(table) {
    sumTypes(suppressOutput(deconvolve(wholeBloodPath, table)))
  })
  expect_lt(max(do.call(pmax, estimates) - do.call(pmin, estimates)), 0.06)
  expect_true(all(unlist(estimates) > 0.01))
  expect_false(any(suppressOutput(assessFit(wholeBloodPath, "blood"))$poorFit))
})

test_that("bloodEPIC recovers the rare cell types in a mixture of real sorted cells", {
  cells <- readRealData("blood_purified")
  means <- sapply(c("CD8mem", "CD4mem", "NK", "Bnv", "Mono", "Neu"), function(type) {
    rowMeans(cells$beta[, cells$pheno$CellType == type])
  })
  truth <- c(0.08, 0.15, 0.05, 0.05, 0.07, 0.6)
  expectClose(unname(unlist(suppressOutput(deconvolve(means %*% truth, "bloodEPIC")))), truth, 0.04)
})

test_that("every packaged entry maps its package's columns to the expected cell types", {
  state <- inspectCatalogue(installCatalogueStubs(listCatalogueStubs()))
  packaged <- state$listing[state$listing$package != "methprism", ]
  expect_setequal(packaged$name, names(stubColumns))
  expect_true(all(packaged$available))
  expect_identical(state$output, character())
  expect_identical(intersect(state$namespaces, c(packaged$package, "S4Vectors")), character())
  for (name in packaged$name) {
    expected <- makeStubTable(name)
    dimnames(expected) <- list(sub("_.*", "", rownames(expected)), unname(stubColumns[[name]]))
    means <- as.matrix(state$libraries[[name]])
    expect_setequal(colnames(means), colnames(expected))
    expect_equal(means[, colnames(expected)], expected, label = name)
  }
})

test_that("sumTypes() sums the blood types of each library into lineages by default", {
  sumLibraryTypes <- function(name) {
    types <- stubColumns[[name]]
    unlist(sumTypes(matrix(0.01, 1, length(types), dimnames = list("sample", unname(types)))))
  }
  expect_equal(
    sumLibraryTypes("bloodAnyAge"),
    c(CD8T = 3, CD4T = 4, NK = 2, Bcell = 3, Mono = 2, Gran = 4, nRBC = 1) / 100
  )
  expect_named(
    sumLibraryTypes("panTissue"),
    c("Bcell", "Mono", "Gran", "Epithelial", "Endothelial", "Fibroblast", "Fat", "NonBLymphoid")
  )
})

test_that("the drop-ins accept named libraries, but reject adult libraries for cord blood", {
  estimateCounts <- function(...) suppressOutput(estimateCellCounts(wholeBloodPath, ...))
  expect_identical(colnames(estimateCounts(referenceset = "blood")), methprism:::minfiTypes)
  expect_identical(colnames(estimateCounts(referenceset = "blood12")), colnames(blood12Means))
  for (adultLibrary in list("blood", "blood12", bundledLibrary("blood450k"))) {
    expect_error(
      estimateCounts("CordBlood", referenceset = adultLibrary),
      class = "methprism_error_reference"
    )
  }
})

test_that("sumTypes() sums the cell types in `groups` and keeps the others", {
  fractions <- mixed$proportions
  expect_identical(
    sumTypes(fractions, list(Tcell = c("CD4T", "CD8T"))),
    cbind(Tcell = fractions$CD4T + fractions$CD8T, fractions[c("NK", "Bcell", "Mono", "Neu")])
  )
  expect_snapshot(error = TRUE, {
    sumTypes(fractions, list(Tcell = "Treg"))
    sumTypes(fractions, list(Tcell = c("CD4T", "CD8T"), Killer = c("NK", "CD8T")))
    sumTypes(fractions, c("CD4T", "CD8T"))
  })
})
