test_that("library means exclude missing values", {
  withr::local_seed(1)
  betas <- insertMissing(sorted$betas[1:200, ], 0.05)
  library <- cellLibrary(betas, sorted$cellType)
  expect_equal(
    as.matrix(library),
    sapply(c(A = "A", B = "B", C = "C", D = "D"), function(type) {
      rowMeans(betas[, sorted$cellType == type], TRUE)
    })
  )
  expect_identical(as.data.frame(library), as.data.frame(as.matrix(library)))
  expect_identical(
    dimnames(cellLibrary(betas, sorted$cellType, rownames(betas)[9:7], c("C", "A"))),
    list(rownames(betas)[9:7], c("C", "A"))
  )
  expect_snapshot(library)
})

test_that("results contain only base R data and have a format version", {
  withr::local_seed(2)
  results <- suppressOutput(list(
    selectReset(sorted$betas, sorted$cellType, 20, iterations = 10),
    selectOptimal(sorted$betas, sorted$cellType, 20),
    factorize(mixed$betas, 2),
    chooseK(mixed$betas, 1:2, 2),
    calibrateProportions(mixed$proportions^1.2, mixed$proportions)
  ))
  isBaseData <- function(x) {
    !isS4(x) &&
      all(vapply(attributes(x), is.vector, TRUE)) &&
      if (is.list(x)) all(vapply(x, isBaseData, TRUE)) else is.atomic(x) || is.null(x)
  }
  for (result in results) {
    expect_true(isBaseData(result))
    expect_identical(result$formatVersion, 2L)
  }
  results[[1]]$formatVersion <- 3L
  expect_error(
    deconvolve(sorted$betas, results[[1]]),
    "later release",
    class = "methprism_error_argument"
  )
})
