betas <- makeTableBetas()

test_that("`cpgs` selects rows, and a path gives the same result as the matrix", {
  path <- writeTempFile(formatBetaLines(round(mixed$betas, 4)))
  expect_identical(
    rownames(readMethylation(path, rownames(blood)[c(9, 5)])),
    rownames(blood)[c(5, 9)]
  )
  expect_identical(deconvolve(path, blood), deconvolve(round(mixed$betas, 4), blood))
})

test_that("parse errors report the file, line and column", {
  files <- list(
    text.csv = replace(formatBetaLines(), 12, "cg1,0.5,failed,0.5"),
    short.csv = c(formatBetaLines(), "cg1,0.5"),
    ragged.csv = replace(formatBetaLines(), 12, "cg1,0.5"),
    cut.txt = head(makeSeriesMatrixLines(), -5),
    empty.csv = "",
    headless.csv = formatBetaLines()[-1],
    percent.csv = formatBetaLines(100 * betas)
  )
  withr::local_dir(withr::local_tempdir())
  Map(writeLines, files, names(files))
  expect_snapshot(error = TRUE, {
    readMethylation("text.csv")
    readMethylation("cut.txt")
    readMethylation("empty.csv")
    readMethylation("headless.csv")
    readMethylation("percent.csv")
    readMethylation("absent.csv")
  })
  expect_error(readMethylation("short.csv"), "cg1,0.5", class = "methprism_error_file")
  expect_error(readMethylation("ragged.csv"), "line 12", class = "methprism_error_file")
  shortRowLines <- c(
    "chr percent methylated chr Detection Pval ID_REF Detection Pval",
    "- 1 10 CG 2 Inf"
  )
  expect_error(readBetaLines(shortRowLines), "header has 9 fields", class = "methprism_error_file")
  for (secondLine in c("cg1,0.5", "unit,%,%,%")) {
    expect_error(
      readBetaLines(append(formatBetaLines(), secondLine, 1)),
      class = "methprism_error_file"
    )
  }
  expect_error(
    readBetaLines(c("ID;a Meth;a Unmeth;a Pval", "cg1;2.861;950;0,01", "cg2;700;1.200;0,01")),
    "thousands"
  )

  bytes <- readBin(writeTempFile(formatBetaLines(round(mixed$betas, 4)), "all.csv.gz"), "raw", 1e6)
  file.copy(writeTempFile(formatBetaLines(), "betas.gz"), "gzipped.txt")
  expect_identical(as.matrix(readMethylation("gzipped.txt")), betas)
  writeChar(paste(c(formatBetaLines(), "cg1,0.5,0.5,0."), collapse = "\n"), "cut.csv", eos = NULL)
  expect_error(readMethylation("cut.csv"), "truncated", class = "methprism_error_file")
  for (fraction in 20:99 / 100) {
    writeBin(head(bytes, fraction * length(bytes)), "cut.csv.gz")
    expect_error(readMethylation("cut.csv.gz"), class = "methprism_error_file")
  }
})

test_that("published files give the expected values", {
  readSharedFile <- function(name) {
    suppressOutput(readMethylation(getSharedPath("data", "files", name)))
  }
  expectedFirstValues <- c(
    GSE110554_signals_test.txt = 5001 / (5001 + 2123),
    GSE111165_test.csv = 0.692341806162555,
    GSE41169_truncated_series_matrix.txt = 0.4549308,
    GSE50660_matrix_processed_test.csv = 0.08232,
    GSE72354_test.csv.gz = 17486 / (17486 + 1414),
    `dnam-test-sample.csv` = 0.7563667,
    chr21.chr22.HG002.top1000.bed.gz = 1 / 92,
    test_data.fastq_bismark.bismark.cov.gz = 1
  )
  for (name in names(expectedFirstValues)) {
    values <- as.matrix(readSharedFile(name))
    expect_equal(values[1, 1], expectedFirstValues[[name]], label = name)
    expect_false(
      any(grepl("pval|signal|unnamed|^V1$", colnames(values), ignore.case = TRUE)),
      label = name
    )
  }
  expect_identical(
    readSharedFile("GSE41169_truncated_series_matrix.txt")$phenotypes$age,
    c(32L, 24L, 65L, 25L, 32L)
  )
  expect_identical(rownames(readSharedFile("chr21.chr22.HG002.top1000.bed.gz"))[1], "chr21:5216644")
})

test_that("each array format gives the expected betas", {
  ids <- rownames(betas)
  singleSample <- `colnames<-`(betas[, 2, drop = FALSE], "ann")
  expect_identical(
    readBetaLines(joinWithTabs(ids, singleSample), "ann.methylation_array.sesame.level3betas.txt"),
    singleSample
  )
  annotated <- c(
    joinWithTabs("Composite Element REF", "Beta_value", "Chromosome", "Start", "Gene_Symbol"),
    joinWithTabs(ids, singleSample, "*", -1, ".")
  )
  expect_identical(readBetaLines(annotated, "ann.txt"), singleSample)
  processed <- c(
    ",IlmnID,noob_meth,noob_unmeth,poobah_pval,beta_value,m_value",
    paste(1:40, ids, 900, 100, 0.01, singleSample, -2, sep = ",")
  )
  expect_identical(readBetaLines(processed, "ann_processed.csv"), singleSample)
  tcga <- c(
    paste(c("Hybridization REF", rep(colnames(betas), each = 3)), collapse = "\t"),
    paste(
      c("Composite Element REF", rep(c("Beta_value", "Gene_Symbol", "Chromosome"), 3)),
      collapse = "\t"
    ),
    joinWithTabs(ids, betas[, 1], "", 1, betas[, 2], "", 1, betas[, 3], "", 1)
  )
  expect_identical(readBetaLines(tcga), betas)
  averages <- `colnames<-`(betas, paste0(colnames(betas), ".AVG_Beta"))
  controls <- c("[Control Probe Profile]", "TargetID\tProbeID", "NEGATIVE\t1234")
  samples <- c("[Sample Methylation Profile]", formatBetaLines(averages, "\t"))
  expect_identical(readBetaLines(c("[Header]", "GSGX Version\t1.9.0", samples, controls)), betas)
  expect_identical(readBetaLines(c("[Header]", controls, samples)), betas)
})

test_that("a table with site names retains its declared genome build", {
  sites <- `rownames<-`(blood, paste0("chr1:", 100 * (1:600)))
  path <- writeTempFile(formatBetaLines(sites))
  expect_error(
    deconvolve(readMethylation(path, genome = "hg19"), readLibrary(path, "hg38")),
    class = "methprism_error_genome"
  )
  declared <- writeTempFile(c("##genome=hg19", formatBetaLines(sites)))
  expect_error(deconvolve(declared, readLibrary(path, "hg38")), class = "methprism_error_genome")
})
