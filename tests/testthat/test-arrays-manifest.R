validStudy <- localIdatStudy(simulateIdatBetas(4), teardown_env())
expected <- as.matrix(preprocessArrays(validStudy$arrays))
withr::local_options(methprism.manifest = validStudy$manifest)

test_that("a manifest may be either of sesame's tables, or an installed package", {
  probes <- validStudy$probes
  controls <- paste(
    "ctl",
    validStudy$controls$V1,
    gsub(" ", "_", validStudy$controls$V2),
    sep = "_"
  )
  ordering <- data.frame(
    Probe_ID = c(probes$IlmnID, controls, "rs1"),
    M = as.integer(c(probes$AddressB_ID, rep(NA, length(controls) + 1))),
    U = c(probes$AddressA_ID, validStudy$controls$V1, "77"),
    col = c(sub("^$", "2", substr(probes$Color_Channel, 1, 1)), rep("2", length(controls) + 1))
  )
  write.table(ordering, path <- withr::local_tempfile(), sep = "\t", row.names = FALSE)
  expect_identical(readIdatBetas(validStudy$folder, manifest = gzipIdatFixture(path)), expected)
  long <- setNames(ordering, c("Probe_ID", "address_B", "address_A", "channel"))
  expect_identical(readIdatBetas(validStudy$folder, manifest = long), expected)
  expect_error(
    suppressOutput(preprocessArrays(validStudy$folder, "quantile", manifest = long)),
    class = "methprism_error_package"
  )
  long$Probe_ID <- sub("^(ctl_[0-9]+).*", "\\1", long$Probe_ID)
  expect_warning(
    readIdatBetas(validStudy$folder, manifest = long),
    class = "methprism_warning_controls"
  )
  writeLines(head(readLines(validStudy$manifest), 3000), path)
  expect_error(
    readIdatBetas(validStudy$folder, manifest = path),
    "truncated",
    class = "methprism_error_file"
  )
  expect_error(
    readIdatBetas(validStudy$folder, manifest = validStudy$sheet),
    "IlmnID",
    class = "methprism_error_file"
  )

  tables <- buildPackageTables(validStudy)
  name <- "IlluminaHumanMethylationMSA"
  object <- structure(list(), data = list2env(tables$manifest), annotation = name)
  contents <- list(setNames(list(object), paste0(name, "manifest")), tables$annotation)
  localPackages(setNames(contents, paste0(name, c("manifest", "anno.ilm10a1.hg38"))))
  withr::local_options(methprism.manifest = NULL)
  expect_identical(readIdatBetas(validStudy$folder)[rownames(expected), ], expected)
  expect_identical(
    suppressOutput(arrayQuality(validStudy$folder))[-1],
    arrayQuality(validStudy$arrays)[-1]
  )
  expect_equal(
    suppressOutput(preprocessArrays(validStudy$folder, "quantile")),
    preprocessArrays(validStudy$arrays, "quantile")
  )
})
