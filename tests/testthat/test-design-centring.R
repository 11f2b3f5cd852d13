test_that("a tested term is estimated at the mean of its numeric moderators", {
  table <- transform(buildNestedPhenotypes(), bmi = replace(bmi, 1:10, NA))
  centred <- table
  for (name in c("age", "bmi", "smoker")) {
    centred[[name]] <- table[[name]] - mean(table[[name]][-(1:10)])
  }
  designs <- c(
    ~ disease * age + bmi,
    ~ disease * age * bmi,
    ~ disease * smoker + bmi,
    ~ disease * bmi * sex,
    ~ disease / bmi
  )
  for (design in designs) {
    expect_equal(
      estimateTestedColumns(selectTestContrasts(design, "diseasecase", table)),
      estimateFirstCpgWithLm(design, "diseasecase", centred)
    )
  }
  expect_equal(
    estimateTestedColumns(selectTestContrasts(~ age * bmi, c("age", "bmi"), table)),
    vapply(
      c("age", "bmi"),
      estimateFirstCpgWithLm,
      1,
      design = ~ age * bmi,
      table = centred,
      USE.NAMES = FALSE
    )
  )
  expect_equal(
    estimateTestedColumns(selectTestContrasts(~ disease * age * bmi, "disease:age", table)),
    estimateFirstCpgWithLm(~ disease * age * bmi, "diseasecase:age", centred)
  )
  expect_equal(
    estimateTestedColumns(selectTestContrasts(~ disease * age, "disease:age")),
    estimateFirstCpgWithLm(~ disease * age, "diseasecase:age")
  )
  expect_error(selectTestContrasts(~ disease + disease:age:bmi, "disease"), "lower-order")
})

test_that("contrast labels include the moderators' values", {
  table <- transform(buildNestedPhenotypes(), age = rep(c(40, 61), 30))
  table$`sex code` <- table$sex
  getLabels <- function(design, coef = "disease") selectTestContrasts(design, coef, table)$labels
  expect_identical(getLabels(~ disease * age), "diseasecase at mean age (50.5)")
  expect_identical(getLabels(~ disease * age, "disease:age"), "diseasecase:age")
  expect_identical(getLabels(~ disease * age, "age"), "age at disease = control")
  expect_identical(getLabels(~ disease + age * sex), "diseasecase")
  expect_identical(getLabels(~ disease * poly(bmi, 2)), "diseasecase at mean poly(bmi, 2)")
  expect_identical(getLabels(~ disease * scale(bmi)), "diseasecase at mean scale(bmi) (0)")
  expect_identical(
    getLabels(~ disease * age * `sex code`),
    "diseasecase at mean age (50.5) and sex code = F"
  )
  expect_identical(
    getLabels(~ disease * C(sex, sum)),
    "diseasecase at the average of the levels of C(sex, sum)"
  )
  expect_identical(selectTestContrasts(~`sex code`, "sex code", table)$baselines, "F")
})

test_that("the slope of a tested variable with polynomial terms is reported at its mean", {
  phenotypes <- buildNestedPhenotypes()
  results <- suppressOutput(ewas(
    study$betas,
    ~ age + I(age^2) + I(age^3),
    phenotypes,
    coef = "age"
  ))
  centred <- phenotypes$age - mean(phenotypes$age)
  expectClose(
    results$betaEstimate[1],
    coef(lm(study$betas[1, ] ~ poly(centred, 3, raw = TRUE)))[[2]]
  )
  expect_match(results$contrast[1], "^age at mean age")
})
