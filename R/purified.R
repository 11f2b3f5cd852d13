# Prepares sorted cells for selection: the input, each sample's cell type, and the eligible CpGs.

preparePurifiedCells <- function(
  input,
  cellType,
  cellTypes = NULL,
  cpgs = NULL,
  allProbes = FALSE,
  minReplicates = 2,
  checkLabels = TRUE
) {
  input <- preloadInput(input)
  arg <- input$arg
  labels <- resolveCellLabels(input, cellType)
  cellTypes <- if (!is.null(cellTypes)) trimLabels(cellTypes)
  types <- resolveCellTypes(unique(labels[!is.na(labels)]), cellTypes, arg)
  if (anyNA(labels)) {
    informWith(
      "unlabelled",
      sprintf(
        "Excluding %s whose `cellType` is missing.",
        formatCount(sum(is.na(labels)), "sample")
      )
    )
  }
  groups <- replace(match(labels, types), findEmptySamples(input), NA)
  input <- indexAllCpgs(subsetInputSamples(input, !is.na(groups)))
  groups <- groups[!is.na(groups)]
  undersampledTypes <- types[tabulate(groups, length(types)) < minReplicates]
  if (length(undersampledTypes) > 0) {
    stopWith(
      "cellType",
      sprintf("`%s` has too few usable samples of %s.", arg, formatNames(undersampledTypes)),
      i = sprintf("Each cell type requires at least %s.", formatCount(minReplicates, "sample")),
      i = "Add samples, or exclude the cell type with `cellTypes`."
    )
  }
  if (checkLabels) {
    warnIfSamplesMislabelled(input, types, groups)
  }
  list(
    input = input,
    types = types,
    groups = groups,
    eligible = flagEligibleCpgs(input, cpgs, allProbes)
  )
}

resolveCellLabels <- function(input, cellType) {
  if (rlang::is_string(cellType) && input$samples$count > 1) {
    phenotypes <- getInputPhenotypes(input)
    if (!cellType %in% names(phenotypes)) {
      stopWith(
        "cellType",
        sprintf("`%s` has no phenotype column \"%s\".", input$arg, cellType),
        i = if (length(phenotypes) > 0) {
          sprintf("Available columns: %s.", formatNames(names(phenotypes), 20))
        },
        i = "Set `cellType` to a column name, or to a vector with one label per sample."
      )
    }
    cellType <- phenotypes[[cellType]]
  }
  as.character(coerceLabels(alignVector(cellType, input$samples, "cellType"), "cellType"))
}

resolveCellTypes <- function(availableTypes, requestedTypes, arg) {
  types <- if (is.null(requestedTypes)) availableTypes else unique(as.character(requestedTypes))
  checkKnownTypes(types, availableTypes, arg)
  if (length(types) < 2) {
    stopWith(
      "cellType",
      sprintf(
        "At least two cell types of `%s` are required, but there %s.",
        arg,
        if (length(types) == 0) "are none" else paste("is only", formatNames(types))
      )
    )
  }
  checkLimit(length(types), "cell types")
  types
}

checkKnownTypes <- function(types, availableTypes, arg) {
  if (!all(types %in% availableTypes)) {
    stopWith(
      "cellType",
      sprintf("`%s` has no cell type %s.", arg, formatNames(setdiff(types, availableTypes))),
      i = sprintf("Available cell types: %s.", formatNames(availableTypes, 50))
    )
  }
}

# Returns the beta matrix of `cells` at the CpGs that are eligible for selection.
getEligibleBetas <- function(cells) {
  readBetaMatrix(cells$input, if (!is.null(cells$eligible)) which(cells$eligible))
}
