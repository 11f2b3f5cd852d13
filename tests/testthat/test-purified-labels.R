test_that("every selector warns about mislabelled sorted samples", {
  swappedLabels <- replace(sorted$cellType, c(1, 20), sorted$cellType[c(20, 1)])
  expect_snapshot(library <- selectOptimal(sorted$betas, swappedLabels, 40))
  for (select in list(selectAnova, selectGap, selectReset, \(...) selectLegacy(..., rule = "t"))) {
    expect_warning(
      select(sorted$betas, swappedLabels, 20),
      "D_5",
      class = "methprism_warning_label"
    )
    expect_no_warning(select(sorted$betas, sorted$cellType, 20))
  }
})

test_that("real sorted cells trigger the label warning only if labels are swapped", {
  for (cells in lapply(c("blood_purified", "brain_purified"), readRealData)) {
    labels <- cells$pheno$CellType
    expect_no_warning(suppressOutput(selectOptimal(cells$beta, labels, 120)))
    swappedIndices <- match(range(as.character(labels)), labels)
    expect_warning(
      suppressOutput(selectOptimal(
        cells$beta,
        replace(labels, swappedIndices, labels[rev(swappedIndices)]),
        120
      )),
      colnames(cells$beta)[swappedIndices[1]],
      class = "methprism_warning_label"
    )
  }
})
