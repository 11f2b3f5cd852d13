betas <- makeMixtureBetas()

test_that("a second header is an error, with or without a row filter", {
  for (sampleNames in list(colnames(betas), 1:3)) {
    for (idColumnName in c("ID", "")) {
      lines <- formatUnquotedCsv(`colnames<-`(betas, sampleNames))
      lines[1] <- paste0(idColumnName, lines[1])
      path <- writeTempFile(append(lines, lines[1], 301))
      expectReadError(readMethylation(path), "line 302")
      expectReadError(deconvolve(path, "bloodEPIC"), "line 302")
    }
  }
})

test_that("a header that contradicts a positional format takes precedence", {
  starts <- 100 * 1:40
  header <- "#chr\tstart\tend\tname\tscore\tstrand\ta\tb\tc\tsnp\tcoverage"
  path <- writeTempFile(
    c(header, joinWithTabs("chr1", starts, starts + 1, ".", 0, "+", 1, 2, 3, 20, 53)),
    "a.bed"
  )
  expect_error(suppressOutput(readMethylation(path)), class = "methprism_error")
})

test_that("a file of a non-CpG context is an error", {
  rows <- joinWithTabs("chr1", 20 * 1:40, 20 * 1:40 + 1, 5, 1, 19)
  track <- 'track type="bedGraph" description="s %s methylation levels"'
  expectReadError(
    readMethylation(writeTempFile(c(sprintf(track, "CHG"), rows), "s.txt")),
    "not CpGs"
  )
  expectReadError(readMethylation(writeTempFile(rows, "CHH_context_s.bismark.cov")), "not CpGs")
  expect_identical(
    nrow(readMethylation(writeTempFile(c(sprintf(track, "CpG"), rows), "s.txt"))),
    40L
  )
})

test_that("cytosines outside CpGs are never summed over regions", {
  positions <- withr::with_seed(1, which(runif(3000) < 0.42))
  path <- writeTempFile(joinWithTabs("chr1", positions, positions, 25, 1, 3), "all.cov")
  expectReadError(sumRegions(path, "chr1:1-3000"), "outside CpGs")
  expect_identical(nrow(readMethylation(path)), length(positions))
})

test_that("spaces around the first chromosome do not drop its row", {
  for (chr in c(" chr1 ", " chr1", "chr1 ")) {
    rows <- joinWithTabs(c(chr, rep("chr1", 9)), 50 * 1:10, 50 * 1:10, 25, 5, 15)
    expect_identical(nrow(readMethylation(writeTempFile(rows, "a.cov"))), 10L)
  }
})

test_that("a signal pair is a sample even if its name is a suffix of another sample's name", {
  table <- cbind(betas[, 1], round(9000 * betas[, 2]), round(9000 * (1 - betas[, 2])))
  colnames(table) <- c("Pt 3", "3 Methylated signal", "3 Unmethylated signal")
  expect_identical(
    colnames(readMethylation(writeTempFile(formatUnquotedCsv(table)))),
    c("Pt 3", "3")
  )
})

test_that("a single sample with a generic column name is named after its file", {
  path <- writeTempFile(c("ID_REF\tVALUE", joinWithTabs(rownames(betas), betas[, 1])), "GSM901.txt")
  expect_identical(colnames(readMethylation(path)), "GSM901")
})
