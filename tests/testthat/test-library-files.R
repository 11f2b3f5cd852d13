writeAndReadLibrary <- function(library, extension = ".csv") {
  readLibrary(writeLibrary(library, withr::local_tempfile(fileext = extension)))
}

test_that("the file extension selects the format, and each format round-trips", {
  workbookExtension <- if (rlang::is_installed(c("openxlsx", "readxl"))) ".xlsx"
  for (extension in c("", ".csv", ".tsv", ".csv.gz", ".txt.gz", ".rds", workbookExtension)) {
    expect_equal(
      as.matrix(writeAndReadLibrary(blood, extension)),
      blood,
      tolerance = 1e-14,
      label = extension
    )
  }
  path <- writeLibrary(blood, withr::local_tempfile(fileext = ".tsv"))
  expect_identical(dim(read.delim(path, row.names = 1)), dim(blood))
  expect_error(writeAndReadLibrary(blood, ".json"), class = "methprism_error_file")
  for (ids in list(
    1:600,
    sprintf("%04d", 600:1),
    paste0("G;", 1:600),
    paste0("a \"b\", ", 1:600)
  )) {
    renamed <- `rownames<-`(blood, ids)
    expect_identical(as.matrix(writeAndReadLibrary(renamed)), renamed)
  }
})

test_that("positions and the genome build round-trip", {
  path <- writeTempFile(capture.output(write.csv(data.frame(chr = "1", pos = 10 * (1:600), blood))))
  library <- readLibrary(path, genome = "hg19")
  expect_identical(attr(library$positions, "genome"), "hg19")
  expect_identical(writeAndReadLibrary(library)$positions, library$positions)
})

test_that("names that start like spreadsheet formulas are escaped", {
  formulaMeans <- `dimnames<-`(
    blood,
    list(c("=1", rownames(blood)[-1]), c("=1+1", "+CD4", "@SUM(A1)", "-x", "'=y", "pos"))
  )
  path <- writeLibrary(formulaMeans, withr::local_tempfile(fileext = ".csv"))
  expect_false(any(grepl("(^|,)\"?[-=+@]", readLines(path))))
  expect_identical(as.matrix(readLibrary(path)), formulaMeans)
})

test_that("a failed write preserves the existing file and leaves no temporary file", {
  path <- writeTempFile("an earlier library")
  unparsableMeans <- `colnames<-`(blood, c("two\nlines", colnames(blood)[-1]))
  expect_error(writeLibrary(unparsableMeans, path), "read back", class = "methprism_error_file")
  expect_error(writeLibrary(blood, dirname(path)), "regular file", class = "methprism_error_file")
  expect_error(writeLibrary(blood, file.path(path, "inner.csv")), class = "methprism_error_file")

  skip_on_os("windows")
  code <- sprintf("methprism::writeLibrary('bloodEPIC', '%s')", path)
  rscript <- shQuote(file.path(R.home("bin"), "Rscript"))
  limitedCommand <- paste("trap '' XFSZ; ulimit -f 20;", rscript, "-e", shQuote(code), "2>&1")
  expect_match(
    suppressWarnings(system(limitedCommand, intern = TRUE)),
    "not written|not write",
    all = FALSE
  )
  expect_identical(readLines(path), "an earlier library")
  expect_identical(list.files(dirname(path), all.files = TRUE, no.. = TRUE), basename(path))
})

test_that("writing a multi-table library as a single table is an error", {
  path <- withr::local_tempfile(fileext = ".csv")
  expect_error(writeLibrary("blood", path), "several tables", class = "methprism_error_file")
  expect_false(file.exists(path))
})

test_that("a library round-trips through CSV with its names and positions", {
  library <- cellLibrary(
    sorted$betas[1:50, ],
    rep(c("B cell", "CD4+, naive", "T\u03b3\u03b4", "pos"), each = 5)
  )
  library$positions <- methprism:::newPositions(rep("chr2", 50), 1:50)
  path <- writeLibrary(library, withr::local_tempfile(fileext = ".csv"))
  expect_equal(
    readLibrary(path)[c("means", "positions")],
    library[c("means", "positions")],
    tolerance = 1e-15
  )
  expect_equal(
    deconvolveSmallLibrary(sorted$betas, path),
    deconvolveSmallLibrary(sorted$betas, library$means)
  )
})
