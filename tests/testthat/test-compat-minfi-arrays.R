countStudy <- localCellCountStudy(teardown_env())
estimateCounts <- function(x, ...) suppressMessages(estimateCellCounts(x, verbose = FALSE, ...))

test_that("cell counts equal minfi's recorded ones, from an RGChannelSet and from files", {
  withr::local_options(methprism.manifest = countStudy$manifest)
  for (method in names(readPeerFixture("counts"))) {
    expected <- readPeerFixture("counts")[[method]]
    expectClose(
      estimateCounts(countStudy$raw, processMethod = method, referenceset = countStudy$reference),
      expected
    )
    files <- estimateCounts(
      countStudy$arrays[, 1:7],
      processMethod = method,
      referenceset = countStudy$arrays[, -(1:7)]
    )
    expectClose(files, expected)
    expect_lt(computeRmsePoints(unname(expected), unname(as.matrix(countStudy$truth))), 2)
  }
})

test_that("the method's arguments take effect, and other arguments are not evaluated", {
  estimateWithNoob <- function(...) {
    sortedArrays <- countStudy$arrays[, -(1:7)]
    estimateCellCounts(
      countStudy$arrays[, 1:7],
      "Blood",
      "preprocessNoob",
      referenceset = sortedArrays,
      ...
    )
  }
  expected <- readPeerFixture("counts")$preprocessNoob
  expect_message(
    counts <- estimateWithNoob(
      verbose = FALSE,
      IDOLOptimizedCpGs = noSuchObject,
      stratified = TRUE
    ),
    "\"IDOLOptimizedCpGs\", \"stratified\"",
    class = "methprism_message_ignored"
  )
  expectClose(counts, expected)
  expectClose(suppressOutput(estimateWithNoob(dyeMethod = "single")), expected)
  expect_gt(max(abs(suppressOutput(estimateWithNoob(offset = 500)) - expected)), 1e-5)
  expect_error(
    suppressOutput(estimateWithNoob(dyeMethod = "reference")),
    "RGChannelSet",
    class = "methprism_error"
  )
})

test_that("both drop-ins equal the originals, end to end", {
  skip_if_not_installed("minfi")
  localMinfiPackages(countStudy, "450k", list(FlowSorted.Blood.450k = countStudy$reference))
  withr::local_pdf(NULL)
  # minfi resolves a method name from its namespace, which falls back to the global environment.
  assign(
    "preprocessCustom",
    function(x) minfi::preprocessNoob(x, dyeMethod = "reference"),
    globalenv()
  )
  withr::defer(rm("preprocessCustom", envir = globalenv()))
  suppressConditions <- function(code) suppressWarnings(suppressOutput(code))
  for (method in c(names(readPeerFixture("counts")), "preprocessCustom")) {
    arguments <- list(countStudy$raw, processMethod = method, returnAll = TRUE, meanPlot = TRUE)
    minfiResult <- suppressConditions(do.call(minfi::estimateCellCounts, arguments))
    actual <- suppressOutput(do.call(estimateCellCounts, arguments))
    expect_equal(actual[1:2], minfiResult[1:2], tolerance = 1e-8)
    expect_identical(class(actual$normalizedData), class(minfiResult$normalizedData))
    expect_equal(
      as.list(SummarizedExperiment::assays(actual$normalizedData)),
      as.list(SummarizedExperiment::assays(minfiResult$normalizedData))
    )
    expect_identical(actual$normalizedData$age, 1:7)
  }

  expected <- readPeerFixture("counts")$preprocessNoob
  estimateWithNoob <- function(x) estimateCounts(x, processMethod = minfi::preprocessNoob)
  expectClose(estimateWithNoob(countStudy$raw[, 3]), expected[3, ])
  expectClose(
    unname(estimateWithNoob(`colnames<-`(countStudy$raw, colnames(countStudy$reference)[1:7]))),
    expected
  )
  expectClose(estimateWithNoob(minfi::preprocessNoob(countStudy$raw)), expected)

  originalEstimator <- getPeerObject("FlowSorted.Blood.EPIC", "estimateCellCounts2")
  formals(originalEstimator)$referencePlatform <- "IlluminaHumanMethylation450k"
  for (x in list(
    countStudy$raw,
    minfi::preprocessRaw(countStudy$raw),
    minfi::preprocessNoob(countStudy$raw)
  )) {
    arguments <- list(
      x,
      processMethod = "preprocessQuantile",
      probeSelect = "both",
      cellTypes = names(countStudy$truth),
      referenceset = "FlowSorted.Blood.450k",
      cellcounts = 1:7 * 1000
    )
    expect_equal(
      suppressConditions(do.call(estimateCellCounts2, arguments)),
      suppressConditions(do.call(originalEstimator, arguments))
    )
  }
})

test_that("EPIC arrays are pooled with a 450K reference as minfi pools them", {
  skip_if_not_installed("minfi")
  # The mock EPIC array lacks some probes and controls, and has different probe addresses.
  epic <- countStudy
  epic$probes <- countStudy$probes[-seq(5, 12000, 50), ]
  epic$controls <- countStudy$controls[-c(3, 65, 85), ]
  shiftAddresses <- function(addresses) sub("^([12])0", "\\15", addresses)
  epic$probes[2:3] <- lapply(epic$probes[2:3], shiftAddresses)
  isRetained <- shiftAddresses(rownames(countStudy$Red)) %in%
    c(unlist(epic$probes[2:3]), epic$controls$V1)
  epic[c("Green", "Red")] <- lapply(countStudy[c("Green", "Red")], function(values) {
    `rownames<-`(values, shiftAddresses(rownames(values)))[isRetained, ]
  })
  localMinfiPackages(countStudy, "450k", list(FlowSorted.Blood.450k = countStudy$reference))
  localMinfiPackages(epic, "EPIC")
  samples <- buildChannelSet(epic, 1:7, "EPIC", age = 1:7)
  for (method in c("preprocessQuantile", "preprocessNoob")) {
    expected <- suppressWarnings(suppressOutput(minfi::estimateCellCounts(
      samples,
      processMethod = method
    )))
    expectClose(estimateCounts(samples, processMethod = method), expected)
  }
})
