library(testthat)
library(methprism)

test_check("methprism")
