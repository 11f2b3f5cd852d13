fixture <- makeSiteFixture()
pos <- fixture$pos
meth <- fixture$methylated
unmeth <- fixture$unmethylated
depth <- fixture$coverage
percent <- 100 * meth / depth
positions <- fixture$positions
means <- fixture$means

formatBedMethyl <- function(name, score, ..., start = pos - 1, end = pos, strand = "+") {
  joinWithTabs("chr1", start, end, name, score, strand, start, end, "255,0,0", ...)
}

formatModkit <- function(code, modified, other, ...) {
  percentModified <- round(100 * modified / depth, 2)
  formatBedMethyl(code, depth, depth, percentModified, modified, unmeth, other, 0, 1, 0, 0, ...)
}

formatTrackLine <- function(description) {
  sprintf("track type=\"bedGraph\" description=\"a CpG %s\"", description)
}

pacBioHeader <- joinWithTabs(
  "chrom",
  "begin",
  "end",
  "mod_score",
  "type",
  "cov",
  "mod",
  "unmod",
  "score"
)

readsFiles <- list(
  bismark.cov = fixture$bismarkLines,
  bismark.zero.cov = joinWithTabs("chr1", pos - 1, pos, percent, meth, unmeth),
  merged.cov = joinWithTabs("chr1", pos, pos + 1, sprintf("%.6f", percent), meth, unmeth),
  mergedFromZero.cov = joinWithTabs("chr1", pos - 1, pos + 1, percent, meth, unmeth),
  saved.csv = c("My sample", "", paste("chr1", pos, pos, percent, meth, unmeth, "", sep = ",")),
  report.txt = c(
    joinWithTabs("chr1", pos, "+", meth %/% 2, unmeth, "CG", "CGA"),
    joinWithTabs("chr1", pos + 1, "-", meth - meth %/% 2, 0, "CG", "CGT"),
    joinWithTabs("chr1", pos + 5, "+", 0, 8, "CHH", "CAT")
  ),
  dackel.txt = c(
    formatTrackLine("methylation levels"),
    joinWithTabs("chr1", pos - 1, pos, trunc(percent), meth, unmeth)
  ),
  modkit.bed = c(
    formatModkit("m,CG,0", meth - meth %/% 3, meth %/% 3),
    formatModkit("h,CG,0", meth %/% 3, meth - meth %/% 3),
    formatModkit("m,CGCG,0", meth - meth %/% 3, meth %/% 3),
    formatModkit("a", meth, 0),
    formatModkit("m,CHH,0", meth, 0, start = pos + 4, end = pos + 5)
  ),
  modkitReverse.bed = c(
    joinWithTabs("chrom", "chromStart", "chromEnd", paste0("c", 1:15, collapse = "\t")),
    formatModkit("m", meth, 0, start = pos, end = pos + 1, strand = "-")
  ),
  modbam2bed.bed = formatBedMethyl(
    "5mC",
    floor(1000 * depth / (depth + 2)),
    depth + 2,
    round(percent, 2)
  ),
  extended.bed = formatBedMethyl(
    "5mC",
    900,
    depth + 2,
    round(percent, 2),
    unmeth,
    meth,
    2,
    0,
    0,
    end = pos + 1,
    strand = "."
  ),
  encode.bed = formatBedMethyl(".", depth, depth, round(percent)),
  gemBS.bed = c(
    "track name=\"a\"",
    formatBedMethyl("\"a b\"", depth, depth, trunc(percent), "CG", "CG", 20)
  ),
  pbModel.bed = c(
    "##pileup-mode=model",
    paste0("#", pacBioHeader),
    joinWithTabs("chr1", pos - 1, pos, round(percent, 1), "Total", depth, meth, unmeth, 50)
  ),
  pbCount.bed = joinWithTabs(
    "chr1",
    pos - 1,
    pos,
    round(percent, 1),
    "hap1",
    depth,
    meth,
    unmeth,
    0.9,
    "."
  ),
  biscuit.bed = joinWithTabs("chr1", pos - 1, pos, round(meth / depth, 3), depth),
  biscuitContext.bed = c(
    joinWithTabs("chr1", pos, pos + 1, "G", "CG", "CG", "AACGT", round(meth / depth, 3), depth),
    joinWithTabs("chr1", 4, 5, "C", "CHH", "CA", "AACAT", 0, 5)
  ),
  fractionBed.bed = formatBedMethyl(".", depth, depth, round(meth / depth, 2)),
  generic.txt = c(
    "chr start strand coverage freqC context",
    paste("chr1", pos, "+", depth, percent, "CG"),
    "chr1 5 + 9 0 CHH"
  ),
  opposite.txt = c(
    "chr start end pct_unmethylated unmethylated methylated",
    paste("chr1", pos, pos, 100 - percent, unmeth, meth)
  ),
  biscuitMerged.bed = joinWithTabs(
    "chr1",
    pos - 1,
    pos + 1,
    round(meth / depth, 3),
    depth,
    "C:.:0,G:0.500:2"
  ),
  biscuitCounts.bed = joinWithTabs(
    "chr1",
    pos - 1,
    pos + 1,
    round(percent),
    meth,
    unmeth,
    "C:.:0,G:0.500:2"
  ),
  wgbstools.bed = joinWithTabs("chr1", pos - 1, pos + 1, meth, depth),
  methylKit.txt = c(
    joinWithTabs("chrBase", "chr", "base", "strand", "coverage", "freqT", "freqC"),
    joinWithTabs(
      paste0("chr1.", pos + 1),
      "chr1",
      pos + 1,
      "R",
      depth,
      sprintf("%6.2f", 100 - percent),
      sprintf("%6.2f", percent)
    )
  ),
  dss.txt = c("chr pos N X", paste("chr1", pos, depth, meth)),
  swapped.csv = c(
    "chr,start,end,percent,unmethylated,methylated",
    paste("chr1", pos, pos, percent, unmeth, meth, sep = ",")
  ),
  pair.tsv = c(
    joinWithTabs("CHROM", "POS", "a_METH", "a_DEPTH"),
    joinWithTabs("chr1", pos, meth, depth)
  )
)

betasFiles <- list(
  bismark.bedGraph = c("track type=bedGraph", joinWithTabs("chr1", pos - 1, pos, percent)),
  fractions.txt = c(
    formatTrackLine("merged methylation fractions"),
    joinWithTabs("chr1", pos - 1, pos + 1, meth / depth)
  ),
  mean.bed = joinWithTabs("chr1", pos - 1, pos + 1, meth / depth),
  positions.tsv = c(joinWithTabs("chr", "pos", "a"), joinWithTabs("chr1", pos, meth / depth)),
  named.csv = c("site,a", paste0("chr1:", pos, ",", meth / depth))
)

test_that("each caller's format gives the expected counts at the forward-strand C", {
  for (name in names(readsFiles)) {
    reads <- suppressOutput(readMethylation(writeTempFile(readsFiles[[name]], name)))
    expect_identical(reads$positions$pos, pos, label = name)
    expect_equal(
      cbind(c(reads$methylated), c(reads$coverage)),
      cbind(meth, depth, deparse.level = 0),
      label = name
    )
  }
})

test_that("fractions without counts give betas, and every format is matched by position", {
  for (name in names(betasFiles)) {
    betas <- as.matrix(readMethylation(writeTempFile(betasFiles[[name]], name)))
    expect_equal(betas[, 1], setNames(meth / depth, paste0("chr1:", pos)), label = name)
  }
  files <- c(
    readsFiles,
    betasFiles,
    unnamed.cov = list(readsFiles$bismark.zero.cov),
    other.cov = list(readsFiles$merged.cov)
  )
  for (name in names(files)) {
    estimates <- suppressOutput(deconvolve(
      writeTempFile(files[[name]], name),
      means,
      "qp",
      positions = positions
    ))
    expect_equal(unlist(estimates), c(A = 1, B = 0), label = name)
  }
})

test_that("Bismark's coordinate base is detected, or the assumed base is reported", {
  cytosines <- joinWithTabs("chr1", c(99, 100), c(100, 101), 50, 1, 1)
  expect_identical(readMethylation(writeTempFile(cytosines))$positions$pos, c(100L, 101L))
  path <- writeTempFile(readsFiles$bismark.zero.cov)
  expect_message(zeroBased <- readMethylation(path), class = "methprism_message_format")
  expect_error(
    deconvolve(zeroBased, means, positions = positions),
    "0-based",
    class = "methprism_error_genome"
  )
  expect_identical(readMethylation(path, format = "bismarkZeroBased")$positions$pos, pos)
})

test_that("a layout that only resembles a format is not detected as that format", {
  betas <- cbind(s1 = meth / depth, s2 = unmeth / depth, s3 = 0.13)
  lines <- joinWithTabs("chr1", pos - 1, pos, betas[, 1], betas[, 2], betas[, 3])
  withHeader <- readMethylation(writeTempFile(c(
    joinWithTabs("chr", "start", "end", "s1", "s2", "s3"),
    lines
  )))
  expect_equal(as.matrix(withHeader), `rownames<-`(betas, paste0("chr1:", pos)))
  ambiguousFiles <- list(
    lines,
    joinWithTabs("chr1", pos, meth, unmeth),
    c("chr pos methylated unmethylated coverage", paste("chr1", pos, meth, unmeth, 5 * depth)),
    joinWithTabs("chr1", pos - 1, pos, depth),
    joinWithTabs("chr1", pos - 1, pos + 1, meth, unmeth),
    joinWithTabs("chr1", pos - 1, pos + 1, c(0, 1), depth),
    joinWithTabs("chr1", pos, pos, percent, meth, depth),
    c(formatTrackLine("methylation counts"), joinWithTabs("chr1", pos - 1, pos, depth)),
    c(
      formatTrackLine("logit transformed methylation fractions"),
      joinWithTabs("chr1", pos - 1, pos, 0.5)
    ),
    c(
      joinWithTabs("chr", "start", "end", "percent", "unmethylated", "methylated"),
      readsFiles$bismark.cov
    )
  )
  for (lines in ambiguousFiles) {
    expect_error(readMethylation(writeTempFile(lines)), "Bismark", class = "methprism_error_file")
  }
  expect_error(
    readMethylation(writeTempFile(c("chr1\toops\t5\t50\t1\t1", readsFiles$bismark.cov))),
    "line 1 ",
    class = "methprism_error_file"
  )
  lateFractionPath <- writeTempFile(
    joinWithTabs("chr1", 10L * (1:3000), 10L * (1:3000) + 1L, c(rep(0:1, 1499), 0.5, 1)),
    "a.bedGraph"
  )
  expect_identical(unname(tail(c(readMethylation(lateFractionPath)$betas), 2)), c(0.5, 1))
  expect_identical(
    c(readMethylation(writeTempFile(formatBedMethyl(".", 58, 58, 18)))$methylated),
    rep(11, 6)
  )
  inconsistentLines <- c(readsFiles$bismark.cov, "chr1\t900\t900\t75\t30\t1")
  expect_error(
    readMethylation(writeTempFile(inconsistentLines)),
    "line 7",
    class = "methprism_error_file"
  )
})

test_that("`columns` assigns column roles, and invalid roles or formats are an error", {
  path <- writeTempFile(joinWithTabs("chr1", pos, meth, unmeth))
  reads <- readMethylation(path, columns = c(chr = 1, pos = 2, methylated = 3, unmethylated = 4))
  expect_equal(c(reads$coverage), depth)
  path <- writeTempFile(c("probe,x,y", paste0("cg", 1:6, ",", depth, ",", meth / depth)))
  betas <- suppressOutput(readMethylation(path, columns = list(id = "probe", betas = "y")))
  expect_equal(betas$betas, `colnames<-`(means[, 1, drop = FALSE], "y"))
  invalidColumns <- list(
    1:2,
    c(id = 1, betas = 9),
    c(id = 1, what = 2),
    c(chr = 1, pos = 2, coverage = 3)
  )
  for (columns in invalidColumns) {
    expect_error(readMethylation(path, columns = columns), class = "methprism_error_argument")
  }
  expect_error(readMethylation(path, format = "modkit"), class = "methprism_error_file")
  expect_error(readMethylation(path, format = "bam"), class = "methprism_error_argument")
})
