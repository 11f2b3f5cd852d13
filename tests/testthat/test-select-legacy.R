computeTStatistics <- function(typeBetas, otherBetas, ...) {
  vapply(
    seq_len(nrow(typeBetas)),
    function(i) t.test(typeBetas[i, ], otherBetas[i, ], ...)$statistic,
    1
  )
}

selectBothTails <- function(scores, n) {
  c(head(order(-scores, na.last = NA), n), head(order(scores, na.last = NA), n))
}

test_that("Legacy's rules equal their definitions", {
  betas <- sorted$betas[1:1100, ]
  getCpgIds <- function(indexLists) rownames(betas)[unique(unlist(indexLists))]
  differences <- scoreEachType(betas, function(typeBetas, otherBetas) {
    ifelse(
      2 * pt(-abs(computeTStatistics(typeBetas, otherBetas, var.equal = TRUE)), 18) < 1e-8,
      rowMeans(otherBetas) - rowMeans(typeBetas),
      NA
    )
  })
  expect_identical(
    rownames(selectLegacy(betas, sorted$cellType, 10)),
    getCpgIds(lapply(differences, selectBothTails, 5))
  )
  expect_identical(
    rownames(selectLegacy(betas, sorted$cellType, 7, "any")),
    getCpgIds(lapply(differences, function(d) order(-abs(d))[1:7]))
  )
  expect_identical(
    rownames(selectLegacy(betas, sorted$cellType, 10, "t")),
    getCpgIds(lapply(scoreEachType(betas, computeTStatistics), selectBothTails, 5))
  )

  topCpg <- rownames(selectLegacy(betas, sorted$cellType, 10))[1]
  betas[topCpg, 1] <- NA
  expect_false(topCpg %in% rownames(selectLegacy(betas, sorted$cellType, 10)))
})

test_that("too few significant CpGs give a warning, and none gives an error", {
  expect_snapshot(library <- selectLegacy(sorted$betas[1:300, ], sorted$cellType))
  expect_gt(nrow(library), 10)
  expect_snapshot(
    selectLegacy(sorted$betas, c(sorted$cellType[1:15], "D", "D", "D", "E", "E")),
    error = TRUE
  )
})
