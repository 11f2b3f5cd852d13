# The constrained projection shared by the drop-ins for minfi and RefFreeEWAS.

resolveCompatConstraint <- function(nonnegative, lessThanOne) {
  if (!checkFlag(nonnegative)) {
    "unconstrained"
  } else if (checkFlag(lessThanOne)) {
    "sumAtMostOne"
  } else {
    "nonNegative"
  }
}

# Some published references are regression coefficients, which can lie well outside [0, 1]. `limits`
# accepts those but still rejects percentages and intensities.
asCoefficientReference <- function(reference, arg) {
  asReference(reference, arg, limits = c(-20, 20))
}

projectOnLibrary <- function(input, reference, constraint, arg) {
  reference <- selectPlatformTable(reference, input$reader$ids)
  estimateProportions(input, reference, newEstimator("qp", constraint), arg)
}

# minfi selects one reference table by platform. Likewise, if `cpgIds` include fewer than
# `minCpgCount` CpGs of the twelve-type table, "blood" uses the six-type table with most overlap.
selectPlatformTable <- function(reference, cpgIds, minCpgCount = 80) {
  hasTables <- inherits(reference, "CellLibrary") && !is.null(reference$tables)
  if (!hasTables || is.null(cpgIds)) {
    return(reference)
  }
  countCpgs <- function(table) length(unique(matchIds(cpgIds, rownames(table$means))$rows))
  if (countCpgs(reference$tables[[1]]) >= minCpgCount) {
    return(reference)
  }
  counts <- vapply(reference$tables[names(reference$tables) != "bloodCellTrace"], countCpgs, 1L)
  name <- names(which.max(counts))
  table <- reference$tables[[name]]
  # The column "Bas" of a six-type table is not measured.
  subtypes <- lapply(reference$subtypes, function(group) setdiff(table$columns[group], "Bas"))
  types <- unlist(subtypes, use.names = FALSE)
  isUsable <- all(lengths(subtypes) == 1, !duplicated(types))
  if (name == names(counts)[1] || !isUsable) {
    return(reference)
  }
  informWith(
    "library",
    sprintf("Using the table \"%s\", which shares the most CpGs with the data.", name)
  )
  table$columns <- rlang::set_names(types)
  updateLibrary(reference, tables = stats::setNames(list(table), name), subtypes = subtypes)
}

# Drops the column names of `proportions` if `reference` has none, as the original functions do.
restoreUnnamedTypes <- function(proportions, reference) {
  isUnnamed <- !isS4(reference) && is.numeric(reference) && is.null(colnames(reference))
  if (isUnnamed) setDimnames(proportions, rownames(proportions), NULL) else proportions
}
