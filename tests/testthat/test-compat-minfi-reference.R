test_that("a missing reference package is an error, with no fallback", {
  expect_snapshot(estimateCellCounts(mixed$betas, "Saliva"), error = TRUE)
})

test_that("install advice names the package's distribution channel", {
  formatAdvice <- methprism:::formatInstallAdvice
  expectedRepositories <- c(
    FlowSorted.Blood.450k = "FlowSorted.Blood.450k",
    EpiDISH = "EpiDISH",
    ewastools = "hhhh5/ewastools",
    CETYGO = "ejh243/CETYGO",
    IlluminaMouseMethylationmanifest = "chiaraherzog/IlluminaMouseMethylationmanifest"
  )
  for (package in names(expectedRepositories)) {
    expectedCall <- sprintf("BiocManager::install(\"%s\")", expectedRepositories[[package]])
    expect_match(formatAdvice(package), expectedCall, fixed = TRUE)
  }
  expectedPatterns <- c(
    BloodExtended = "licence.*dartmouth",
    CordTissueAndBlood = "from its authors",
    CordBlood = "referencePlatform.*FlowSorted.CordBlood.450k"
  )
  for (tissue in names(expectedPatterns)) {
    skip_if(methprism:::isInstalled(sprintf("FlowSorted.%s.EPIC", tissue)))
    error <- expect_error(
      estimateCellCounts2(mixed$betas, tissue),
      expectedPatterns[[tissue]],
      class = "methprism_error_package"
    )
    expect_false(grepl("BiocManager", conditionMessage(error)))
  }
})
