test_that("ANOVA and gap equal their definitions on the non-missing values", {
  withr::local_seed(1)
  betas <- sorted$betas[1:700, ]
  betas[, c(1, 7, 20)] <- insertMissing(betas[, c(1, 7, 20)], 0.25)
  f <- apply(betas, 1, function(y) oneway.test(y ~ sorted$cellType, var.equal = TRUE)$statistic)
  expect_identical(rownames(selectAnova(betas, sorted$cellType, 30)), names(sort(-f))[1:30])
  gaps <- scoreEachType(betas, function(typeBetas, otherBetas) {
    reduceRows <- function(values, f) apply(values, 1, f, na.rm = TRUE)
    names(sort(
      -pmax(
        reduceRows(typeBetas, min) - reduceRows(otherBetas, max),
        reduceRows(otherBetas, min) - reduceRows(typeBetas, max)
      )
    ))[1:5]
  })
  expect_setequal(rownames(selectGap(betas, sorted$cellType, 20)), unlist(gaps))
})
