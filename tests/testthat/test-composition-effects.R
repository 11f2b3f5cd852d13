fractions <- as.matrix(study$proportions)
data <- data.frame(
  study$phenotypes,
  site = rep(c("x", "y", "z"), 20),
  family = rep(1:24, rep(1:4, 6))
)
drawDirichlet <- function(sampleCount, alpha) {
  proportions(
    matrix(rgamma(sampleCount * length(alpha), rep(alpha, each = sampleCount)), sampleCount),
    1
  )
}

test_that("estimates equal lm()'s, and standard errors and df equal clubSandwich's", {
  skip_if_not_installed("clubSandwich")
  for (block in list(NULL, "family")) {
    effects <- compositionEffects(fractions, ~ site + age, data, "site", block)
    for (type in colnames(fractions)) {
      fit <- lm(fractions[, type] ~ site + age, data)
      expected <- clubSandwich::conf_int(
        fit,
        "CR2",
        cluster = if (is.null(block)) 1:60 else data$family,
        p_values = TRUE
      )[2:3, ]
      expectClose(
        effects[effects$cellType == type, c("estimate", "se", "df", "lower", "upper", "pValue")],
        unname(as.matrix(expected[c("beta", "SE", "df", "CI_L", "CI_U", "p_val")]))
      )
    }
  }
  expect_identical(unique(effects[c("contrast", "baseline")])$contrast, c("sitey", "sitez"))
  expect_equal(effects$overallPValue[1], min(12 * sort(effects$pValue) / 1:12))
})

test_that("two groups get Welch's standard error, whatever the order of the samples", {
  effects <- compositionEffects(fractions, ~disease, data)
  expectClose(effects$se, unname(apply(fractions, 2, function(y) t.test(y ~ data$disease)$stderr)))
  expect_equal(compositionEffects(fractions, ~disease, data[60:1, ]), effects)
  expect_equal(suppressOutput(compositionEffects(100 * fractions, ~disease, data)), effects)
})

test_that("intervals have nominal coverage when a small group has a higher or lower variance", {
  withr::local_seed(1)
  alpha <- c(3, 5, 2, 2, 3, 15)
  for (concentrationScale in c(0.5, 3)) {
    isCovered <- replicate(250, {
      effects <- compositionEffects(
        rbind(drawDirichlet(200, alpha), drawDirichlet(40, concentrationScale * alpha)),
        ~group,
        data.frame(group = rep(0:1, c(200, 40)))
      )
      effects$lower < 0 & effects$upper > 0
    })
    expect_lt(abs(mean(isCovered) - 0.95), 0.02)
  }
})

test_that("ratios are log2 differences, with a warning if they depend on `detectionLimit`", {
  nlr <- list(NLR = list("Neu", c("CD4T", "CD8T", "NK", "Bcell")))
  effects <- compositionEffects(
    fractions,
    ~disease,
    data,
    scale = "logRatio",
    ratios = nlr,
    detectionLimit = 1e-9
  )
  ratios <- cbind(
    fractions / (1 - fractions),
    fractions[, "Neu"] / rowSums(fractions[, nlr$NLR[[2]]])
  )
  expectClose(effects$estimate, unname(coef(lm(log2(ratios) ~ data$disease))[2, ]))
  expect_identical(effects$sensitivity, rep(0, 7))
  absent <- replace(fractions, cbind(which(data$disease == "case"), 3), 0)
  expect_warning(
    compositionEffects(absent, ~disease, data, scale = "logRatio"),
    colnames(fractions)[3],
    class = "methprism_warning_zeros"
  )
  expect_identical(
    compositionEffects(absent, ~disease, data)$estimate,
    compositionEffects(absent, ~disease, data, detectionLimit = 0.05)$estimate
  )
  expect_error(
    compositionEffects(fractions, ~disease, data, ratios = list(a = list("Gran", "NK"))),
    class = "methprism_error_cellType"
  )
  expect_error(
    compositionEffects(fractions, ~disease, data, ratios = list("Neu")),
    class = "methprism_error_argument"
  )
})

test_that("the p-value is NA where the variance is not estimable", {
  effects <- compositionEffects(cbind(fractions, Eos = 0), ~disease, data)
  expect_identical(is.na(effects$pValue), effects$cellType == "Eos")
  expect_true(all(is.na(compositionEffects(fractions, ~one, data.frame(one = 1:60 == 1))$pValue)))
  expect_true(all(is.na(compositionEffects(fractions, ~disease, data, block = "disease")$pValue)))
  expect_error(
    compositionEffects(fractions, ~ disease + (1 | family), data),
    "block =",
    class = "methprism_error_design"
  )
})
