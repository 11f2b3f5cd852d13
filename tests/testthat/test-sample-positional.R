expected <- runBaselineEwas()
ids <- colnames(study$betas)

test_that("partially matching names are an error, with no positional fallback", {
  expect_error(
    runRenamedEwas(ids, buildShuffledSheet(replace(ids, 5, "typo"))),
    "sample5",
    class = "methprism_error_match"
  )
  expect_error(
    runRenamedEwas(paste0(ids, "_R01C01"), buildShuffledSheet(ids)),
    class = "methprism_error_match"
  )
  expect_error(
    runRenamedEwas(NULL, study$phenotypes[sampleShuffle, ], study$proportions),
    "different orders",
    class = "methprism_error_match"
  )
  expect_error(
    runRenamedEwas(ids, buildShuffledSheet(paste0("donor", 1:60))),
    class = "methprism_error_match"
  )
})

test_that("a table without identifiers is matched by position, also after subsetting", {
  unnamed <- `rownames<-`(study$phenotypes, NULL)
  expect_identical(runRenamedEwas(ids, unnamed), expected)
  expect_identical(
    runRenamedEwas(1001:1060, rbind(unnamed[1, ], unnamed, make.row.names = FALSE)[-1, ]),
    expected
  )
  mappedLabels <- c(a = "control", b = "case")[rep(c("a", "b"), each = 30)]
  expect_identical(runRenamedEwas(ids, NULL, design = ~ I(mappedLabels == "case")), expected)
})

test_that("an unnamed table is rejected if a token of the sample names shows reordering", {
  donors <- paste0("D", rep(1:20, each = 3))
  visits <- data.frame(donor = donors, study$phenotypes, row.names = NULL)
  names <- paste0(donors, "_visit", 1:3)
  expect_identical(runRenamedEwas(names, visits), expected)
  reordered <- `rownames<-`(visits[sampleShuffle, ], NULL)
  expect_error(runRenamedEwas(names, reordered), "\"donor\"", class = "methprism_error_match")
})

test_that("a date column is not an identifier, but an accession column is", {
  unnamed <- `rownames<-`(study$phenotypes, NULL)
  expect_identical(
    runRenamedEwas(ids, cbind(unnamed, drawn = paste(as.Date("2020-01-01") + 1:60))),
    expected
  )
  for (columnName in c("SEQN", "IID", "participant_number")) {
    table <- cbind(unnamed, setNames(data.frame(5000 + sampleShuffle), columnName))
    expect_error(runRenamedEwas(ids, table), class = "methprism_error_match", label = columnName)
  }
})
