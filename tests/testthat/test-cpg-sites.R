cpgPositions <- data.frame(
  chr = rep(c("chr1", "chr2", "chr10"), 200),
  pos = 1000L * (1:600),
  row.names = rownames(blood)
)

# Simulates reads on both strands of each CpG, and at an equal number of non-target CpGs.
simulateReads <- function(betas, depth, positions = cpgPositions) {
  sites <- rbind(positions, positions, positions)
  sites$pos <- sites$pos + rep(c(0L, 1L, 12L), each = nrow(positions))
  coverage <- matrix(
    rpois(3 * length(betas), depth / 2),
    nrow(sites),
    dimnames = list(NULL, colnames(betas))
  )
  methylated <- array(
    rbinom(length(coverage), coverage, rbind(betas, betas, 1 - betas)),
    dim(coverage),
    dimnames(coverage)
  )
  list(
    sites = sites,
    strand = rep(c("+", "-", "+"), each = nrow(betas)),
    methylated = methylated,
    coverage = coverage
  )
}

writeReads <- function(reads, buildRows) {
  vapply(
    colnames(reads$coverage),
    function(sample) {
      path <- file.path(tempdir(), paste0(sample, ".cov.gz"))
      table <- buildRows(reads$sites, reads$methylated[, sample], reads$coverage[, sample])
      data.table::fwrite(
        table[table$covered, names(table) != "covered"],
        path,
        sep = "\t",
        col.names = FALSE,
        quote = FALSE,
        scipen = 99
      )
      path
    },
    "",
    USE.NAMES = FALSE
  )
}

buildBismarkRows <- function(sites, methylated, coverage) {
  data.frame(
    sites,
    end = sites$pos,
    100 * methylated / coverage,
    methylated,
    coverage - methylated,
    covered = coverage > 0
  )
}

test_that("strands are merged and CpGs weighted by coverage, in every format", {
  withr::local_seed(1)
  reads <- simulateReads(mixed$betas[, 1:3], 6)
  sumStrands <- function(counts) counts[1:600, ] + counts[601:1200, ]
  coverage <- sumStrands(reads$coverage)
  expected <- sapply(1:3, function(j) {
    solveReferenceQp(
      sumStrands(reads$methylated)[, j] / coverage[, j],
      blood,
      weights = coverage[, j]
    )
  })

  files <- writeReads(reads, buildBismarkRows)
  expectClose(t(deconvolve(files, blood, "qp", positions = cpgPositions)), expected)
  estimates <- deconvolve(files, blood, positions = cpgPositions)
  expect_identical(rownames(estimates), colnames(coverage))

  buildBedRows <- function(sites, m, n, code = "m", sep = "\t") {
    counts <- paste(n, round(100 * m / n, 2), m, n - m, 0, 0, 0, 0, 0, sep = sep)
    data.frame(
      sub("chr", "", sites$chr),
      sites$pos - 1,
      sites$pos,
      code,
      n,
      reads$strand,
      sites$pos - 1,
      sites$pos,
      colour = "255,0,0",
      counts,
      covered = n > 0,
      fix.empty.names = FALSE
    ) |>
      setNames(c(letters[1:10], "covered"))
  }
  expect_equal(
    deconvolve(writeReads(reads, buildBedRows), blood, positions = cpgPositions),
    estimates
  )
  buildTwoCodeRows <- function(sites, m, n) {
    rbind(buildBedRows(sites, m %/% 3, n, "h", " "), buildBedRows(sites, m - m %/% 3, n, "m", " "))
  }
  expect_equal(
    deconvolve(
      readMethylation(writeReads(reads, buildTwoCodeRows)),
      blood,
      positions = cpgPositions
    ),
    estimates
  )

  skip_if_not_installed("bsseq")
  object <- suppressWarnings(bsseq::BSseq(
    reads$methylated,
    reads$coverage,
    chr = reads$sites$chr,
    pos = reads$sites$pos,
    sampleNames = colnames(coverage)
  ))
  expect_equal(deconvolve(object, blood, positions = cpgPositions), estimates)
  ranges <- setNames(
    GenomicRanges::GRanges(paste0(cpgPositions$chr, ":", cpgPositions$pos)),
    rownames(cpgPositions)
  )
  library <- cellLibrary(
    newSummarizedExperiment(list(Beta = blood), rowRanges = ranges),
    colnames(blood)
  )
  expect_equal(deconvolve(object, library), estimates)
  expect_equal(deconvolve(object, blood, positions = ranges), estimates)
})

test_that("a mismatched genome build or missing positions are an error", {
  withr::local_seed(2)
  paths <- writeReads(simulateReads(mixed$betas[, 1:2], 10), buildBismarkRows)
  skip_if(any(vapply(methprism:::annotationPackages, methprism:::isInstalled, TRUE)))
  expect_snapshot(error = TRUE, {
    deconvolve(paths, blood)
    deconvolve(paths, blood, positions = transform(cpgPositions, pos = pos + 377))
    deconvolve(
      paths,
      blood,
      positions = transform(cpgPositions, pos = pos + rep_len(c(0, 5, 5, 5), 600))
    )
    deconvolve(
      readMethylation(paths, genome = "GRCh38"),
      blood,
      positions = structure(cpgPositions, genome = "hg19")
    )
  })
})

test_that("the error decreases with depth at real positions, for every estimator", {
  positions <- readRealData("coordinates_450k_hg19")
  means <- as.matrix(bundledLibrary("blood450k"))
  withr::local_seed(3)
  truth <- simulateMixtures(means, 10, noise = 0)
  errors <- sapply(c(5, 10, 30), function(depth) {
    reads <- readMethylation(writeReads(
      simulateReads(truth$betas, depth, positions[rownames(means), ]),
      buildBismarkRows
    ))
    sapply(c("qp", "robust", "lad", "svr"), function(method) {
      computeRmsePoints(deconvolve(reads, means, method, positions = positions), truth$proportions)
    })
  })
  expect_true(all(errors[, 3] < errors[, 1]))
  # The binomial variance per read is at most 1/4.
  expect_true(all(
    errors["qp", ] < 100 * sqrt(mean(diag(solve(crossprod(means)))) / 4 / c(5, 10, 30))
  ))
})

test_that("a library can be selected from reads and used on reads", {
  withr::local_seed(4)
  cells <- readMethylation(writeReads(
    simulateReads(`colnames<-`(blood[, rep(1:6, 3)], paste0("s", 1:18)), 80),
    buildBismarkRows
  ))
  expect_identical(nrow(cellLibrary(cells, rep(colnames(blood), 3))), 1200L)
  library <- selectOptimal(cells, rep(colnames(blood), 3), 200)
  expect_match(rownames(library), "^chr[0-9]+:[0-9]+$")
  reads <- writeReads(simulateReads(mixed$betas, 80), buildBismarkRows)
  expect_lt(
    computeRmsePoints(suppressOutput(deconvolve(reads, library, "gls")), mixed$proportions),
    4
  )
})

test_that("a sample on a different build is identified, and declared builds must agree", {
  withr::local_seed(5)
  paths <- writeReads(simulateReads(mixed$betas[, 1:2], 10), buildBismarkRows)
  shiftedPath <- writeTempFile(
    joinWithTabs(cpgPositions$chr, cpgPositions$pos + 9L, cpgPositions$pos + 9L, 50, 1, 1),
    "shifted.cov"
  )
  expect_error(
    deconvolve(c(paths, shiftedPath), blood, positions = cpgPositions),
    "shifted",
    class = "methprism_error_genome"
  )
  declared <- writeTempFile(c("##genome=GRCh38", readLines(paths[1])))
  deconvolveOnBuild <- function(genome) {
    deconvolve(declared, blood, positions = structure(cpgPositions, genome = genome))
  }
  expect_identical(deconvolveOnBuild("BSgenome.Hsapiens.UCSC.hg38"), deconvolveOnBuild(NULL))
  for (genome in c("hg19", "mm10", "rn6")) {
    expect_error(deconvolveOnBuild(genome), "genome build", class = "methprism_error_genome")
  }
  expect_error(readMethylation(declared, genome = "hg19"), class = "methprism_error_genome")
})

test_that("the interval join equals a comparison of each key with each interval", {
  withr::local_seed(6)
  expectJoinMatchesR <- function(keys, first, last) {
    rows <- lapply(seq_along(first), function(i) {
      matches <- which(first[i] <= keys & keys <= last[i])
      matches[order(keys[matches])]
    })
    expect_identical(
      findKeysInIntervals(keys, first, last),
      list(rows = as.integer(unlist(rows)), targets = rep(seq_along(first), lengths(rows)))
    )
  }
  # The shuffled keys have more ascending runs than the core reorders before sorting.
  keys <- sample(c(NA, NaN, -Inf, Inf, -500:500, 2^32 + 0:500), 12000, replace = TRUE)
  first <- sample(c(-520:520, 2^32 + 0:520), 100)
  last <- c(first + sample(-2:30, 100, replace = TRUE), 5, NA, Inf)
  first <- c(first, NA, 5, -Inf)
  sortedKeys <- sort(keys, na.last = TRUE)
  for (input in list(keys, sortedKeys, sortedKeys[c(6001:12000, 1:6000)], NA_real_, numeric())) {
    expectJoinMatchesR(input, first, last)
  }
  expectJoinMatchesR(seq(1, 500, by = 3), 1:500, 1:500 + 4)
  expectJoinMatchesR(c(0, -0, 0), 0, 0)
  expectJoinMatchesR(keys, numeric(), numeric())
  expect_error(findKeysInIntervals(1, 1:2, 1), "last.len", class = "methprism_error_core")
})
