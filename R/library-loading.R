# Lists and loads the entries of library-catalogue.R.

#' Libraries that are known by name
#'
#' A *library* says how each cell type of a tissue is methylated, and is what [deconvolve()]
#' compares your samples with. Find your tissue in the table of all libraries below, and pass its
#' name as the `reference`. `listLibraries()` gives that table as a data frame, and
#' `bundledLibrary()` gives one library, for you to look at or change.
#'
#' Libraries with no package in the table come with methprism. The others are read from the package
#' that publishes them, and you are told what to install if it is missing. A cell type has the same
#' name in every library. Please cite the study that made the library.
#'
#' @section Adult blood:
#' Use `"blood"` for the six cell types that minfi reports: CD8 and CD4 T cells, natural killer
#' cells (`NK`), B cells, monocytes (`Mono`) and granulocytes (`Gran`). Use `"blood12"` for twelve.
#' It divides granulocytes into neutrophils (`Neu`), eosinophils (`Eos`) and basophils (`Bas`),
#' divides B and T cells into naive (`nv`) and memory (`mem`), and adds regulatory T cells (`Treg`).
#' Both work on the 450K, EPIC, EPICv2 and MSA arrays.
#'
#' Both fit the four tables below together, which is more accurate than any one of them. Each table
#' is allowed its own scale and its own amount of noise. Twelve types are always estimated, and
#' `"blood"` adds them up to six. In a six-type table, each subtype takes the values of the type
#' that it belongs to, except that basophils are given none of that table's markers.
#'
#' Only the default method of [deconvolve()] can fit several tables. The others use `blood12EPIC`
#' alone, so if your data have few of its CpGs, name a table that suits them. A function that needs
#' one fixed table, such as [simulateMixtures()] or `as.matrix()`, uses `bloodEPIC` for `"blood"`,
#' with `Neu` renamed `Gran`, and `blood12EPIC` for `"blood12"`.
#'
#' The middle columns count how many of each table's CpGs are on each array.
#'
#' | Table | CpGs | On 450K | On EPICv2 | On MSA | On 27K | Scale: 96% of its betas lie within |
#' |---|---|---|---|---|---|---|
#' | `blood450k` | 600 | 600 | 530 | 421 | 29 | 0.02 to 0.97 |
#' | `bloodEPIC` | 600 | 257 | 557 | 403 | 8 | 0.04 to 0.94 |
#' | `blood12EPIC` | 240 | 114 | 221 | 170 | 7 | 0.02 to 0.98 |
#' | `bloodCellTrace` | 600 | 212 | 578 | not counted | not counted | 0.19 to 0.95 |
#'
#' `bloodEPIC` has a narrow range: its values are about 0.03 plus 0.89 times the beta values that
#' noob preprocessing gives for the same cell types. All but `blood450k` were selected on the first
#' EPIC array. All four hold only each type's means, not the individual sorted samples.
#'
#' The first three come from the Python package biolearn 0.9.1 (Ying et al.), under the BSD 3-clause
#' licence in `system.file("extdata", "LICENSE.biolearn", package = "methprism")`. biolearn chose
#' their CpGs itself, from the sorted cells of the studies named. **They are not the IDOL
#' libraries** that those studies' authors published. For the six-type IDOL library, use
#' `"bloodIdol"`. `bloodCellTrace` comes from the Python package cpgtools 3.0.2, under the MIT
#' licence in `LICENSE.cpgtools` there. Its CpGs appear to be those that Luo et al. (2023) selected
#' from the cells of Salas et al. (2022).
#'
#' @eval formatCatalogueSection()
#' @param name The name of a library, such as `"blood12"`.
#' @return `bundledLibrary()` gives a [CellLibrary]. `listLibraries()` gives a data frame with a row
#'   for each library. It has the library's `name`, `tissue` and `cellTypes`; the `arrays` that it
#'   was made for; the study that is its `source`; the `package` that holds it, and its `licence`;
#'   and `available`, which is `TRUE` if the library loads on your computer. Where it is `FALSE`,
#'   `bundledLibrary()` says what to install or update.
#' @references
#' Ying K et al. Biolearn, an open-source library for biomarkers of aging. *bioRxiv*,
#' \doi{10.1101/2023.12.02.569722}.
#'
#' Luo Q et al. (2023). *Genome Medicine* 15, 59.
#'
#' Reinius LE et al. (2012). *PLoS ONE* 7, e41361.
#'
#' Salas LA et al. (2018). *Genome Biology* 19, 64.
#'
#' Salas LA et al. (2022). *Nature Communications* 13, 761.
#' @examples
#' listLibraries()[c("name", "tissue", "package", "available")]
#' bundledLibrary("blood12")
#' @export
listLibraries <- function() {
  extractColumn <- function(getField) unname(vapply(catalogue, getField, ""))
  data.frame(
    name = names(catalogue),
    tissue = extractColumn(function(entry) entry$tissue),
    cellTypes = extractColumn(function(entry) toString(entry$types)),
    arrays = extractColumn(function(entry) entry$arrays),
    source = extractColumn(function(entry) entry$source),
    package = extractColumn(function(entry) entry$package %||% "methprism"),
    licence = extractColumn(function(entry) entry$licence),
    available = vapply(names(catalogue), isLibraryAvailable, TRUE, USE.NAMES = FALSE)
  )
}

isLibraryAvailable <- function(name) {
  package <- catalogue[[name]]$package
  if (is.null(package)) {
    return(TRUE)
  }
  isInstalled(package) &&
    tryCatch(
      !is.null(suppressPackageMessages(bundledLibrary(name))),
      methprism_error = function(error) FALSE
    )
}

formatCatalogueSection <- function() {
  table <- listLibraries()
  package <- replace(table$package, table$package == "methprism", "")
  c(
    "@section All libraries:",
    "| Name | Tissue | Cell types | Made for | Source | Package |",
    "|---|---|---|---|---|---|",
    sprintf(
      "| `%s` | %s | %s | %s | %s | %s |",
      table$name,
      table$tissue,
      table$cellTypes,
      table$arrays,
      table$source,
      package
    )
  )
}

#' @rdname listLibraries
#' @export
bundledLibrary <- function(name) {
  name <- checkChoice(if (!missing(name)) name, names(catalogue), "name")
  package <- catalogue[[name]]$package
  # The cached library is invalid once its package is updated, removed or masked.
  cacheKey <- if (!is.null(package)) {
    path <- system.file("DESCRIPTION", package = package)
    list(path, file.mtime(path))
  }
  getCached(paste("library", name), cacheKey, readCatalogueEntry(name))
}

readCatalogueEntry <- function(name) {
  entry <- catalogue[[name]]
  package <- entry$package %||% "methprism"
  advice <- entry$advice %||% formatInstallAdvice(package)
  if (!isInstalled(package)) {
    requirePackage(package, sprintf("for the library \"%s\"", name), advice = advice)
  }
  stopUnreadableLibrary <- function(reason) {
    stopWith(
      "package",
      sprintf(
        "The table of library \"%s\" cannot be read from the installed package %s.",
        name,
        package
      ),
      x = reason,
      i = paste("Update that package.", advice)
    )
  }
  table <- tryCatch(entry$read(), error = function(error) {
    stopUnreadableLibrary(conditionMessage(error))
  })
  types <- unname(entry$types)
  columns <- ifelse(nzchar(rlang::names2(entry$types)), rlang::names2(entry$types), types)
  if (is.null(table)) {
    stopUnreadableLibrary("The installed version does not have the table.")
  }
  if (!all(columns %in% colnames(table))) {
    stopUnreadableLibrary(sprintf(
      "The table has no column %s.",
      formatNames(setdiff(columns, colnames(table)))
    ))
  }
  means <- setDimnames(as.matrix(table)[, columns], rownames(table), types)
  library <- buildLibraryFromMeans(
    means,
    name,
    method = entry$source,
    parameters = list(name = name)
  )
  if (name %in% c("blood", "blood12")) addBloodTables(library) else library
}

isAdultBlood <- function(reference) {
  name <- listHierarchyLevels(reference)[[1]]$parameters[["name"]]
  !is.null(name) && identical(catalogue[[name]]$tissue, adultBloodTissue)
}
