betas <- makeMixtureBetas()
longTable <- data.frame(
  sample = rep(colnames(betas), each = nrow(betas)),
  cpg = rownames(betas),
  beta = c(betas)
)

test_that("single-sample files are joined by ID, in any row order", {
  betas <- makeTableBetas()
  directory <- withr::local_tempdir()
  paths <- file.path(directory, paste0(colnames(betas), ".txt"))
  rowOrders <- list(1:40, 40:1, c(1, 3:40))
  for (j in 1:3) {
    writeLines(
      c("ID_REF\tVALUE", joinWithTabs(rownames(betas), betas[, j])[rowOrders[[j]]]),
      paths[j]
    )
  }
  expected <- replace(betas, cbind(2, 3), NA)
  expect_identical(as.matrix(readMethylation(paths)), expected)
  expect_identical(colnames(readMethylation(setNames(paths, c("a", "b", "c")))), c("a", "b", "c"))
  reads <- writeTempFile("chr1\t10\t10\t50\t1\t1")
  expect_error(
    readMethylation(c(paths, reads)),
    "different data types",
    class = "methprism_error_file"
  )
})

test_that("a long table gives a sample for each value of its sample column", {
  expected <- deconvolve(betas, "bloodEPIC")
  tables <- list(
    longTable,
    longTable[order(match(longTable$cpg, rownames(betas))), 3:1],
    setNames(longTable, c("Var2", "Var1", "value")),
    cbind(longTable, gene = rep(c("A", "B"), length.out = nrow(betas)))
  )
  for (table in tables) {
    path <- writeTempFile(formatUnquotedCsv(table, row.names = FALSE))
    expect_identical(as.matrix(suppressOutput(readMethylation(path))), betas)
    expect_equal(suppressOutput(deconvolve(path, "bloodEPIC")), expected)
    expect_equal(suppressOutput(deconvolve(table, "bloodEPIC")), expected)
  }
  numbered <- transform(longTable, sample = match(sample, colnames(betas)))
  path <- writeTempFile(formatUnquotedCsv(numbered, row.names = FALSE))
  expect_identical(as.matrix(readMethylation(path)), `colnames<-`(betas, 1:3))
})

test_that("the counts of a long table are not summed over samples", {
  path <- writeTempFile(c(
    "chr,pos,sample,methylated,coverage",
    "chr1,100,b,1,10",
    "chr1,200,b,2,10",
    "chr1,100,a,7,20",
    "chr1,300,a,9,30"
  ))
  data <- readMethylation(path)
  expect_identical(unname(data$methylated), cbind(c(1, 2, 0), c(7, 0, 9)))
  expect_identical(unname(data$coverage), cbind(c(10, 10, 0), c(20, 0, 30)))
  expect_identical(colnames(data), c("b", "a"))
})

test_that("an ambiguous long table is an error", {
  readTable <- function(table) {
    suppressOutput(readMethylation(writeTempFile(formatUnquotedCsv(table, row.names = FALSE))))
  }
  expectReadError(
    readTable(cbind(longTable, raw = longTable$beta / 2)),
    "several columns of values"
  )
  withoutSampleColumn <- cbind(
    longTable[-1],
    name = longTable$sample,
    label = toupper(longTable$sample)
  )
  expectReadError(readTable(withoutSampleColumn), "several of its columns may name the samples")
  expectReadError(readTable(transform(longTable, sample = replace(sample, 5, ""))), "line 6")
})

test_that("a table that repeats each CpG per gene is read as one sample", {
  table <- data.frame(
    cpg = rownames(betas),
    gene = rep(c("A", "B"), each = 600),
    s1 = c(betas[, 1], betas[, 1], use.names = FALSE)
  )
  result <- suppressOutput(deconvolve(
    writeTempFile(formatUnquotedCsv(table, row.names = FALSE)),
    "bloodEPIC"
  ))
  expect_identical(rownames(result), "s1")
})
