test_that("every drop-in takes its original's arguments, in order and with their defaults", {
  originals <- do.call(c, unname(readPeerFixture("arguments")))
  expect_gt(length(originals), 30)
  for (i in seq_along(originals)) {
    name <- names(originals)[i]
    expected <- originals[[i]]
    # minfi's defaults for `compositeCellType` and `probeSelect` are self-referential, so omitting
    # them is an error.
    if (name == "pickCompProbes") {
      expected[c("compositeCellType", "probeSelect")] <- list("NULL", "\"both\"")
    }
    expect_identical(
      deparseFormals(getMethprismObject(name))[seq_along(expected)],
      expected,
      label = name
    )
  }
})

test_that("the drop-ins return the same values as their originals", {
  # EpiDISH terminates before convergence, so its tolerance is larger.
  tolerances <- c(EpiDISH = 5e-3, RefFreeEWAS = 1e-6)
  calls <- buildPeerCalls()
  for (package in names(calls)) {
    results <- runPeerCalls(calls[[package]], getMethprismObject)
    originals <- readPeerFixture(package)
    expect_named(results, names(originals))
    for (i in seq_along(results)) {
      expect_equal(
        results[[i]],
        originals[[i]],
        tolerance = tolerances[[package]],
        label = names(results)[i]
      )
    }
  }
})
