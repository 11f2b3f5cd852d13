test_that("probes and projections equal minfi's on real cells", {
  expected <- readPeerValues("minfi")
  loadExperiment <- function(name) {
    with(readRealData(name), newSummarizedExperiment(list(Beta = beta), colData = pheno))
  }
  purified <- loadExperiment("blood_purified")
  expect_equal(
    pickCompProbes(purified, numProbes = 10, probeSelect = "both"),
    expected$pick_blood_both_10,
    tolerance = 1e-10
  )
  expect_equal(
    pickCompProbes(purified, numProbes = 10, probeSelect = "any"),
    expected$pick_blood_any_10,
    tolerance = 1e-10
  )
  expect_equal(
    pickCompProbes(loadExperiment("brain_purified")),
    expected$pick_brain_both_50,
    tolerance = 1e-10
  )

  means <- as.matrix(cellLibrary(purified))
  mixtures <- readRealData("blood_mixtures")$beta
  expect_equal(projectCellType(mixtures, means), expected$project, tolerance = 1e-10)
  expectClose(projectCellType(mixtures, means, lessThanOne = TRUE), expected$project_lessThanOne)
  expectClose(projectCellType(mixtures, means, nonnegative = FALSE), expected$project_unconstrained)
  incompleteBetas <- mixtures[rownames(means), ]
  incompleteBetas[seq(1, length(incompleteBetas), 7)] <- NA
  expectClose(deconvolve(incompleteBetas, means, "qp"), expected$project_holes)
})

test_that("the table of all CpGs is an analysis of variance", {
  table <- pickCompProbes(
    newSummarizedExperiment(list(sorted$betas), colData = list(CellType = sorted$cellType)),
    c("C", "A", "B"),
    5
  )$compTable
  tests <- apply(sorted$betas[1:200, 1:15], 1, function(y) {
    unlist(oneway.test(y ~ sorted$cellType[1:15], var.equal = TRUE)[c(1, 3)])
  })
  expectClose(table[1:200, 1:2] / t(tests), rep(1, 400))
  expect_named(table, c("Fstat", "p.value", "C", "A", "B", "low", "high", "range"))
})

test_that("contrasts combine the reference's columns", {
  contrasts <- rbind(lymphoid = rep(c(0.25, 0), c(4, 2)), Mono = diag(6)[5, ], Neu = diag(6)[6, ])
  expect_identical(
    projectCellType_CP(mixed$betas, blood, contrasts),
    round(projectCellType(mixed$betas, tcrossprod(blood, contrasts)), 4)
  )
})
