test_that("subsetting keeps the fields consistent and recomputes the derived fields", {
  withr::local_seed(4)
  library <- selectOptimal(sorted$betas, sorted$cellType, 80)
  rows <- seq(79, 1, -4)
  librarySubset <- library[rows, c("D", "A", "B")]
  expected <- cellLibrary(
    sorted$betas,
    sorted$cellType,
    rownames(librarySubset),
    colnames(librarySubset)
  )
  expect_identical(
    librarySubset[c("means", "replicates", "cellType")],
    expected[c("means", "replicates", "cellType")]
  )
  expect_identical(
    deconvolve(sorted$betas, librarySubset, "gls"),
    deconvolve(sorted$betas, expected, "gls")
  )

  rowSubset <- library[rows, ]
  noise <- rowSubset$noise
  covariance <- diag(rowSums(noise$variances) / 10 + 0.015^2) + tcrossprod(noise$loadings)
  information <- crossprod(rowSubset$means, solve(covariance, rowSubset$means)) + diag(4)
  expect_equal(rowSubset$predictedError, sqrt(mean(diag(solve(information)))))
  expect_true(all(abs(rowSubset$heldOutErrors$gls) > 2 * abs(library$heldOutErrors$gls)))
  expect_equal(summary(library[80:1, 4:1])$types[4:1, ], summary(library)$types, ignore_attr = TRUE)

  reset <- selectReset(sorted$betas, sorted$cellType, 40, iterations = 100)
  expect_identical(head(reset)$score, modifiedDSC(reset$replicates[1:6, ], sorted$cellType))
  expect_null(suppressWarnings(designPanel(sorted$betas, sorted$cellType))[-1, ]$gap)
  expect_snapshot(head(bundledLibrary("bloodEPIC")[, 5:6], 2))
})

test_that("renaming updates the sample labels, and invalid modifications are rejected", {
  library <- cellLibrary(sorted$betas[1:200, ], sorted$cellType)
  renamed <- `colnames<-`(library, c("B", "A", "T cell", "D"))
  expect_identical(
    deconvolve(sorted$betas, renamed, "gls"),
    setNames(deconvolve(sorted$betas, library, "gls"), colnames(renamed))
  )
  corrupted <- library
  corrupted$means <- corrupted$means[1:100, ]
  expect_snapshot(error = TRUE, {
    library[, "Gran"]
    library[201, ]
    library[c(1, 1), ]
    colnames(library)[2] <- "A"
    deconvolve(sorted$betas, corrupted)
  })
})
