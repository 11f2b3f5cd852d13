computePairwiseDifferences <- function(means) apply(means, 1, function(row) c(dist(row)))

test_that("a panel has lp_solve's optimal size, and respects `required` and `forbidden`", {
  skip_if_not_installed("lpSolve")
  means <- cellLibrary(sorted$betas, sorted$cellType)$means
  coverMatrix <- computePairwiseDifferences(means) >= 0.5
  expect_snapshot(panel <- designPanel(sorted$betas, sorted$cellType, 0.5, 4))
  expect_equal(
    nrow(panel),
    lpSolve::lp("min", rep(1, 3000), coverMatrix + 0, ">=", rep(4, 6), all.bin = TRUE)$objval
  )
  expect_identical(panel$gap, 0L)

  constrainedPanel <- suppressWarnings(designPanel(
    sorted$betas,
    sorted$cellType,
    0.5,
    4,
    "cg00000001",
    rownames(panel),
    cpgs = rownames(means)[1:2000]
  ))
  expect_true(all(rownames(constrainedPanel) %in% rownames(means)[1:2000]))
  expect_identical(
    intersect(rownames(constrainedPanel), c("cg00000001", rownames(panel))),
    "cg00000001"
  )
  expect_true(all(rowSums(coverMatrix[, rownames(constrainedPanel)]) >= 4))
  expect_snapshot(
    designPanel(sorted$betas, c(sorted$cellType[1:15], "D", "D", "D", "E", "E")),
    error = TRUE
  )
})

test_that("a search that reaches `timeLimit` returns a valid panel and its optimality gap", {
  withr::local_seed(7)
  means <- matrix(runif(3000 * 16), 3000)
  panel <- suppressWarnings(suppressOutput(designPanel(
    means[, rep(1:16, 2)],
    rep(1:16, 2),
    0.7,
    2,
    timeLimit = 0
  )))
  expect_true(all(rowSums(computePairwiseDifferences(panel$means) >= 0.7) >= 2))
  expect_gt(panel$gap, 0)
  expect_identical(panel$bound + panel$gap, nrow(panel))
})
