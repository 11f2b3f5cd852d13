buildTestDesign <- function(design, table) {
  buildModelDesign(design, alignPhenotypes(table, newSampleIndex(NULL, nrow(table), "x")))
}

# Returns the phenotypes of `study` with extra covariates, in which `slide` is nested in `plate`.
buildNestedPhenotypes <- function() {
  withr::with_seed(1, {
    transform(
      study$phenotypes,
      plate = rep(1:2, 30),
      slide = rep(1:6, 10),
      sex = sample(c("F", "M"), 60, TRUE),
      smoker = stats::rbinom(60, 1, 0.4),
      bmi = stats::rnorm(60, 25, 3),
      ward = "w"
    )
  })
}

selectTestContrasts <- function(design, coef, table = buildNestedPhenotypes()) {
  phenotypes <- alignPhenotypes(table, newSampleIndex(rownames(table), nrow(table), "x"))
  suppressMessages(selectContrasts(buildModelDesign(design, phenotypes), coef))
}

# Returns the least-squares estimates of the tested columns at the first CpG.
estimateTestedColumns <- function(contrasts) {
  columns <- cbind(contrasts$tested, contrasts$nuisance)
  unname(qr.solve(columns, study$betas[1, rownames(columns)])[seq_along(contrasts$labels)])
}

estimateFirstCpgWithLm <- function(design, coefficient, table = buildNestedPhenotypes()) {
  table$beta <- study$betas[1, ]
  stats::coef(stats::lm(stats::update(design, beta ~ .), table))[[coefficient]]
}
