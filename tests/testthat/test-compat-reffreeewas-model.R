test_that("the 2014 model and its dimensions equal RefFreeEWAS's on real blood", {
  data <- readRealData("hnscc_blood")
  design <- as.matrix(data$pheno)
  expected <- readPeerValues("reffreeewas")
  expectClose(
    RefFreeEwasModel(data$beta, design, 3, smallOutput = TRUE)[names(expected$ewas_model_3)],
    expected$ewas_model_3,
    1e-6
  )
  residuals <- t(qr.resid(qr(design), t(na.omit(data$beta))))
  expectClose(EstDimIC(residuals, 0:10), expected$dim_ic, 1e-6)
  expect_identical(EstDimRMT(residuals)$dim, expected$dim_rmt)
})

test_that("the 2014 model equals its definition, and its bootstrap always terminates", {
  betas <- 10 * study$betas[1:100, ]
  design <- model.matrix(~disease, study$phenotypes)
  model <- RefFreeEwasModel(betas, design, 3)
  fit <- lm(t(betas) ~ 0 + design)
  loadings <- svd(cbind(t(coef(fit)), t(resid(fit))), 3)$u
  expectClose(model$Beta, unname(resid(lm(t(coef(fit)) ~ 0 + loadings))))
  boots <- withr::with_seed(5, BootRefFreeEwasModel(model, 2))
  expectClose(
    boots[seq_along(model$Beta)],
    RefFreeEwasModel(withr::with_seed(5, BootOneRefFreeEwasModel(model)), design, 3)$Beta
  )

  betas[1, -c(1:3, 58:60)] <- NA
  boots <- withr::with_seed(6, BootRefFreeEwasModel(RefFreeEwasModel(betas, design, 3), 30))
  expect_true(anyNA(boots[1, , , ]) && !anyNA(boots[-1, , , ]))
  expect_error(
    RefFreeEwasModel(betas, cbind(design, duplicate = design[, 2]), 3),
    "duplicate",
    class = "methprism_error_design"
  )
})
