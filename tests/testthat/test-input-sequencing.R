test_that("sequencing objects give the same result as the equivalent file", {
  fixture <- makeSiteFixture()
  positions <- fixture$positions
  means <- fixture$means
  expected <- suppressOutput(deconvolve(
    writeTempFile(fixture$bismarkLines, "a.cov"),
    means,
    positions = positions
  ))
  sites <- data.frame(
    chr = "chr1",
    start = fixture$pos + 1L,
    end = fixture$pos + 1L,
    strand = "-",
    coverage = fixture$coverage,
    numCs = fixture$methylated,
    numTs = fixture$unmethylated
  )
  methylRaw <- setClass(
    "methylRaw",
    contains = "data.frame",
    representation(sample.id = "character", assembly = "character"),
    where = environment()
  )
  object <- methylRaw(sites, sample.id = "a", assembly = "hg19")
  expect_equal(suppressOutput(deconvolve(object, means, positions = positions)), expected)
  expect_error(
    deconvolve(object, means, positions = structure(positions, genome = "hg38")),
    class = "methprism_error_genome"
  )
  expect_equal(
    suppressOutput(deconvolve(sites, means, positions = positions)),
    expected,
    ignore_attr = TRUE
  )

  skip_if_not_installed("SummarizedExperiment")
  ranges <- GenomicRanges::GRanges(
    "chr1",
    IRanges::IRanges(fixture$pos, width = 2),
    ID = rownames(positions)
  )
  methrix <- SummarizedExperiment::SummarizedExperiment(
    list(
      beta = cbind(a = fixture$methylated / fixture$coverage),
      cov = cbind(a = fixture$coverage)
    ),
    rowData = data.frame(chr = "chr1", start = fixture$pos, strand = "*")
  )
  expect_equal(suppressOutput(deconvolve(methrix, means, positions = ranges)), expected)
  S4Vectors::mcols(ranges) <- data.frame(a = fixture$methylated / fixture$coverage)
  expect_equal(suppressOutput(deconvolve(ranges, means, positions = positions)), expected)
})
