expected <- runBaselineEwas()
ids <- colnames(study$betas)

test_that("conflicting keys are an error that row names resolve", {
  partners <- ids[c(31:60, 1:30)]
  paired <- buildShuffledSheet(ids, cbind(study$phenotypes, matchedTo = partners))
  expect_snapshot(error = TRUE, {
    runRenamedEwas(ids, paired)
    runRenamedEwas(ids, paired[-1])
    runRenamedEwas(ids, `rownames<-`(paired, ids))
    runRenamedEwas(ids, `rownames<-`(study$phenotypes, NULL)[sampleShuffle, ])
    runRenamedEwas(ids, buildShuffledSheet(replace(ids, 2, ids[1]))[c(1:60, 1), ])
    runRenamedEwas(paste0("S", 1001:1060), data.frame(tube = 1060:1001, disease = 0:1))
    runRenamedEwas(sampleShuffle, as.matrix(data.frame(disease = rep(0:1, 30), row.names = 1:60)))
  })
  expect_identical(runRenamedEwas(ids, `rownames<-`(paired, paired$id)), expected)
  expect_identical(runRenamedEwas(ids, `rownames<-`(paired[-1], paired$id)), expected)
})
