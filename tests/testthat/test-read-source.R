betas <- makeMixtureBetas()

test_that("a spreadsheet gives the same betas", {
  skip_if_not_installed("readxl")
  skip_if_not_installed("openxlsx")
  betas <- makeTableBetas()
  workbook <- openxlsx::createWorkbook()
  openxlsx::addWorksheet(workbook, "betas")
  openxlsx::writeData(workbook, 1, "My study")
  openxlsx::writeData(workbook, 1, betas, startRow = 3, rowNames = TRUE)
  path <- withr::local_tempfile(fileext = ".xlsx")
  openxlsx::saveWorkbook(workbook, path)
  expect_identical(as.matrix(readMethylation(path)), betas)
})

test_that("a table may be compressed with bzip2 or xz", {
  for (openFile in list(bzfile, xzfile)) {
    path <- withr::local_tempfile()
    write.csv(betas, openFile(path))
    expect_identical(as.matrix(readMethylation(path)), betas)
    writeBin(head(readBin(path, "raw", 1e6), -200), path)
    expectReadError(readMethylation(path), "Could not read")
  }
})

test_that("a line break in an annotation cell does not split the row", {
  table <- data.frame(cpg = rownames(betas), note = "a,\n\nb", betas)
  path <- file.path(withr::local_tempdir(), c("betas.csv", "betas.xlsx"))
  write.csv(table, path[1], row.names = FALSE)
  expect_identical(as.matrix(suppressOutput(readMethylation(path[1]))), betas)
  expect_identical(suppressOutput(deconvolve(path[1], "bloodEPIC")), deconvolve(betas, "bloodEPIC"))
  skip_if_not_installed("readxl")
  skip_if_not_installed("openxlsx")
  openxlsx::write.xlsx(table, path[2])
  expect_identical(as.matrix(suppressOutput(readMethylation(path[2]))), betas)
})

test_that("an unbalanced quote is an error, and does not join two rows", {
  lines <- capture.output(write.csv(betas))
  lines[9] <- sub("\",", ",", lines[9])
  expectReadError(readMethylation(writeTempFile(lines)), "line 9 ")
})

test_that("a zip archive and a line of over 64 MB give specific errors", {
  path <- writeTempFile("PK\003\004\024", "betas.zip")
  expectReadError(readMethylation(path), "zip archive")
  expectReadError(readSampleSheet(path), "zip archive")
  expectReadError(readManifest(path), "zip archive")
  expectReadError(readMethylation(writeTempFile(strrep("a", 2^26 + 1))), "64 MB")
})

test_that("an allocation failure while reading is an R error", {
  skip_on_os(c("windows", "mac"))
  readBytes <- function(path) readBin(path, "raw", file.size(path))
  header <- readBytes(writeTempFile("ID,a,b", "header.gz"))
  rows <- readBytes(writeTempFile(sprintf("cg%08d,0.1,0.2", 1:200000), "rows.gz"))
  path <- withr::local_tempfile(fileext = ".csv.gz")
  writeBin(c(header, rep(rows, 150)), path)
  code <- bquote({
    options(methprism.threads = 2)
    tryCatch(methprism::readMethylation(.(path)), methprism_error = function(error) cat("caught"))
  })
  withr::local_envvar(OPENBLAS_NUM_THREADS = "1")
  expect_identical(runInSubprocess(code, "ulimit -v 900000;"), "caught")
})

test_that("a sample sheet row with the wrong field count is an error with its line number", {
  lines <- c("[Header]", "Date,today", "", "[Data]", "id,status,age,note", paste0(1:3, ",case,61,"))
  for (row in c("2,case, relapse,61,", "2,61,", "2,case,61,\"open")) {
    expectReadError(readSampleSheet(writeTempFile(replace(lines, 7, row))), "line 7")
  }
  expectReadError(readSampleSheet(writeTempFile(c("id,age", "r1,a,61", "r2,b,62"))), "line 2")
  expected <- data.frame(id = c("a", "b"), age = c("61", "62"))
  expect_identical(readSampleSheet(writeTempFile(c("id,age", "a,61,", "b,62,"))), expected)
  expect_identical(readSampleSheet(writeTempFile(c("id,age,,", "a,61", "b,62"))), expected)
})

test_that("line breaks, tabs and quotes are preserved in sample sheet cells", {
  sheet <- data.frame(
    id = c("a", "b", "c"),
    note = c("one\n\n[two],\nthree", "tab\there", "5'10\" \"tall\""),
    age = c("61", "62", "63")
  )
  path <- file.path(withr::local_tempdir(), c("sheet.csv", "sheet.xlsx"))
  write.csv(sheet, path[1], row.names = FALSE)
  expect_identical(readSampleSheet(path[1]), sheet)
  skip_if_not_installed("readxl")
  skip_if_not_installed("openxlsx")
  openxlsx::write.xlsx(sheet, path[2])
  expect_identical(readSampleSheet(path[2]), sheet)
})

test_that("a data frame keeps its non-ASCII sample names in the C locale", {
  withr::local_locale(c(LC_CTYPE = "C"))
  values <- mixed$betas[, 1:3]
  colnames(values) <- c(rawToChar(as.raw(c(0x4d, 0xc3, 0xbc))), "b", "c")
  for (frame in list(as.data.frame(values), as.data.frame(t(values)))) {
    expect_identical(rownames(deconvolve(frame, blood)), colnames(values))
  }
})
