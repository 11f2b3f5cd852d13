# Aligns the phenotypes in `data` and the proportion `tables` to the samples of `input`, and keeps
# the samples that are complete in all of them. Elements of `tables` may be NULL.
alignStudy <- function(input, design, data, tables, block = NULL) {
  force(input)
  nonNullTables <- Filter(Negate(is.null), tables)
  proportions <- lapply(tables, function(table) {
    if (!is.null(table)) alignProportions(table, input$samples)
  })
  isUsable <- Reduce(`&`, lapply(Filter(Negate(is.null), proportions), stats::complete.cases), TRUE)
  phenotypes <- alignInputPhenotypes(data, input)
  lapply(nonNullTables, checkUnnamedTableOrder, phenotypes)
  keys <- stats::setNames(
    lapply(nonNullTables, `[[`, "keys"),
    vapply(nonNullTables, `[[`, "", "arg")
  )
  checkSameOrder(c(keys, list(data = phenotypes$keys)), input$samples)
  design <- buildBlockedDesign(design, phenotypes, isUsable, block)
  list(
    input = indexAllCpgs(subsetInputSamples(input, design$complete), mergeReplicates = FALSE),
    design = design,
    blocks = design$blocks,
    proportions = lapply(proportions, function(values) values[design$complete, , drop = FALSE])
  )
}
