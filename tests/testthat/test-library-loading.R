test_that("each library loads with its listed cell types, or names the package to install", {
  withr::local_seed(2)
  libraries <- listLibraries()
  expected <- c("blood", "blood12", "cordBlood", "saliva", "placenta", "cortex", "epithelial")
  expect_identical(setdiff(expected, libraries$name), character())
  for (entry in split(libraries, libraries$name)) {
    if (!entry$available) {
      expect_error(deconvolve(mixed$betas, entry$name), entry$package, class = "methprism_error")
      next
    }
    library <- bundledLibrary(entry$name)
    expect_identical(toString(colnames(library)), entry$cellTypes)
    noiselessMixtures <- simulateMixtures(library, 3, noise = 0)
    # A multi-table library fits mixtures simulated from one of its tables only approximately.
    tolerance <- if (is.null(library$tables)) 1e-4 else 0.02
    expectClose(
      suppressOutput(deconvolve(noiselessMixtures$betas, entry$name)),
      noiselessMixtures$proportions,
      tolerance
    )
  }
})

test_that("a library is available only if the installed version's table loads", {
  state <- inspectCatalogue(installCatalogueStubs(list(
    EpiDISH = list(
      data = list(
        centEpiFibIC.m = makeStubTable("epithelial"),
        centEpiFibFatIC.m = makeStubTable("breast")[, -3],
        centBloodSub.m = 100 * makeStubTable("immune")
      )
    ),
    ewastools = list(
      tables = list(`data/saliva.txt` = makeStubTable("saliva"), `inst/extdata/Bakulski.txt` = NULL)
    )
  )))
  stubbed <- state$listing[state$listing$package %in% c("EpiDISH", "ewastools"), ]
  expect_setequal(stubbed$name[stubbed$available], c("epithelial", "saliva"))
  expect_identical(state$output, character())
  expectedPatterns <- c(
    panTissue = "does not have the table.*2.31.1.*sjczheng/EpiDISH",
    breast = "no column \"Fat\"",
    cordBlood = "cannot be read.*hhhh5/ewastools"
  )
  for (name in names(expectedPatterns)) {
    expect_match(state$libraries[[name]], expectedPatterns[[name]])
  }
})

test_that("the bundled libraries have the expected cell types and values", {
  expectedTypes <- c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Neu")
  expect_identical(
    lapply(c("blood450k", "bloodEPIC"), function(name) colnames(bundledLibrary(name))),
    list(expectedTypes, expectedTypes)
  )
  expect_identical(dim(bundledLibrary("blood12EPIC")), c(240L, 12L))
  expect_identical(as.matrix(bundledLibrary("bloodEPIC"))["cg02091275", "Neu"], 0.755096274)
  expect_true(all(
    suppressOutput(deconvolve(readRealData("whole_blood")$beta, "blood450k"))$Neu > 0.3
  ))
})
