test_that("the column limit is checked before the matrix is built", {
  index <- seq_len(5000)
  table <- data.frame(slide = index %% 400, well = index %% 384, batch = index %% 300)
  expect_error(
    selectTestContrasts(~ slide * well * batch, "batch", table),
    "46,080,000",
    class = "methprism_error_limit"
  )
})

test_that("every function drops redundant terms and centres interactions", {
  phenotypes <- buildNestedPhenotypes()
  phenotypes$centredAge <- phenotypes$age - mean(phenotypes$age)
  proportions <- as.matrix(study$proportions)
  analyses <- list(
    function(design) mediationByCpg(study$betas, design, phenotypes, proportions, "disease")$direct,
    function(design) {
      mediationByK(study$betas, design, phenotypes, proportions, "disease")$inflation
    },
    function(design) cellTypeEffects(study$betas, design, phenotypes, proportions, "disease")$se,
    function(design) compositionEffects(proportions, design, phenotypes, "disease")$pValue
  )
  for (runAnalysis in analyses) {
    expect_equal(
      suppressOutput(runAnalysis(~ disease * age + plate + slide)),
      suppressOutput(runAnalysis(~ disease * centredAge + factor(slide)))
    )
  }
})
