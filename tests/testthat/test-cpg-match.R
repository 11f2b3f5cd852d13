expected <- deconvolve(mixed$betas, blood)

test_that("rows are matched by name, or by row order without names", {
  expect_identical(deconvolve(rbind(cg1 = 0.5, mixed$betas[600:1, ]), blood), expected)
  expect_identical(deconvolve(`rownames<-`(mixed$betas, NULL), blood), expected)
  expect_identical(deconvolve(mixed$betas, `rownames<-`(blood, NULL)), expected)
  expect_snapshot(deconvolve(unname(mixed$betas[-1, ]), blood), error = TRUE)
})

test_that("absent CpGs are reported, and are an error if cell types become inseparable", {
  isKept <- seq_len(600) %% 10 != 0
  expect_snapshot(estimates <- deconvolve(mixed$betas[isKept, ], blood))
  expect_identical(estimates, deconvolve(mixed$betas[isKept, ], blood[isKept, ]))

  withr::local_seed(1)
  means <- cbind(
    blood,
    Twin = pmin(
      pmax(blood[, "NK"] + c(0.5 * sign(0.5 - blood[1:50, "NK"]), rnorm(550, 0, 0.02)), 0),
      1
    )
  )
  expect_snapshot(deconvolve(mixed$betas[-(1:50), ], means), error = TRUE)
  expect_snapshot(deconvolve(sorted$betas[1:20, ], blood), error = TRUE)
})
