test_that("a design that cannot be estimated names the aliased terms", {
  phenotypes <- transform(
    study$phenotypes,
    plate = rep(c("p1", "p2"), each = 30),
    months = 12 * age,
    ward = "w"
  )
  expect_snapshot(error = TRUE, {
    ewas(study$betas, ~ disease + plate, phenotypes, coef = "disease")
    ewas(study$betas, ~disease, phenotypes, cbind(Neu = as.numeric(phenotypes$disease)))
    ewas(study$betas, ~ disease + ward, phenotypes, coef = "ward")
    ewas(study$betas, ~ disease + age, phenotypes)
    ewas(study$betas, ~smoking, phenotypes)
    ewas(study$betas, ~disease, phenotypes[-5, ])
  })
})

test_that("redundant adjustment terms are dropped, in any order", {
  expected <- estimateFirstCpgWithLm(~ disease + factor(slide), "diseasecase")
  for (design in c(
    ~ disease + plate + slide,
    ~ slide + ward + plate + disease,
    ~ disease + plate / slide
  )) {
    contrasts <- selectTestContrasts(design, "disease")
    expect_equal(estimateTestedColumns(contrasts), expected)
    expect_identical(ncol(contrasts$nuisance), 6L)
    expect_identical(colnames(contrasts$nuisance)[1], "(Intercept)")
  }
})

test_that("a tested term that is confounded is an error, in any order", {
  for (design in c(~ plate + slide, ~ slide + plate)) {
    for (coef in c("plate", "slide")) {
      expect_error(selectTestContrasts(design, coef), class = "methprism_error_design")
    }
  }
})

test_that("testComposition() and confounders drop redundant columns, with one message", {
  table <- transform(buildNestedPhenotypes(), plate = factor(plate), slide = factor(slide))
  runCompositionTest <- function(design) {
    withr::with_seed(
      1,
      testComposition(list(study$proportions), design, table, c("disease", "age"), 20)
    )
  }
  result <- evaluate_promise(runCompositionTest(~ disease + age + plate + slide))
  expect_length(result$messages, 1)
  expect_equal(result$result, runCompositionTest(~ disease + age + slide))
  runFactorize <- function(confounders) {
    withr::with_seed(
      1,
      suppressMessages(
        factorize(study$betas, 2, confounders = confounders, data = table),
        "methprism_message_impure"
      )
    )$proportions
  }
  expect_message(fit <- runFactorize(~ plate + slide), class = "methprism_message_redundant")
  expect_equal(fit, runFactorize(~slide))
})
