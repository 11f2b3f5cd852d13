# Fixtures for sample matching, based on the 60 samples of `study` in helper-data.R.

sampleShuffle <- withr::with_seed(1, sample.int(60))

buildShuffledSheet <- function(ids, table = study$phenotypes) {
  data.frame(id = ids, table, row.names = NULL)[sampleShuffle, ]
}

runRenamedEwas <- function(
  ids,
  data,
  proportions = unname(as.matrix(study$proportions)),
  design = ~disease
) {
  result <- suppressMessages(ewas(`colnames<-`(study$betas, ids), design, data, proportions))
  # The `contrast` and `baseline` columns depend on the variable names in `design`.
  labels <- c("contrast", "baseline")
  if (!missing(design)) {
    result[labels] <- runBaselineEwas()[labels]
  }
  result
}

runBaselineEwas <- function() ewas(study$betas, ~disease, study$phenotypes, study$proportions)

expectSampleMatchError <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "methprism_error_match")
}
