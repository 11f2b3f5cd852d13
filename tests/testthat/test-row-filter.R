test_that("a row filter skips parsing of other rows, and does not change the result", {
  largeMatrix <- rbind(
    matrix(0.5, 30000, ncol(mixed$betas), dimnames = list(paste0("cg9", 1:30000), NULL)),
    round(mixed$betas, 4)
  )
  colnames(largeMatrix) <- colnames(mixed$betas)
  lines <- replace(
    formatBetaLines(largeMatrix),
    5000,
    sub("0.5", "failed", formatBetaLines(largeMatrix)[5000], fixed = TRUE)
  )
  path <- writeTempFile(lines, "many.csv.gz")
  expect_identical(deconvolve(path, blood), deconvolve(largeMatrix, blood))
  expect_identical(assessFit(path, blood), assessFit(largeMatrix, blood))
  expect_error(readMethylation(path), "line 5,000", class = "methprism_error_file")
  expect_error(
    deconvolve(writeTempFile(replace(lines, 7000, "cg0,0.5")), blood),
    "line 7,000",
    class = "methprism_error_file"
  )
  expect_identical(
    deconvolve(writeTempFile(formatBetaLines(t(largeMatrix))), blood),
    deconvolve(largeMatrix, blood)
  )
  expect_error(
    deconvolve(writeTempFile(lines[1:99]), blood),
    "cg91",
    class = "methprism_error_match"
  )
})
