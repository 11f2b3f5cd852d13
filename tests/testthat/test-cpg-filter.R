test_that("genotyping and sex probes are excluded from training, except by selectLegacy()", {
  betas <- sorted$betas
  betas[1:4, ] <- rep(ifelse(sorted$cellType == "A", 0.99, 0.01) + 1:20 / 1e4, each = 4)
  rownames(betas)[1:2] <- c("rs123", "rs456")
  skip_if_not_installed("GenomicRanges")
  ranges <- GenomicRanges::GRanges(paste0(
    rep(c("chr1", "chrX", "chrY", "chr2"), c(2, 1, 1, 2996)),
    ":",
    1:3000
  ))
  cells <- newSummarizedExperiment(
    list(Beta = betas),
    rowRanges = setNames(ranges, rownames(betas)),
    colData = list(CellType = sorted$cellType)
  )
  countSelectedProbes <- function(library) sum(rownames(betas)[1:4] %in% rownames(library))
  expect_snapshot(library <- selectGap(cells, size = 40))
  expect_identical(countSelectedProbes(library), 0L)
  expect_identical(countSelectedProbes(selectGap(cells, size = 40, allProbes = TRUE)), 4L)
  expect_identical(countSelectedProbes(selectLegacy(cells, perType = 20)), 4L)
  expect_identical(suppressOutput(factorize(cells, 4))$fitted, 5:3000)
  expect_identical(suppressOutput(factorize(betas, 4, positions = cells))$fitted, 5:3000)
})
