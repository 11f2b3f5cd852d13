regions <- data.frame(
  chr = rep(c("chr1", "chr2"), 300),
  start = 1000L * (1:600),
  end = 1000L * (1:600) + 200L
)
regionNames <- sprintf("%s:%d-%d", regions$chr, regions$start, regions$end)

# Writes reads at each region's start, middle and end, and at CpGs 2 bases outside it that must not
# be summed.
writeRegionFiles <- function(betas, frame = parent.frame()) {
  offsets <- rep(c(0L, 100L, 200L, -2L, 202L), each = 600)
  paths <- file.path(withr::local_tempdir(.local_envir = frame), paste0(colnames(betas), ".cov"))
  sums <- lapply(seq_along(paths), function(j) {
    coverage <- rpois(3000, 30) + 1
    methylated <- rbinom(3000, coverage, c(rep(betas[, j], 3), rep(1 - betas[, j], 2)))
    pos <- regions$start + offsets
    writeLines(
      joinWithTabs(
        regions$chr,
        pos,
        pos,
        100 * methylated / coverage,
        methylated,
        coverage - methylated
      ),
      paths[j]
    )
    rowsum(cbind(methylated, coverage)[1:1800, ], rep(1:600, 3))
  })
  bindSums <- function(column) {
    `dimnames<-`(
      sapply(sums, function(sampleSums) sampleSums[, column]),
      list(regionNames, colnames(betas))
    )
  }
  list(paths = paths, methylated = bindSums(1), coverage = bindSums(2))
}

test_that("reads are summed over regions in every supported region format", {
  withr::local_seed(1)
  files <- writeRegionFiles(mixed$betas[, 1:2])
  bed <- writeTempFile(
    joinWithTabs(regions$chr, regions$start - 1L, regions$end, "marker"),
    "regions.bed"
  )
  csv <- writeTempFile(capture.output(write.csv(regions)))
  for (regionInput in list(regions, regionNames, bed, csv)) {
    sums <- sumRegions(files$paths, regionInput)
    expect_identical(rownames(sums), regionNames)
    expect_equal(list(sums$methylated, sums$coverage), unname(files[-1]), ignore_attr = TRUE)
  }
  reads <- readMethylation(files$paths)
  expect_identical(sumRegions(reads, regions), sums)
  expect_identical(colSums(sumRegions(reads, 500)$coverage), colSums(reads$coverage))
  overlapping <- sumRegions(reads, c("chr1:1000-1200", "chr1:1100-1200", "chr1:1000-1100"))
  expect_identical(overlapping$coverage[1, ], sums$coverage[1, ])
  expect_true(all(colSums(overlapping$coverage[2:3, ]) > overlapping$coverage[1, ]))
  expect_error(sumRegions(reads, "chr1:100"), class = "methprism_error_argument")
  expect_error(sumRegions(mixed$betas, regions), class = "methprism_error_genome")
})

test_that("an atlas of regions weights each sample's sums by their coverage", {
  withr::local_seed(2)
  files <- writeRegionFiles(mixed$betas[, 1:3])
  atlas <- writeTempFile(capture.output(write.csv(data.frame(regions, blood), row.names = FALSE)))
  expected <- sapply(1:3, function(j) {
    solveReferenceQp(
      files$methylated[, j] / files$coverage[, j],
      blood,
      weights = files$coverage[, j]
    )
  })
  expectClose(t(deconvolve(files$paths, atlas, "qp")), expected)
  expectClose(t(deconvolve(sumRegions(files$paths, regions), atlas, "qp")), expected)
  expectClose(t(deconvolve(files$paths, `rownames<-`(blood, regionNames), "qp")), expected)
  expect_error(deconvolve(mixed$betas, atlas), "no positions", class = "methprism_error_genome")
  expect_error(
    deconvolve(readMethylation(files$paths, genome = "hg38"), readLibrary(atlas, genome = "hg19")),
    class = "methprism_error_genome"
  )
})

test_that("a library of regions can be selected, written and used", {
  withr::local_seed(3)
  sorted <- writeRegionFiles(`colnames<-`(blood[, rep(1:6, 2)], paste0("s", 1:12)))
  cells <- sumRegions(readMethylation(sorted$paths, genome = "hg38"), regions)
  library <- selectOptimal(cells, rep(colnames(blood), 2), 200)
  expect_output(print(library), "200 regions")
  expect_equal(
    readLibrary(writeLibrary(library, withr::local_tempfile()))$positions,
    library$positions,
    ignore_attr = "levels"
  )
  expect_lt(
    computeRmsePoints(deconvolve(writeRegionFiles(mixed$betas)$paths, library), mixed$proportions),
    3
  )
})

test_that("a UXM atlas is rejected as a library, but accepted as regions", {
  header <- joinWithTabs(
    "chr",
    "start",
    "end",
    "startCpG",
    "endCpG",
    "target",
    "name",
    "direction",
    "A",
    "B"
  )
  atlas <- writeTempFile(c(
    header,
    joinWithTabs("chr1", c(100, 500), c(200, 600), 1, 5, "A", "a", "U", 0.1, 0.9)
  ))
  expect_error(readLibrary(atlas), "UXM", class = "methprism_error_file")
  reads <- writeTempFile(joinWithTabs("chr1", c(100, 550), c(100, 550), 50, 2, 2))
  expect_identical(c(sumRegions(reads, atlas)$coverage), c(4, 4))
})
