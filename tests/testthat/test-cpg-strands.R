test_that("the strands of a CpG are merged, and adjacent CpGs are not", {
  computeMergedBetas <- function(pos, methylated) {
    path <- writeTempFile(joinWithTabs(
      "chr1",
      pos,
      pos,
      10 * methylated,
      methylated,
      10 - methylated
    ))
    as.matrix(cellLibrary(rep(path, 4), c("A", "A", "B", "B")))[, "A"]
  }
  expect_equal(computeMergedBetas(100:103, c(10, 8, 0, 2)), c("chr1:100" = 0.9, "chr1:102" = 0.1))
  expect_equal(computeMergedBetas(101:103, c(10, 0, 2)), c("chr1:100" = 1, "chr1:102" = 0.1))
  expect_equal(computeMergedBetas(100:102, c(10, 8, 0)), c("chr1:100" = 0.9, "chr1:102" = 0))
  expect_equal(computeMergedBetas(101:102, c(10, 0)), c("chr1:101" = 1, "chr1:102" = 0))
  expect_length(computeMergedBetas(101:103, c(5, 5, 5)), 3)
})

test_that("adjacent keys are found in key order, each at its first index", {
  withr::local_seed(1)
  for (keys in list(sample(c(NA, 1:300), 400, replace = TRUE) + 2^32, c(1, 3), numeric())) {
    lowerKeys <- sort(intersect(keys, keys - 1))
    expect_identical(
      callCore(core_find_adjacent_keys, keys),
      list(lower = match(lowerKeys, keys), upper = match(lowerKeys + 1, keys))
    )
  }
})

test_that("a run of adjacent keys is paired only if exactly one pairing is concordant", {
  withr::local_seed(2)
  keys <- sample(c(NA, NA, sample(1000, 1200, replace = TRUE))) + 2^32
  bases <- sort(unique(keys))
  upperKeys <- intersect(bases, bases + 1)
  isDiscordant <- runif(length(upperKeys)) < 0.3
  reverseKeys <- lapply(split(bases, cumsum(!bases %in% upperKeys)), function(run) {
    pairings <- list(run[seq_along(run) %% 2 == 0])
    if (length(run) %% 2 == 1) {
      pairings <- c(pairings, list(run[seq_along(run) %% 2 == 1]))
    }
    pairings <- Filter(function(pairing) !any(pairing %in% upperKeys[isDiscordant]), pairings)
    if (length(pairings) == 1) pairings[[1]]
  })
  expect_identical(
    callCore(core_infer_reverse_strands, keys, isDiscordant),
    replace(as.integer(keys %in% unlist(reverseKeys)), is.na(keys), NA)
  )
  expect_identical(callCore(core_infer_reverse_strands, numeric(), logical()), integer())
  expect_error(
    callCore(core_infer_reverse_strands, keys, isDiscordant[-1]),
    "is_discordant",
    class = "methprism_error_core"
  )
})

test_that("the chi-squared statistic is summed over the samples in which it is defined", {
  withr::local_seed(3)
  simulateCounts <- function(rowCount) {
    coverage <- matrix(as.double(rpois(3 * rowCount, 3)), rowCount)
    list(fractions = rbinom(length(coverage), coverage, 0.7) / coverage, coverage = coverage)
  }
  # 5000 rows span two parallel tasks.
  x <- simulateCounts(5000)
  y <- simulateCounts(5000)
  pooled <- (x$fractions * x$coverage + y$fractions * y$coverage) / (x$coverage + y$coverage)
  chiSquares <- (x$fractions - y$fractions)^2 /
    (pooled * (1 - pooled) * (1 / x$coverage + 1 / y$coverage))
  expect_equal(
    callCore(core_sum_chi_squares, x, y),
    list(
      statistic = rowSums(chiSquares, na.rm = TRUE),
      degreesOfFreedom = rowSums(!is.na(chiSquares))
    ),
    tolerance = 1e-14
  )
  expect_error(
    callCore(core_sum_chi_squares, x, simulateCounts(2)),
    "reads.nrows",
    class = "methprism_error_core"
  )
})
