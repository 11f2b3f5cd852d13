test_that("each scale has a matching estimate, standard error and confidence limits", {
  results <- ewas(study$betas, ~disease, study$phenotypes)
  effectNames <- c("estimate", "se", "lower", "upper")
  expect_identical(extractEffects(results, "M")[effectNames], results[effectNames])
  effects <- extractEffects(results)
  fit <- lm(study$betas[3, ] ~ disease, study$phenotypes)
  expectClose(effects[3, effectNames], unname(c(coef(summary(fit))[2, 1:2], confint(fit)[2, ])))
  expect_named(effects, c("cpg", effectNames, "scale", "contrast", "baseline", "samples"))
  expect_identical(c(results$scale[1], effects$scale[1]), c("M", "beta"))

  path <- withr::local_tempfile(fileext = ".csv")
  write.csv(results, path)
  expect_equal(extractEffects(read.csv(path)), effects)
})

test_that("an unavailable scale and a joint test are errors", {
  betaResults <- ewas(study$betas, ~disease, study$phenotypes, scale = "beta")
  expect_identical(extractEffects(betaResults)$se, betaResults$se)
  expect_error(extractEffects(betaResults, "M"), class = "methprism_error_scale")

  data <- data.frame(site = rep(c("x", "y", "z"), 20))
  jointResults <- ewas(study$betas, ~site, data)
  expect_error(extractEffects(jointResults), "sitey", class = "methprism_error_design")
  expect_equal(jointResults$se.sitez, ewas(study$betas, ~site, data, coef = "sitez")$se)
})
