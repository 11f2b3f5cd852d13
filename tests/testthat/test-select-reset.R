test_that("RESET is reproducible from a seed, and records its search trace", {
  runReset <- function(seed, cells = sorted, ...) {
    withr::with_seed(seed, selectReset(cells$betas, cells$cellType, iterations = 3000, ...))
  }
  # The search is serial. Candidate ranking is parallel for 100,000 or more values.
  largeCells <- withr::with_seed(1, simulatePurified(20000, 4, 5))
  expect_identical(withThreads(3, runReset(1, largeCells)), withThreads(1, runReset(1, largeCells)))
  library <- runReset(1, size = 40)
  expect_false(identical(runReset(2, size = 40)$means, library$means))
  expect_equal(library$score, modifiedDSC(library))
  expect_gt(library$score, 2 * library$trace$score[1])
  expect_false(is.unsorted(library$trace$best))
  expect_equal(sum(library$weights), 1)
  expect_setequal(
    names(library$weights),
    rownames(selectLegacy(sorted$betas, sorted$cellType, 300, "t"))
  )

  expect_identical(nrow(runReset(1)), as.integer(round(0.3 * length(library$weights))))
  rangeLibrary <- runReset(1, size = c(20, 60), distance = "manhattan")
  expect_identical(range(rangeLibrary$trace$size), c(20, 60))
  expect_equal(rangeLibrary$score, modifiedDSC(rangeLibrary, distance = "manhattan"))
})

test_that("RESET gives the same library on every processor", {
  # `betas` are exact binary fractions, so they do not depend on the platform's math library.
  betas <- outer(1:300, 1:12, function(i, j) {
    ((i * 37 + i^2 * ((j - 1) %/% 4) * 11) %% 101 * 9 + (i * j^2 * 7) %% 97) / 1024
  })
  rownames(betas) <- paste0("cg", 1:300)
  library <- withr::with_seed(1, selectReset(betas, rep(1:3, each = 4), 8, 60, 5000))
  expect_snapshot(writeLines(c(
    paste(rownames(library), collapse = " "),
    sprintf("%.17g", library$score)
  )))
})

test_that("RESET's denominator excludes two-sample types, and `logWeights` stay finite", {
  withr::local_seed(4)
  betas <- sorted$betas[1:300, 1:17]
  betas[, 17] <- betas[, 16] + 1e-6
  library <- selectReset(betas, sorted$cellType[1:17], 10, 20, iterations = 1e6)
  expect_lt(library$score, modifiedDSC(library) / 100)
  expect_true(all(is.finite(library$logWeights)))
  expect_lt(min(library$logWeights), -710)
})
