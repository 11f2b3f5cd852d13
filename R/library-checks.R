# Validates the fields, cell type names and means of a library.

# Checks that the fields of `library` are consistent, and migrates it to the current format.
checkLibrary <- function(library, arg) {
  fields <- unclass(checkResult(library, "CellLibrary", "a selector", arg))
  dimensions <- dim(fields$means)
  isValid <- c(
    means = is.double(fields$means) && length(dimensions) == 2 && !anyNA(fields$means),
    replicates = is.null(fields$replicates) ||
      identical(dim(fields$replicates), c(dimensions[1], length(fields$cellType))),
    cellType = all(fields$cellType %in% colnames(fields$means)),
    positions = is.null(fields$positions) || identical(nrow(fields$positions), dimensions[1]),
    noise = is.null(fields$noise) || identical(dim(fields$noise$variances), dimensions)
  )
  if (!all(isValid)) {
    stopWith(
      "reference",
      sprintf(
        "`%s` is corrupt: its field `%s` is invalid or inconsistent with the other fields.",
        arg,
        names(which(!isValid))[1]
      ),
      i = "Modify a library with `library[cpgs, types]` or `colnames<-`, which update all fields."
    )
  }
  checkTypeNames(colnames(fields$means), arg)
  if (fields$formatVersion == formatVersion && all(libraryFields %in% names(fields))) {
    return(library)
  }
  fields <- migrateAlternatives(fields)
  updateLibrary(
    c(fields, emptyLibrary[!libraryFields %in% names(fields)]),
    formatVersion = formatVersion
  )
}

checkTypeNames <- function(types, arg) {
  if (is.null(types) || anyNA(types) || anyDuplicated(types)) {
    invalidNames <- unique(types[duplicated(types) | is.na(types)])
    stopWith(
      "reference",
      sprintf(
        "Each column of `%s` needs a unique name. Duplicated or missing: %s.",
        arg,
        formatNames(invalidNames)
      )
    )
  }
  types
}

dropIncompleteCpgs <- function(library, arg) {
  if (!anyNA(library$means)) {
    return(library)
  }
  isMissing <- is.na(library$means)
  missingCounts <- rowSums(isMissing)
  if (all(missingCounts > 0)) {
    sparsestTypes <- colnames(isMissing)[colSums(isMissing) == max(colSums(isMissing))]
    stopWith(
      "reference",
      sprintf(
        "No CpG of `%s` has a value for every cell type.",
        arg
      ),
      i = sprintf(
        "Cell type %s has the most missing values. Consider excluding that cell type.",
        formatNames(sparsestTypes)
      )
    )
  }
  incompleteRowCount <- sum(missingCounts > 0 & missingCounts < ncol(isMissing))
  if (incompleteRowCount > 0) {
    informWith(
      "absent",
      sprintf(
        "Excluding %s of `%s` with a missing mean for at least one cell type.",
        formatCount(incompleteRowCount, "CpG"),
        arg
      )
    )
  }
  # Without row names, the remaining rows can only be matched by their original indices.
  updateLibrary(
    subsetLibrary(library, which(missingCounts == 0)),
    unnamedRows = if (is.null(rownames(isMissing))) missingCounts == 0
  )
}

# Returns the indices of the columns of `means` that equal another column or a mixture of others.
findDependentColumns <- function(means) {
  unwrapCoreResult(core_find_indistinct_types(means))
}

checkDistinctTypes <- function(library, arg) {
  means <- library$means
  if (nrow(means) < ncol(means)) {
    stopWith(
      "reference",
      sprintf(
        "`%s` has %s for %s, but needs at least one CpG per cell type.",
        arg,
        formatCount(nrow(means), "CpG"),
        formatCount(ncol(means), "cell type")
      )
    )
  }
  dependentTypes <- colnames(means)[findDependentColumns(means)]
  if (length(dependentTypes) > 0) {
    stopWith(
      "reference",
      sprintf(
        "`%s` has linearly dependent cell types %s: one equals another or a mixture of others.",
        arg,
        formatNames(dependentTypes, 20)
      ),
      i = "Merge these cell types, or remove one of them."
    )
  }
  library
}
