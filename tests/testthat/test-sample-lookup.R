expected <- runBaselineEwas()
ids <- colnames(study$betas)

test_that("name matching ignores case, whitespace, syntax and number format", {
  slides <- 204792200000 + rep(1:10, each = 6)
  positions <- sprintf("R%02dC01", 1:6)
  cases <- list(
    list(ids, buildShuffledSheet(toupper(sub("e", "e ", ids)))),
    list(make.names(paste0("P-", 1:60)), buildShuffledSheet(paste0("P-", 1:60))),
    list(paste0("P-", 1:60), buildShuffledSheet(make.names(paste0("P-", 1:60)))),
    list(sprintf("%03d", 1:60), buildShuffledSheet(1:60)),
    list(1e5 * 1:60, buildShuffledSheet(1e5 * 1:60)),
    list(paste0("X", 1001:1060), `rownames<-`(study$phenotypes, 1001:1060)[sampleShuffle, ]),
    list(1:60, `rownames<-`(buildShuffledSheet(1:60), NULL)[order(sampleShuffle), ]),
    list(
      sprintf("%.0f_%s", slides, positions),
      buildShuffledSheet("blood", cbind(study$phenotypes, slides, positions))
    )
  )
  for (case in cases) {
    expect_identical(runRenamedEwas(case[[1]], case[[2]]), expected)
  }
  expect_error(
    runRenamedEwas(paste0(1:60, "+"), buildShuffledSheet(paste0(1:60, "-"))),
    class = "methprism_error_match"
  )
})
