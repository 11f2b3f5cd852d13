test_that("`.` excludes the sample name column, and removed columns are not checked", {
  table <- cbind(study$phenotypes, sample = colnames(study$betas), notes = c("a", "A", ""))
  rownames(table) <- NULL
  expect_identical(
    ewas(study$betas, ~ . - notes, table, coef = "disease"),
    ewas(study$betas, ~ disease + age, table, coef = "disease")
  )
})

test_that("a column of a matrix in `data` can be a term", {
  ages <- c(44, 35, 73, 51, 62, 29, 58, 47, 66, 39, 55, 70, 41, 33)
  table <- data.frame(scores = I(cbind(ages, ages^2)))
  expect_equal(unname(buildTestDesign(~ scores[, 2], table)$matrix[, 2]), ages^2)
})
