test_that("X and Y probes are identified by ID and excluded from selection and factorization", {
  sexProbeIds <- readLines(system.file("extdata", "sex-probes.txt.gz", package = "methprism"))
  betas <- sorted$betas
  topRows <- match(rownames(selectAnova(betas, sorted$cellType, 10)), rownames(betas))
  rownames(betas)[topRows] <- sexProbeIds[1:10]
  expect_message(library <- selectAnova(betas, sorted$cellType, 10), "10 X and Y probes")
  expect_identical(library$means, selectAnova(betas[-topRows, ], sorted$cellType, 10)$means)
  expect_identical(
    suppressOutput(factorize(betas, 2))$proportions,
    suppressOutput(factorize(betas[-topRows, ], 2))$proportions
  )

  positions <- readRealData("coordinates_450k_hg19")
  expect_identical(rownames(positions) %in% sexProbeIds, positions$chr %in% c("chrX", "chrY"))
})
