results <- data.frame(cpg = c("cg3_TC21", "cg1"), pValue = 1:2 / 10)
annotation <- data.frame(
  chr = c("chr1", "chr2"),
  pos = c(10L, 30L),
  UCSC_RefGene_Name = c("A;B;A", ""),
  row.names = c("cg1", "cg3")
)

test_that("annotation adds positions and genes by name, and keeps every row", {
  results <- data.frame(cpg = c("cg3_TC21", "cg1", "cg9", "cg1"), pValue = 1:4 / 10)
  expect_message(
    annotated <- annotateCpgs(results, annotation, "hg19"),
    "has no entry for 1 of the 3",
    class = "methprism_message_absent"
  )
  expect_identical(
    annotated,
    data.frame(
      results[1],
      chr = c("chr2", "chr1", NA, "chr1"),
      pos = c(30L, 10L, NA, 10L),
      genome = c("hg19", "hg19", NA, "hg19"),
      gene = c("", "A;B", NA, "A;B"),
      results[2]
    )
  )
  expect_identical(suppressOutput(annotateCpgs(annotated, annotation, "hg19")), annotated)
  expect_error(annotateCpgs(results[3, ], annotation), class = "methprism_error_match")
})

test_that("the build is read from a table's column or attribute, under its UCSC name", {
  readBuilds <- function(...) expect_silent(annotateCpgs(results, ...))$genome
  expect_identical(readBuilds(structure(annotation, genome = "GRCh38")), c("hg38", "hg38"))
  expect_identical(readBuilds(cbind(annotation, genome = factor("rn6"))), c("rn6", "rn6"))
  expect_identical(readBuilds(cbind(annotation, Genome_Build = 37:36)), c("hg18", "hg19"))
  expect_identical(readBuilds(cbind(annotation, genome = c("hg19", "")), "GRCh37"), rep("hg19", 2))
})

test_that("the build is read from ranges", {
  skip_if_not_installed("GenomicRanges")
  ranges <- GenomicRanges::GRanges(c(cg1 = "chr1:10", cg3 = "chr2:30"), gene = c("A", "B"))
  expect_message(annotateCpgs(results, ranges), class = "methprism_message_genome")
  GenomeInfoDb::genome(ranges) <- "hg38"
  expect_identical(expect_silent(annotateCpgs(results, ranges))$genome, c("hg38", "hg38"))
})

test_that("the build is read from a package name only if it has a build suffix", {
  skip_if_not_installed("S4Vectors")
  tables <- list(Locations = S4Vectors::DataFrame(annotation[c("chr", "pos")]))
  localPackages(list(mockanno.v1.hg38 = tables, mockanno.v2 = tables))
  expect_message(
    annotated <- annotateCpgs(results, "mockanno.v1.hg38"),
    class = "methprism_message_genes"
  )
  expect_identical(annotated$genome, c("hg38", "hg38"))
  expect_identical(
    suppressOutput(annotateCpgs(results, "mockanno.v2"))$genome,
    rep(NA_character_, 2)
  )
})

test_that("an unknown build is NA, with a message, and overwrites an existing `genome` column", {
  expect_message(
    annotated <- annotateCpgs(cbind(results, genome = "hg38"), annotation),
    "genome = \"hg19\"",
    class = "methprism_message_genome"
  )
  expect_identical(annotated$genome, rep(NA_character_, 2))
})

test_that("`genome` must be a non-empty string, and must match the annotation", {
  for (genome in list(19, NA_character_, "", c("hg19", "hg38"))) {
    expect_error(annotateCpgs(results, annotation, genome), class = "methprism_error_argument")
  }
  conflicts <- list(structure(annotation, genome = "hg19"), cbind(annotation, Genome_Build = 37))
  for (positions in conflicts) {
    expect_error(annotateCpgs(results, positions, "hg38"), class = "methprism_error_genome")
  }
})

test_that("positions are parsed from site names, and a declared build is kept", {
  sites <- data.frame(cpg = "chr7:1234")
  expect_identical(suppressOutput(annotateCpgs(sites))$genome, NA_character_)
  expect_message(
    annotated <- annotateCpgs(sites, genome = "hg38"),
    class = "methprism_message_genes"
  )
  expect_equal(annotated, data.frame(sites, chr = "chr7", pos = 1234, genome = "hg38"))
  expect_identical(suppressOutput(annotateCpgs(annotated)), annotated)
})

test_that("an annotation without genes is reported", {
  for (positions in list(annotation[1:2], cbind(annotation[1:2], gene = c("", NA)))) {
    expect_message(annotateCpgs(results, positions, "hg19"), class = "methprism_message_genes")
  }
  expect_false("gene" %in% names(suppressOutput(annotateCpgs(results, annotation[1:2]))))
})
