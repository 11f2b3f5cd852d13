expected <- deconvolve(mixed$betas, blood)

test_that("EPICv2 IDs match in the data or the reference, and replicates are averaged", {
  addSuffix <- function(values, suffix) `rownames<-`(values, paste0(rownames(values), suffix))
  replicates <- rbind(
    addSuffix(mixed$betas + 0.01, "_TC21"),
    addSuffix(mixed$betas - 0.01, "_BC110")
  )
  expect_silent(estimates <- deconvolve(replicates, blood))
  expectClose(estimates, expected)
  expect_identical(deconvolve(mixed$betas, addSuffix(blood, "_TC21")), expected)

  purifiedReplicates <- rbind(
    addSuffix(sorted$betas + 0.01, "_TC21"),
    addSuffix(sorted$betas - 0.01, "_TC22")
  )
  expect_equal(
    selectGap(purifiedReplicates, sorted$cellType, 40)$means,
    selectGap(sorted$betas, sorted$cellType, 40)$means
  )
})

test_that("rows with duplicate names are averaged", {
  repeated <- rbind(mixed$betas, mixed$betas[1:2, ] + 0.1)
  repeated[1:2, ] <- repeated[1:2, ] - 0.1
  expect_snapshot(estimates <- deconvolve(repeated, blood))
  expectClose(estimates, expected)
  ages <- data.frame(age = 1:12)
  expect_equal(
    suppressOutput(ewas(repeated, ~age, ages, scale = "beta")),
    ewas(mixed$betas, ~age, ages, scale = "beta")
  )
  expect_equal(
    suppressOutput(factorize(repeated, 2, iterations = 5, tolerance = 0)),
    suppressOutput(factorize(mixed$betas, 2, iterations = 5, tolerance = 0))
  )
})
