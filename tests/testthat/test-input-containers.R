test_that("containers give the same result as the matrix, and are not modified", {
  betas <- pmin(pmax(mixed$betas, 0.001), 0.999)
  expected <- deconvolve(betas, blood)
  containers <- list(
    newSummarizedExperiment(list(CN = 9 + betas, Beta = betas)),
    newSummarizedExperiment(list(M = log2(betas / (1 - betas)))),
    newSummarizedExperiment(list(Meth = 5000 * betas, Unmeth = 5000 * (1 - betas))),
    Biobase::ExpressionSet(betas),
    DelayedArray::DelayedArray(betas),
    DelayedArray::DelayedArray(t(betas)),
    S4Vectors::DataFrame(betas)
  )
  for (container in containers) {
    before <- serialize(container, NULL)
    expect_equal(deconvolve(container, blood), expected, tolerance = 1e-12)
    expect_identical(serialize(container, NULL), before)
  }
})

test_that("read positions are taken from rowRanges or rowData", {
  skip_if_not_installed("GenomicRanges")
  betas <- pmin(pmax(mixed$betas, 0.001), 0.999)
  expected <- deconvolve(betas, blood, "qp")
  positions <- data.frame(chr = "chr1", pos = 100L * 600:1, row.names = rownames(blood))
  ranges <- GenomicRanges::GRanges("chr1", IRanges::IRanges(positions$pos, width = 1))
  assays <- lapply(list(M = 1000 * betas, U = 1000 * (1 - betas)), `rownames<-`, NULL)
  containers <- list(
    newSummarizedExperiment(assays, rowRanges = ranges),
    newSummarizedExperiment(assays, rowRanges = GenomicRanges::GPos(ranges)),
    newSummarizedExperiment(assays, rowRanges = as(ranges, "GRangesList")),
    newSummarizedExperiment(assays, rowData = data.frame(chr = "1", start = positions$pos))
  )
  for (x in containers) {
    expectClose(deconvolve(x, blood, "qp", positions = positions), expected)
  }
  named <- setNames(as(ranges, "GRangesList"), rev(rownames(blood)))
  x <- newSummarizedExperiment(list(Beta = `rownames<-`(betas[600:1, ], NULL)), rowRanges = named)
  expect_identical(deconvolve(x, blood, "qp"), expected)
})
