getFitMatrices <- function(fit) unclass(fit)[1:2]

test_that("factorizations equal RefFreeEWAS's on real blood", {
  betas <- readRealData("hnscc_blood")$beta
  expected <- readPeerValues("reffreeewas")
  expect_equal(
    RefFreeCellMixInitialize(betas, K = 3, method = "ward.D"),
    expected$start_ward_3,
    tolerance = 1e-10
  )
  expect_identical(RefFreeCellMixInitializeBySVD(betas)[, 1:4], expected$start_svd)
  fit <- suppressOutput(RefFreeCellMix(betas, K = 3))
  expect_equal(getFitMatrices(fit), expected$fit_3, tolerance = 1e-8)
  expectClose(
    getFitMatrices(suppressOutput(RefFreeCellMix(betas[1:300, ], K = 3, Yfinal = betas))),
    expected$fit_final,
    1e-6
  )
  expectClose(
    suppressOutput(factorize(betas, 3, iterations = 10, tolerance = 0))[c(
      "methylomes",
      "proportions"
    )],
    expected$fit_3,
    1e-6
  )
  array <- suppressOutput(RefFreeCellMixArray(betas, Klist = 1:4))
  expect_equal(lapply(array, getFitMatrices), expected$array, tolerance = 1e-8)
  expectClose(deviance(fit, betas), expected$deviance, 1e-3)
  expectClose(
    deviance(fit, betas, bootstrapIterations = 5, bootstrapIndices = expected$draw),
    expected$deviance_draw,
    1e-3
  )
  boots <- withr::with_seed(1, RefFreeCellMixArrayDevianceBoots(array, betas, R = 3))
  expectClose(boots, expected$boots, 1e-3)
  expect_identical(dimnames(boots), dimnames(expected$boots))
})

test_that("ImputeByMean() and SVDwithMissing() accept any numbers and never transpose", {
  values <- withr::with_seed(4, insertMissing(t(100 * mixed$betas), 0.01))
  imputed <- ifelse(is.na(values), rowMeans(values, TRUE), values)
  expect_equal(ImputeByMean(values), imputed)
  for (matrix in list(values, t(values))) {
    decomposition <- SVDwithMissing(matrix)
    expectClose(with(decomposition, u %*% (d * t(v))), ImputeByMean(matrix), 1e-7)
    expectClose(decomposition$d, svd(ImputeByMean(matrix))$d, 1e-6)
  }
})
