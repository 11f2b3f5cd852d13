test_that("blank pair labels are an error, and are not resampled as one pair", {
  study <- withr::with_seed(1, simulateStudy(200, 20))
  model <- RefFreeEwasModel(study$betas, model.matrix(~disease, study$phenotypes), 2)
  labels <- rep(letters[1:10], 2)
  drawBootstrapSample <- function(labels) {
    withr::with_seed(1, PairsBootOneRefFreeEwasModel(model, labels))
  }
  expect_error(
    drawBootstrapSample(replace(labels, c(1, 11), "")),
    "pairID",
    class = "methprism_error"
  )
  expect_identical(drawBootstrapSample(replace(labels, 1, " a")), drawBootstrapSample(labels))
})
