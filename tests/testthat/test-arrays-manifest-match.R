validStudy <- localIdatStudy(simulateIdatBetas(4), teardown_env())
expected <- as.matrix(preprocessArrays(validStudy$arrays))

test_that("a missing manifest error names the array type and its package", {
  skip_if(nzchar(system.file(package = "IlluminaHumanMethylationEPICv2manifest")))
  withr::local_options(methprism.manifest = NULL)
  directory <- withr::local_tempdir()
  for (path in file.path(directory, c("a_Grn.idat", "a_Red.idat"))) {
    methprism:::writeIdat(path, 1:1105209, integer(1105209), c("1", "A"))
  }
  expect_snapshot(deconvolve(directory, "blood"), error = TRUE)
})

test_that("the best-matching manifest is selected, regardless of order", {
  larger <- localIdatStudy(mixed$betas)
  for (order in list(1:2, 2:1)) {
    both <- c(validStudy$manifest, larger$manifest)[order]
    expect_identical(rownames(readIdats(larger$folder, FALSE, both)), rownames(larger$arrays))
    expect_identical(readIdatBetas(validStudy$folder, manifest = both), expected)
  }
})
