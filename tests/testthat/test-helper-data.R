test_that("expectClose() fails on empty values and on unequal names, lengths or values", {
  expect_failure(expectClose(NULL, NULL))
  expect_failure(expectClose(c(a = 1, b = 1), c(b = 1, a = 1)))
  expect_failure(expectClose(blood, `colnames<-`(blood, 1:6)))
  expect_failure(expectClose(1:2, c(1, 2, 1, 2)))
  expect_failure(expectClose(1, 1 + 1e-7))
  expect_success(expectClose(as.data.frame(blood), blood))
})
