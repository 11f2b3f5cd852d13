test_that("attaching the package loads no slow-loading dependency", {
  slowPackages <- c("ggplot2", "limma", "qvalue", "data.table", "S4Vectors")
  expect_identical(
    runInSubprocess(bquote({
      writeLines(c(library(methprism)[1], intersect(.(slowPackages), loadedNamespaces())))
    })),
    "methprism"
  )
})
