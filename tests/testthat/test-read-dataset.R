betas <- makeTableBetas()

test_that("p-value columns are skipped, and signal columns are paired", {
  interleaveColumns <- function(matrices, format) {
    combined <- do.call(
      cbind,
      Map(
        function(values, name) `colnames<-`(values, sprintf(format, colnames(betas), name)),
        matrices,
        names(matrices)
      )
    )
    formatBetaLines(combined[, order(rep(1:3, length(matrices)))])
  }
  pValues <- 0 * betas + 0.001
  expect_identical(
    readBetaLines(interleaveColumns(
      setNames(list(betas, pValues), c("", " Detection Pval")),
      "%s%s"
    )),
    betas
  )
  signals <- list(
    `Unmethylated Signal` = 1e4 * (1 - betas),
    `Methylated Signal` = 1e4 * betas,
    `Detection Pval` = pValues
  )
  expect_equal(readBetaLines(interleaveColumns(signals, "%s %s")), betas)
  expect_identical(
    readBetaLines(interleaveColumns(
      list(AVG_Beta = betas, Signal_A = signals[[1]], Signal_B = signals[[2]]),
      "%s.%s"
    )),
    betas
  )
  controls <- `colnames<-`(betas, c("methylated", "unmethylated", "DET_P1"))
  expect_identical(readBetaLines(formatBetaLines(controls)), controls)
})

test_that("the sample characteristics of a series matrix become phenotypes", {
  expected <- data.frame(
    title = c("one", "two", "three"),
    sex = c("F", NA, "F"),
    age = c(40L, 51L, 62L),
    row.names = colnames(betas)
  )
  data <- readMethylation(writeTempFile(makeSeriesMatrixLines()))
  expect_identical(data$phenotypes, expected)
  expect_identical(ewas(data, ~age), ewas(betas, ~age, expected))
})

test_that("beta columns are retained next to signal columns, and omitted columns are reported", {
  makeSignals <- function(j, names) `colnames<-`(5000 * cbind(betas[, j], 1 - betas[, j]), names)
  named <- `colnames<-`(betas, paste("SAMPLE", 1:3))
  mixedLines <- formatBetaLines(cbind(named, makeSignals(1, c("1.Signal_B", "1.Signal_A"))))
  expect_message(
    readMethylation(writeTempFile(mixedLines)),
    "1.Signal_B",
    class = "methprism_message_columns"
  )
  expect_identical(readBetaLines(mixedLines), named)
  expect_identical(
    readBetaLines(formatBetaLines(cbind(named, makeSignals(3, c("R1 Meth", "R1 Unmeth"))))),
    named
  )
  expect_equal(
    readBetaLines(formatBetaLines(cbind(
      betas[, 1:2],
      makeSignals(3, c("sample3Methylated", "sample3Unmethylated"))
    ))),
    betas
  )
  for (suffix in c(" (Detection Pval)", "DetectionPval", "DectionPvalue", " pOOBAH")) {
    expect_identical(
      readBetaLines(formatBetaLines(cbind(
        betas,
        `colnames<-`(betas, paste0(colnames(betas), suffix))
      ))),
      betas
    )
  }
})

test_that("sample columns are not misclassified as phenotypes, probes, p-values or annotation", {
  formatTransposedCsv <- function(...) {
    capture.output(write.csv(data.frame(..., t(betas)), row.names = FALSE))
  }
  expect_identical(
    colnames(readBetaLines(formatTransposedCsv(id = c(101, 205, 303), age = c(31, 42, 53)))),
    c("101", "205", "303")
  )
  expect_identical(
    colnames(readBetaLines(formatTransposedCsv(
      group = c("a", "b", "a"),
      Sample_Name = colnames(betas)
    ))),
    colnames(betas)
  )
  probeLike <- `colnames<-`(round(mixed$betas, 4), paste0("rs", seq_len(ncol(mixed$betas))))
  expect_identical(
    deconvolve(writeTempFile(formatBetaLines(probeLike)), blood),
    deconvolve(probeLike, blood)
  )
  failed <- cbind(betas, COV_2 = NA, gene2 = NA)
  expect_identical(readBetaLines(formatBetaLines(failed)), failed)
  blank <- cbind(betas, sample4 = NA)
  expect_identical(readBetaLines(sub("ID_REF,", "", formatBetaLines(blank, na = ""))), blank)
  for (suffix in c("Pval", "DetP", ".p")) {
    expect_identical(
      readBetaLines(formatBetaLines(cbind(
        betas,
        `colnames<-`(betas / 1000, paste0(colnames(betas), suffix))
      ))),
      betas
    )
  }
  expect_identical(
    readBetaLines(formatBetaLines(cbind(betas, Probe_maf = 0.25, Island = 1, BP = 1234))),
    betas
  )
  expect_identical(
    readBetaLines(c("Blood, batch 1, plate 2, final", sub("ID_REF", "", formatBetaLines()))),
    betas
  )
})
