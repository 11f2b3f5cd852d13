betas <- simulateIdatBetas(4)
validStudy <- localIdatStudy(betas, teardown_env())
samples <- colnames(validStudy$arrays)
withr::local_options(methprism.manifest = validStudy$manifest)

test_that("a sheet is matched by name in every supported file format", {
  sheet <- cbind(
    validStudy$arrays$phenotypes,
    age = c(31.5, 40, 52, 63),
    tube = sprintf("%03d", 1:4)
  )
  readPhenotypes <- function(sheet, directory = validStudy$folder) {
    readIdats(directory, sheet)$phenotypes
  }
  writeCsvLines <- function(lines) {
    path <- tempfile(fileext = ".csv")
    writeLines(lines, path)
    path
  }
  formatSheet <- function(writeTable) capture.output(writeTable(sheet[4:1, ], row.names = FALSE))
  header <- c("\ufeff[Header],,", "Date,17-Feb-11", ",,", "[DATA],,")
  expect_identical(
    readPhenotypes(writeCsvLines(paste0(c(header, formatSheet(write.csv), ",,,"), ",\r"))),
    sheet
  )
  expect_identical(
    readPhenotypes(writeCsvLines(c("sep=;", "Our study;;;", formatSheet(write.csv2)))),
    sheet
  )
  expect_identical(readPhenotypes(writeCsvLines(gsub(",", ";", formatSheet(write.csv)))), sheet)
  extendedSheet <- cbind(sheet, subject = c("1.1", "1.10", "2", "3"), note = c("x; y", NA, NA, NA))
  expect_identical(
    readPhenotypes(writeCsvLines(capture.output(write.csv(
      extendedSheet[4:1, ],
      row.names = FALSE
    )))),
    extendedSheet
  )
  expect_identical(readPhenotypes(`rownames<-`(sheet[4:1, ], NULL)), sheet)
  expect_message(readPhenotypes(sheet, validStudy$arrays$files$red[1:3]), samples[4])
  expect_message(readPhenotypes(sheet[-2, ]), samples[2], class = "methprism_message_unlisted")
  expect_error(
    readPhenotypes(data.frame(age = 1:4)),
    "No column of",
    class = "methprism_error_match"
  )

  study <- localIdatStudy(betas)
  paths <- unlist(study$arrays$files[1:2])
  file.rename(paths, file.path(study$folder, paste0("GSM", 101:104, "_", basename(paths))))
  expect_identical(
    readPhenotypes(writeCsvLines(formatSheet(write.csv)), study$folder)$age,
    sheet$age
  )
  expect_identical(
    readPhenotypes(data.frame(gsm = paste0("GSM", 104:101), a = 1:4), study$folder)$a,
    4:1
  )
  expect_message(expect_named(readPhenotypes(NULL, study$folder), names(sheet)[1:4]), "sheet.csv")
  file.copy(study$sheet, file.path(study$folder, "old.csv"))
  expect_warning(expect_null(readPhenotypes(NULL, study$folder)), class = "methprism_warning_sheet")

  skip_if_not_installed("openxlsx")
  openxlsx::write.xlsx(sheet[4:1, ], path <- withr::local_tempfile(fileext = ".xlsx"))
  expect_identical(readPhenotypes(path), sheet)
})

test_that("real sample sheets are read, with slides as text", {
  sheets <- lapply(
    list.files(getSharedPath("data", "arrays", "sheets"), full.names = TRUE),
    methprism:::readSampleSheet
  )
  expect_identical(sheets[[1]]$sentrix_id, c("206909630042", "206909630040"))
  expect_identical(sheets[[2]]$sex, c("M", "F", "M", "F", "F", "F"))
  expect_identical(sheets[[3]]$Sample_Name, paste0("NA12878.", 1:3))
})

test_that("an invalid unlisted file does not remove the phenotypes of other arrays", {
  study <- localIdatStudy(betas)
  writeLines("x", file.path(study$folder, "junk_Grn.idat"))
  expect_warning(arrays <- readIdats(study$folder, study$sheet), "junk_Grn.idat")
  expect_identical(arrays$phenotypes$Sex, c("F", "M", "F", "M", NA))
})
