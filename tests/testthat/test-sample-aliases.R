study <- localIdatStudy(simulateIdatBetas(10), teardown_env())
withr::local_options(methprism.manifest = study$manifest)

test_that("phenotypes and labels match by the sheet's Sample_Name", {
  names <- study$arrays$phenotypes$Sample_Name
  table <- data.frame(id = names, age = c(3, 1, 4, 1, 5, 9, 2, 6, 5, 3))
  preprocessed <- preprocessArrays(study$arrays)
  expected <- suppressOutput(ewas(preprocessed, ~age, table["age"]))
  for (x in list(study$arrays, preprocessed, study$folder)) {
    expect_equal(suppressOutput(ewas(x, ~age, table[10:1, ]))$pValue, expected$pValue)
  }
  samples <- methprism:::openInput(preprocessed[, 3:5], "x")$samples
  expect_identical(methprism:::alignVector(setNames(10:1, rev(names)), samples, "y"), 3:5)
  expectSampleMatchError(ewas(preprocessed, ~age, table[-2, ]), names[2])
  preprocessed$phenotypes$Sample_ID <- 10:1
  expect_equal(
    suppressOutput(ewas(preprocessed, ~age, table[1:10, "age", drop = FALSE]))$pValue,
    expected$pValue
  )
  preprocessed$phenotypes$Sample_ID <- rev(names)
  expectSampleMatchError(ewas(preprocessed, ~age, table), "different orders")
  preprocessed$phenotypes <- data.frame(Sample_Name = names[c(1, 1:9)])
  expectSampleMatchError(ewas(preprocessed, ~age, table), "several samples")
})
