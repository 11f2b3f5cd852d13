betas <- pmin(pmax(mixed$betas, 0.001), 0.999)
# With "qp", uniform coverage gives the same result as unweighted betas.
expected <- deconvolve(betas, blood, "qp")
mValues <- log2(betas / (1 - betas))
reads <- list(
  methylated = 1000 * betas,
  coverage = 1000 + 0 * betas,
  unmethylated = 1000 * (1 - betas)
)

test_that("assays are recognised by name, and M with U or coverage is read as counts", {
  layouts <- list(
    list(M = reads$methylated, U = reads$unmethylated),
    list(coverage = reads$coverage, M = reads$methylated),
    list(unmethylated = reads$unmethylated, methylated = reads$methylated),
    list(CN = 9 + betas, M = mValues),
    list(M = mValues, beta = betas),
    list(anything = betas)
  )
  for (assays in layouts) {
    expectClose(deconvolve(newSummarizedExperiment(assays), blood, "qp"), expected)
  }
})

test_that("ambiguous assay names are an error unless `assay` is specified", {
  ambiguousCases <- list(
    list(list(raw = betas^2, normalised = betas), "normalised"),
    list(list(betas^2, betas), 2),
    list(list(M = betas), c(betas = "M")),
    list(
      list(M = reads$methylated, total = reads$coverage),
      c(coverage = "total", methylated = "M")
    ),
    list(
      list(a = reads$unmethylated, b = reads$methylated),
      c(methylated = "b", unmethylated = "a")
    ),
    list(list(logit = mValues, p = 0 * betas), c(mValues = "logit"))
  )
  for (case in ambiguousCases) {
    x <- newSummarizedExperiment(case[[1]])
    expect_error(deconvolve(x, blood), class = "methprism_error_assay")
    expectClose(deconvolve(x, blood, "qp", assay = case[[2]]), expected)
  }
  x <- newSummarizedExperiment(list(Beta = betas^2, adjusted = betas))
  ages <- data.frame(age = 1:12)
  expect_identical(ewas(x, ~age, ages, assay = "adjusted"), ewas(betas, ~age, ages))
  expect_snapshot(error = TRUE, {
    deconvolve(newSummarizedExperiment(list(raw = betas, normalised = betas)), blood)
    deconvolve(x, blood, assay = "beta")
    deconvolve(x, blood, assay = c("Beta", "adjusted"))
    deconvolve(betas, blood, assay = "Beta")
  })
})

test_that("every function with betas and a `BPPARAM` argument has an `assay` argument", {
  arguments <- lapply(mget(getNamespaceExports("methprism"), asNamespace("methprism")), formals)
  withoutAssay <- Filter(
    function(parameters) "BPPARAM" %in% names(parameters) && !"assay" %in% names(parameters),
    arguments
  )
  expect_setequal(names(withoutAssay), c("preprocessArrays", "detectionPValues", "arrayQuality"))
})
