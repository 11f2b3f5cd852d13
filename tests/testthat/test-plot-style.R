test_that("long names are abbreviated and remain unique", {
  abbreviateNames <- methprism:::abbreviateNames
  expect_identical(
    abbreviateNames(paste0("GSM10", 1:2, "_5730053027_R06C02")),
    c("GSM101..", "GSM102..")
  )
  expect_identical(
    abbreviateNames(paste0("5730053027_123456_R06C0", 1:2)),
    paste0(".._123456_R06C0", 1:2)
  )
  namesWithEqualEnds <- paste0(strrep("a", 20), 1:2, strrep("b", 20))
  expect_identical(abbreviateNames(namesWithEqualEnds), namesWithEqualEnds)
})

test_that("every type has a distinct colour", {
  for (typeCount in 1:60) {
    expect_length(unique(methprism:::getPaletteColours(typeCount)), typeCount)
  }
})

test_that("the colours of 20 types have pairwise CIELAB distances above 20", {
  channels <- t(grDevices::col2rgb(methprism:::getPaletteColours(20))) / 255
  expect_gt(min(dist(grDevices::convertColor(channels, "sRGB", "Lab"))), 20)
})
