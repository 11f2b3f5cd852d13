readCallerLines <- function(lines, name = "s1.tsv", ...) {
  path <- file.path(withr::local_tempdir(), name)
  writeLines(lines, path)
  suppressMessages(readMethylation(path, ...))
}

expectCounts <- function(data, positions, methylated, coverage) {
  testthat::expect_identical(rownames(data), paste0("chr1:", positions))
  testthat::expect_identical(as.vector(data$methylated), methylated)
  testthat::expect_identical(as.vector(data$coverage), coverage)
}

expectLineError <- function(lines, line, ...) {
  testthat::expect_error(
    readCallerLines(lines, ...),
    paste("line", line, "of"),
    class = "methprism_error_file"
  )
}

convertToTabs <- function(...) gsub(" ", "\t", c(...))

rastairLines <- convertToTabs(
  paste(
    "#chr start end name beta_est strand unmod mod no_snp snp coverage",
    "genotype gt_p_score gt_conf_score"
  ),
  "chr1 99 100 . 0.33 + 22 11 20 0 53 C/C 99 60",
  "chr1 100 101 . 0.71 - 2 5 11 0 18 G/G 99 33",
  "chr1 200 201 . 1.00 - 0 4 3 0 7 G/G 99 9",
  "chr1 299 300 . 0.50 + 5 15 10 10 40 C/T 99 60",
  "chr1 399 400 . . + 0 0 6 0 6 C/C 99 18"
)

test_that("rastair's counts are read, with beta_est at variants", {
  variants <- list(
    rastairLines,
    rastairLines[-1],
    paste0(rastairLines, c("\tcpg", rep("\tREF", 5))),
    sub("\t.\t+", "\t\t+", rastairLines, fixed = TRUE)
  )
  for (lines in variants) {
    expectCounts(readCallerLines(lines), 1:4 * 100, c(16, 4, 10, 0), c(40, 4, 20, 0))
  }
  corrected <- readCallerLines(sub("1.00", "0.00", rastairLines, fixed = TRUE))
  expectCounts(corrected, 1:4 * 100, c(16, 0, 10, 0), c(40, 4, 20, 0))
})

test_that("an inconsistent rastair file is an error, and is not read as bedMethyl", {
  expectLineError(sub("\t[01]\\.[0-9]+", "\t0.10", rastairLines), 2)
  expectLineError(sub("\t53\t", "\t32\t", rastairLines), 2)
})

nanopolishLines <- convertToTabs(
  paste(
    "chromosome start end num_motifs_in_group called_sites called_sites_methylated",
    "methylated_frequency group_sequence"
  ),
  "chr1 99 99 1 3 1 0.333 AAAAACGTTTT",
  "chr1 199 206 3 12 9 0.750 AAAAACGCGTTACGTTTT",
  "chr1 206 206 1 1 0 0.000 split-group",
  paste0("chr1 299 399 11 22 11 0.500 AAAAA", strrep("CGTTTTTTTT", 10), "CGTTTT")
)

test_that("nanopolish's groups are split into CpGs", {
  for (lines in list(nanopolishLines, sub("motifs", "cpgs", nanopolishLines))) {
    expectCounts(
      readCallerLines(lines),
      c(100, 200, 202, 207, seq(300, 400, 10)),
      c(1, 3, 3, 3, rep(1, 11)),
      c(3, 4, 4, 5, rep(2, 11))
    )
  }
  expectCounts(readCallerLines(nanopolishLines, cpgs = "chr1:400"), 400, 1, 2)
})

test_that("nanopolish's frequency, group size and end must agree with its other columns", {
  expectLineError(sub("0.750", "0.250", nanopolishLines), 3)
  expectLineError(sub("206\t3", "206\t2", nanopolishLines), 3)
  expectLineError(sub("199\t206", "199\t207", nanopolishLines), 3)
  expectLineError(sub("AAAAACGTTTT$", "AAAAAGCTTTT", nanopolishLines), 2)
})

cytosineFiles <- list(
  allc = convertToTabs(
    "chr1 100 + CGA 1 3 1",
    "chr1 101 - CGT 2 4 1",
    "chr1 103 - CAG 9 9 1",
    "chr1 199 + CCG 0 8 0",
    "chr1 201 - CGG 5 5 1"
  ),
  cgmap = convertToTabs(
    "chr1 C 100 CG CG 0.33 1 3",
    "chr1 G 101 CG CG 0.5 2 4",
    "chr1 G 103 CHG CA 1.0 9 9",
    "chr1 C 199 CHG CC 0.0 0 8",
    "chr1 G 201 CG CG 1.0 5 5"
  ),
  dnmtools = convertToTabs(
    "chr1 99 + CpG 0.333333 3",
    "chr1 100 - CpGx 0.5 4",
    "chr1 102 - CXG 1 9",
    "chr1 198 + CCG 0 8",
    "chr1 200 - CpG 1 5"
  )
)

for (format in names(cytosineFiles)) {
  test_that(sprintf("%s merges strands and excludes non-CpG contexts", format), {
    lines <- cytosineFiles[[format]]
    expect_message(readMethylation(writeTempFile(lines)), class = "methprism_message_rows")
    expectCounts(readCallerLines(lines), c(100, 200), c(3, 5), c(7, 5))
    expectCounts(readCallerLines(lines, format = format, cpgs = "chr1:200"), 200, 5, 5)
  })
}

test_that("allc may have a header or SNP columns, and dnmtools' counts may have comments", {
  variants <- list(
    c(convertToTabs("chr pos strand mc_class mc_count total methylated"), cytosineFiles$allc),
    joinWithTabs(cytosineFiles$allc, "3,2,3", "0,1,0"),
    c("#DNMTOOLS 1.4.2", "#chr1 248956422", "#", cytosineFiles$dnmtools)
  )
  for (lines in variants) {
    expectCounts(readCallerLines(lines), c(100, 200), c(3, 5), c(7, 5))
  }
})

test_that("an inconsistent row of allc, CGmap or dnmtools' counts is an error", {
  appendRow <- function(format, row) c(cytosineFiles[[format]], convertToTabs(row))
  expectLineError(appendRow("allc", "chr1 300 + CGA 4 3 1"), 6)
  expectLineError(appendRow("allc", "chr1 300 + ACGA 1 3 1"), 6)
  expectLineError(appendRow("cgmap", "chr1 C 300 CG CG 0.9 1 3"), 6)
  expectLineError(appendRow("dnmtools", "chr1 299 + CpG 0.5 3"), 6)
})

test_that("the column count alone does not identify a format", {
  for (lines in cytosineFiles) {
    expect_error(readCallerLines(gsub("\tC\\w+", "\tx", lines)), class = "methprism_error_file")
  }
})

test_that("a SigDF table gives the betas of sesame's getBetas()", {
  signals <- data.frame(
    Probe_ID = sprintf("cg%08d", 1:6),
    MG = c(NA, 300, 7, NA, 0, NA),
    MR = c(NA, 5, 100, NA, 9, NA),
    UG = c(200, 100, 9, 500, 0, 0),
    UR = c(800, 6, 700, 500, 9, 100),
    col = c("2", "G", "R", "2", "G", "2"),
    mask = c(FALSE, FALSE, FALSE, TRUE, FALSE, FALSE)
  )
  expected <- matrix(c(0.2, 0.75, 0.125, NA, 0.5, 0.01), dimnames = list(signals$Probe_ID, "s1"))
  lines <- capture.output(write.csv(signals, row.names = FALSE))
  expect_identical(as.matrix(readCallerLines(lines)), expected)
  expect_identical(as.matrix(readCallerLines(capture.output(write.csv(signals)))), expected)
  expect_identical(
    as.matrix(readCallerLines(lines, cpgs = "cg00000003")),
    expected[3, , drop = FALSE]
  )
  expect_identical(unname(methprism:::readMethylationFrame(signals, "`x`")$betas), unname(expected))
  expectLineError(sub("\"R\"", "\"B\"", lines), 4)
  expectLineError(sub("TRUE", "yes", lines), 5)
  expect_error(readCallerLines(sub("MG", "M", lines), format = "sigdf"), "\"mg\"")
})
