betas <- simulateIdatBetas(5)
idats <- localIdatStudy(betas, teardown_env())

test_that("arrayQuality() reports file names that differ from the recorded Sentrix ID", {
  study <- localIdatStudy(betas)
  file.copy(
    unlist(idats$arrays$files[c(3, 1), 1:2]),
    unlist(study$arrays$files[c(1, 3), 1:2]),
    TRUE
  )
  problems <- arrayQuality(study$arrays)$problem
  expect_identical(
    problems[c(1, 3)],
    sprintf(
      "The file names differ from the recorded slide and position, %s.",
      colnames(idats$arrays)[c(3, 1)]
    )
  )
  expect_identical(problems[c(2, 4)], rep(NA_character_, 2))
})

test_that("quality metrics equal their definitions, and a sex mismatch is detected", {
  arrays <- idats$arrays
  arrays$phenotypes$Sex <- c("female", "F", "f", NA, "2")
  quality <- arrayQuality(arrays)
  signals <- computeReferenceSignals(idats)
  computeMedianSignal <- function(chr) {
    apply(log2(Reduce(`+`, signals))[idats$probes$CHR == chr, ], 2, median)
  }
  converted <- findControlAddresses(idats, "BISULFITE")
  expectClose(
    quality[2:6],
    list(
      colMeans(detectionPValues(arrays) > 0.01),
      lapply(signals, function(values) log2(apply(values, 2, median))),
      apply(idats$Red[converted, ], 2, min) / apply(idats$Green[converted, ], 2, max),
      computeMedianSignal("Y") - computeMedianSignal("X")
    )
  )
  expect_identical(quality$predictedSex, idats$arrays$phenotypes$Sex)
  expect_identical(quality$sexMismatch, c(FALSE, TRUE, FALSE, NA, NA))
  expect_identical(which(!is.na(quality$problem)), 2L)
  expect_false(any(quality$failed))
})

test_that("undetected Y probes do not fail a female sample, even at a third of all probes", {
  manifest <- getSharedPath("data", "arrays", "manifest_450k.csv.gz")
  quality <- arrayQuality(readRDS(getSharedPath("data", "minfi", "RGChannelSet.rds")), manifest)
  expect_gt(max(quality$failedProbes), 0.3)
  expect_false(any(quality$failed, quality$sexMismatch))
})
