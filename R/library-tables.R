# A library may combine several tables, which the default estimator fits jointly. Its fields are:
#
# tables     A named list of results of `newLibraryTable()`.
# subtypes   For each of the library's cell types, the subtypes that are fitted and summed.
# means      One of the tables, for functions that need a single one.

# In the result, `columns` maps each subtype to a column of `means`. `weight` multiplies the weight
# of each CpG of the table.
newLibraryTable <- function(means, subtypes, weight) {
  findColumn <- function(subtype, siblings) {
    if (subtype %in% colnames(means)) subtype else intersect(siblings, colnames(means))[1]
  }
  columns <- lapply(names(subtypes), function(type) {
    vapply(subtypes[[type]], findColumn, "", c(type, subtypes[[type]]))
  })
  list(means = means, columns = unlist(columns), weight = weight)
}

# The per-CpG weight of each table in "blood" and "blood12": rounded values, tuned on mixtures of
# cells from several laboratories. `bloodCellTrace` derives from the same cells as `blood12EPIC`.
bloodTableWeights <- c(blood12EPIC = 2, bloodEPIC = 1, bloodCellTrace = 0.5, blood450k = 0.25)

# Adds the bundled blood tables to `library`, whose cell types are `minfiTypes` or their 12
# subtypes.
addBloodTables <- function(library) {
  means <- lapply(rlang::set_names(names(bloodTableWeights)), function(name) {
    means <- bundledLibrary(name)$means
    # Basophils lack neutrophil markers, so a six-type table imputes "Bas" as the row median.
    if ("Bas" %in% colnames(means)) means else cbind(means, Bas = apply(means, 1, stats::median))
  })
  subtypes <- lapply(bloodGroups[minfiTypes], intersect, colnames(means[[1]]))
  tables <- Map(newLibraryTable, means, list(subtypes), bloodTableWeights)
  if (!identical(colnames(library), minfiTypes)) {
    subtypes <- as.list(rlang::set_names(colnames(library)))
  }
  updateLibrary(library, tables = tables, subtypes = subtypes)
}

# Migrates the format 1 field `alternatives` (tables with `groups` of columns for each cell type) to
# `tables` and `subtypes`.
migrateAlternatives <- function(fields) {
  alternatives <- fields[["alternatives"]]
  fields[["alternatives"]] <- NULL
  if (length(alternatives) == 0) {
    return(fields)
  }
  fields$subtypes <- alternatives[[1]]$groups
  fields$tables <- lapply(rlang::set_names(names(alternatives)), function(name) {
    means <- alternatives[[name]]$library$means
    siblings <- Map(union, fields$subtypes, alternatives[[name]]$groups)
    newLibraryTable(means, siblings, bloodTableWeights[[name]])
  })
  fields
}

# Returns the `tables` and `subtypes` of `library` for the columns `types`, renamed to `typeNames`.
subsetLibraryTables <- function(library, types, typeNames) {
  if (is.null(library$tables)) {
    return(NULL)
  }
  subtypes <- stats::setNames(library$subtypes[types], typeNames)
  tables <- lapply(library$tables, function(table) {
    columns <- table$columns[unlist(subtypes)]
    list(
      means = table$means[, unique(columns), drop = FALSE],
      columns = columns,
      weight = table$weight
    )
  })
  list(tables = tables, subtypes = subtypes)
}

# Returns a library with one column per subtype and the union of the CpGs of `library$tables`. The
# means of a CpG come from the first table that contains it.
stackLibraryTables <- function(library) {
  subtypes <- unlist(library$subtypes, use.names = FALSE)
  means <- do.call(
    rbind,
    lapply(unname(library$tables), function(table) {
      table$means[, table$columns[subtypes], drop = FALSE]
    })
  )
  colnames(means) <- subtypes
  updateLibrary(library, means = means[!duplicated(rownames(means)), , drop = FALSE])
}

# Converts the tables of a stacked `library` to the core's format, restricted to `rows`.
buildCoreTables <- function(library, rows) {
  cpgs <- rownames(library)[rows]
  tables <- lapply(library$tables, function(table) {
    indices <- match(rownames(table$means), cpgs)
    list(
      means = table$means[!is.na(indices), , drop = FALSE],
      rows = indices[!is.na(indices)],
      columns = match(table$columns[colnames(library)], colnames(table$means)),
      weight = table$weight
    )
  })
  Filter(function(table) length(table$rows) > 0, tables)
}
