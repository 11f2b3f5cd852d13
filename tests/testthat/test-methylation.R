test_that("a Methylation object can be subset, renamed and converted", {
  path <- withr::local_tempfile(fileext = ".txt")
  writeLines(
    c(
      "!Sample_characteristics_ch1\t\"age: 40\"\t\"age: 51\"\t\"age: 62\"",
      "!series_matrix_table_begin",
      "ID_REF\ta\tb\tc",
      sprintf("cg%d\t0.1\t0.2\t0.%d", 1:8, 1:8),
      "!series_matrix_table_end"
    ),
    path
  )
  data <- readMethylation(path)
  selection <- data[c("cg5", "cg2"), -1]
  expect_identical(as.matrix(selection), as.matrix(data)[c(5, 2), -1])
  expect_identical(as.matrix(head(data)), head(as.matrix(data)))
  expect_error(data[, "d"], "\"d\"", class = "methprism_error_argument")
  colnames(selection) <- c("B", "C")
  expect_identical(selection$phenotypes, data.frame(age = c(51L, 62L), row.names = c("B", "C")))

  skip_if_not_installed("SummarizedExperiment")
  container <- as(selection, "SummarizedExperiment")
  expect_identical(SummarizedExperiment::assay(container, "Beta"), as.matrix(selection))
  expect_identical(container$age, c(51L, 62L))

  writeLines(sprintf("chr2\t%1$d\t%1$d\t%2$d\t%3$d\t%4$d", 1:4 * 10, 1:4 * 20, 1:4, 4:1), path)
  sites <- readMethylation(c(one = path, two = path), genome = "hg38")[3:4, "two"]
  expect_identical(as.matrix(sites), cbind(two = c(`chr2:30` = 0.6, `chr2:40` = 0.8)))
  container <- as(sites, "SummarizedExperiment")
  expect_identical(unname(GenomeInfoDb::genome(container)), "hg38")
  expect_identical(suppressWarnings(factorize(container, 1))$methylomes[, 1], as.matrix(sites)[, 1])
})

test_that("a Methylation object read from percentages can be subset and renamed", {
  path <- withr::local_tempfile(lines = c("chr1\t10\t50", "chr1\t30\t25", "chr1\t90\t100"))
  data <- suppressOutput(readMethylation(path, columns = c(chr = 1, pos = 2, percent = 3)))
  colnames(data) <- "z"
  expect_equal(unname(data[1:2, ]$betas[, "z"]), c(0.5, 0.25))
})
