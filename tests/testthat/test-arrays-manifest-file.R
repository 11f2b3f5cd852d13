validStudy <- localIdatStudy(simulateIdatBetas(4), teardown_env())

test_that("a manifest may have row names, a probeID column or controls with no colour", {
  ordering <- data.frame(
    probeID = c("cg01", "cg02", "ctl_31_NEGATIVE", "ctl_32_NORM_A", "ctl_absent", "rs1"),
    U = c(11, 12, 31, 32, NA, 33),
    M = c(21, NA, 41, NA, NA, 43),
    col = c("R", NA, NA, NA, NA, NA)
  )
  writers <- list(
    function(table) write.csv(table, row.names = FALSE),
    function(table) write.csv(table, row.names = FALSE, eol = ",\n"),
    write.csv,
    write.table,
    function(table) write.table(table, sep = "\t", na = ""),
    function(table) write.table(table, sep = "\t", row.names = table$probeID)
  )
  for (writeTable in writers) {
    manifest <- methprism:::readManifest(writeTempFile(capture.output(writeTable(ordering))))
    expect_identical(
      manifest[c("ids", "a", "b", "red")],
      list(ids = c("cg01", "cg02"), a = 11:12, b = c(21L, 0L), red = 1:0)
    )
    expect_identical(
      manifest$controls[c("negative", "redScale", "others")],
      list(negative = 31L, redScale = 32L, others = c(31L, 41L, 32L, 33L, 43L))
    )
  }
  ordering$col <- NA
  expect_error(
    readIdatBetas(validStudy$folder, manifest = ordering),
    "cg01",
    class = "methprism_error_file"
  )
})

test_that("Illumina's manifest keeps its controls when it is saved with row numbers", {
  table <- read.csv(validStudy$manifest, skip = 1, colClasses = "character")
  for (writeTable in list(write.csv, function(...) write.table(..., sep = "\t"))) {
    path <- withr::local_tempfile()
    writeTable(table, path)
    expect_identical(methprism:::readManifest(path), methprism:::readManifest(validStudy$manifest))
  }
})
