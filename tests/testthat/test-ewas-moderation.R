test_that("estimates and moderated t equal limma's, with and without missing values", {
  fractions <- as.matrix(study$proportions)
  withr::local_seed(1)
  design <- model.matrix(~ disease + age + fractions[, -1], study$phenotypes)
  for (missingFraction in c(0, 0.01, 0.6)) {
    betas <- insertMissing(replace(study$betas, 1:4, c(0, 1, -0.01, 1.01)), missingFraction)
    for (scale in c("M", "beta")) {
      result <- ewas(
        betas,
        ~ disease + age,
        study$phenotypes,
        study$proportions,
        "disease",
        scale,
        standardError = if (missingFraction < 0.5) "auto" else "moderated"
      )
      fit <- limma::eBayes(limma::lmFit(if (scale == "M") computeMValues(betas) else betas, design))
      expectClose(
        result[c("estimate", "statistic", "pValue")],
        list(fit$coefficients[, 2], fit$t[, 2], fit$p.value[, 2]),
        1e-7
      )
      expectClose(result$betaEstimate, limma::lmFit(betas, design)$coefficients[, 2])
    }
  }
  expect_identical(result$cpg, rownames(betas))
  expectClose(result$fdr, p.adjust(fit$p.value[, 2], "BH"))
  expect_equal(attr(result, "pi0"), qvalue::pi0est(result$pValue)$pi0)
  expect_equal(
    attr(result, "inflation"),
    median(qchisq(result$pValue, 1, lower.tail = FALSE)) / qchisq(0.5, 1),
    tolerance = 1e-4
  )
})

test_that("a three-level factor gives limma's F statistic and an estimate per contrast", {
  site <- factor(rep(c("x", "y", "z"), 20), c("unused", "x", "y", "z"))
  result <- ewas(study$betas, ~ age + site, cbind(study$phenotypes, site), coef = "site")
  fit <- limma::eBayes(limma::lmFit(
    computeMValues(study$betas),
    model.matrix(~ age + droplevels(site), study$phenotypes)
  ))
  table <- limma::topTable(fit, 3:4, Inf, sort.by = "none")
  expectClose(
    result[c("estimate.sitey", "estimate.sitez", "statistic", "pValue")],
    unname(as.matrix(table[c(1, 2, 4, 5)]))
  )
})
