# Fixtures for the tests of file input.

makeTableBetas <- function() {
  betas <- round(mixed$betas[1:40, 1:3], 4)
  betas[2, 2] <- NA
  betas
}

makeMixtureBetas <- function() {
  withr::with_seed(1, round(simulateMixtures("bloodEPIC", 3)$betas, 3))
}

formatBetaLines <- function(values = makeTableBetas(), sep = ",", na = "NA") {
  cells <- ifelse(is.na(values), na, as.character(values))
  c(
    paste(c("ID_REF", colnames(values)), collapse = sep),
    paste(rownames(values), apply(cells, 1, paste, collapse = sep), sep = sep)
  )
}

readBetaLines <- function(...) as.matrix(suppressOutput(readMethylation(writeTempFile(...))))

makeSeriesMatrixLines <- function() {
  c(
    "!Series_title\t\"A study, of blood\"",
    "",
    "!Sample_title\t\"one\"\t\"two\"\t\"three\"",
    "!Sample_characteristics_ch1\t\"sex: F\"\t\"age: 51\"\t\"sex: F\"",
    "!Sample_characteristics_ch1\t\"age: 40\"\t\"\"\t\"age: 62\"",
    "!series_matrix_table_begin",
    formatBetaLines(sep = "\t", na = "null"),
    "!series_matrix_table_end"
  )
}

formatUnquotedCsv <- function(table, ...) {
  capture.output(write.csv(table, quote = FALSE, ...))
}

expectReadError <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "methprism_error_file")
}

# Read counts at six CpGs whose Cs are at `pos`, and a reference whose type A has their betas.
makeSiteFixture <- function() {
  pos <- 100L * (1:6)
  methylated <- c(7, 0, 12, 3, 20, 1)
  unmethylated <- c(1, 9, 4, 5, 0, 3)
  coverage <- methylated + unmethylated
  ids <- paste0("cg", 1:6)
  list(
    pos = pos,
    methylated = methylated,
    unmethylated = unmethylated,
    coverage = coverage,
    bismarkLines = joinWithTabs(
      "chr1",
      pos,
      pos,
      100 * methylated / coverage,
      methylated,
      unmethylated
    ),
    positions = data.frame(chr = "1", pos = pos, row.names = ids),
    means = `rownames<-`(cbind(A = methylated / coverage, B = c(0, 1, 0.2, 0.9, 0.1, 0.7)), ids)
  )
}
