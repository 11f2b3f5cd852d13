test_that("samples are matched by name, and incomplete samples are reported", {
  fractions <- as.matrix(study$proportions)
  expected <- ewas(study$betas, ~disease, study$phenotypes, study$proportions)
  sheet <- data.frame(id = rownames(study$phenotypes), study$phenotypes, row.names = NULL)
  expect_identical(ewas(study$betas, ~disease, sheet[60:1, ], fractions[c(2:60, 1), ]), expected)
  expect_identical(
    ewas(
      newSummarizedExperiment(list(study$betas), colData = study$phenotypes),
      ~disease,
      proportions = fractions
    ),
    expected
  )
  phenotypes <- study$phenotypes
  phenotypes$disease[1:2] <- NA
  expect_snapshot(result <- ewas(study$betas, ~disease, phenotypes, replace(fractions, 3, NA)))
  expect_identical(result, ewas(study$betas[, -(1:3)], ~disease, phenotypes, fractions))
})
