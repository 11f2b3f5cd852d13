#' Split cell types by further libraries
#'
#' Combines libraries so that samples are deconvolved in stages. Use it when one library tells broad
#' cell types apart, such as epithelial cells, fibroblasts and immune cells, and another tells the
#' kinds of immune cell apart. Pass the result to [deconvolve()] as its `reference`.
#'
#' The first library divides each sample into the broad types. Each further library is then fitted
#' to the same sample. Its estimates are rescaled to sum to 1, and used to partition the broad type
#' that it splits. For example, if a sample is 40% immune cells, and the second library finds that
#' half of the immune cells are neutrophils, the sample is 20% neutrophils.
#'
#' You can use a hierarchy wherever you can use a library. [assessFit()] judges only the first
#' library, since only that one describes the whole sample. A few functions, such as
#' [simulateMixtures()], need a single table of the final types' mean beta values. They use the CpGs
#' that all of the libraries share, and stop if there are too few. `as.matrix()` gives that table.
#'
#' @param reference The library of broad types: a [CellLibrary], a matrix, a name in
#'   [listLibraries()], or another hierarchy.
#' @param x A result of `cellHierarchy()`.
#' @param ... Unused.
#' @param splits A list of the further libraries or hierarchies. Name each by the broad type that it
#'   splits, as in `list(Immune = "immune")`.
#' @return A `CellHierarchy`. Deconvolving with it gives the types that were not split, followed by
#'   the subtypes of those that were.
#' @references Zheng SC et al. (2018). *Epigenomics* 10, 925.
#' @examples
#' # To show the idea, we make two libraries from one. The first has T cells as a single type.
#' blood <- as.matrix(bundledLibrary("blood450k"))
#' tCells <- blood[, c("CD4T", "CD8T")]
#' broad <- cbind(blood[, c("NK", "Bcell", "Mono", "Neu")], Tcell = rowMeans(tCells))
#' tree <- cellHierarchy(broad, list(Tcell = tCells))
#' tree
#'
#' # Two real profiles of whole blood.
#' deconvolve(system.file("extdata", "wholeBlood.csv", package = "methprism"), tree)
#' @export
cellHierarchy <- function(reference, splits) {
  checkRequired(reference, splits)
  library <- asReference(reference)
  if (!rlang::is_bare_list(splits) || !rlang::is_named(splits) || anyDuplicated(names(splits))) {
    stopInvalidArgument(
      "splits",
      "a list of libraries, each named by the type that it splits",
      splits
    )
  }
  checkKnownTypes(names(splits), getLeafTypes(library), "reference")
  splits <- lapply(splits, asReference, "splits")
  tree <- structure(
    list(formatVersion = formatVersion, library = library, splits = splits),
    class = "CellHierarchy"
  )
  types <- getLeafTypes(tree)
  if (anyDuplicated(types)) {
    stopWith(
      "cellType",
      sprintf(
        "`reference` and `splits` define the leaf cell type %s more than once.",
        formatNames(unique(types[duplicated(types)]))
      ),
      i = "Leaf cell types need unique names. Rename or remove the duplicate in one library."
    )
  }
  tree
}

isHierarchy <- function(reference) {
  isS3Class(reference, "CellHierarchy")
}

getLeafTypes <- function(tree) {
  if (!isHierarchy(tree)) {
    return(colnames(tree))
  }
  c(
    setdiff(getLeafTypes(tree$library), names(tree$splits)),
    unlist(lapply(tree$splits, getLeafTypes), use.names = FALSE)
  )
}

# Returns all libraries of `tree`, each named by the cell type that it splits ("" for the root).
listHierarchyLevels <- function(tree, split = "") {
  if (!isHierarchy(tree)) {
    return(stats::setNames(list(tree), split))
  }
  descendants <- unname(Map(listHierarchyLevels, tree$splits, names(tree$splits)))
  c(listHierarchyLevels(tree$library, split), do.call(c, descendants))
}

# Traverses `tree` and combines the estimates of its libraries. `estimate(input, library, isRoot)`
# returns a list of samples-by-types matrices that includes `proportions`; `isRoot` is TRUE for the
# library of the entire sample. `divide(parent, children)` returns such a list for the subtypes of a
# split type, given the columns of that type and the estimates of its child library.
traverseHierarchy <- function(input, tree, estimate, divide, isRoot = TRUE) {
  if (!isHierarchy(tree)) {
    return(estimate(input, tree, isRoot))
  }
  input <- preloadInput(input, buildRowFilter(tree)$ids)
  parentEstimates <- traverseHierarchy(input, tree$library, estimate, divide, isRoot)
  result <- lapply(parentEstimates, function(values) {
    values[, !colnames(values) %in% names(tree$splits), drop = FALSE]
  })
  for (type in names(tree$splits)) {
    parent <- lapply(parentEstimates, function(values) values[, type])
    children <- lapply(
      divide(parent, traverseHierarchy(input, tree$splits[[type]], estimate, divide, FALSE)),
      replaceNanWithNa
    )
    # If the parent proportion is 0, its subtypes are 0 even where their estimates are NA.
    children$proportions[which(parent$proportions == 0), ] <- 0
    result <- Map(cbind, result, children[names(result)])
  }
  result
}

# Returns one library of the leaf cell types, at the CpGs common to all levels of `tree`.
flattenHierarchy <- function(tree, arg) {
  levels <- listHierarchyLevels(tree)
  commonCpgs <- Reduce(intersect, lapply(levels, rownames))
  types <- getLeafTypes(tree)
  if (length(commonCpgs) < length(types)) {
    stopWith(
      "reference",
      sprintf(
        "A single table of means is required, but the libraries in `%s` have only %s in common.",
        arg,
        formatCount(length(commonCpgs), "CpG")
      ),
      i = "Use one of its libraries, or build them all at the same CpGs with `cellLibrary()`."
    )
  }
  # If several levels have a cell type of the same name, the last level takes precedence.
  reversedLevels <- rev(levels)
  leaves <- lapply(types, function(type) {
    Find(function(library) type %in% colnames(library), reversedLevels)[commonCpgs, type]
  })
  allHaveReplicates <- all(vapply(leaves, function(leaf) !is.null(leaf$replicates), TRUE))
  newLibrary(
    do.call(cbind, lapply(leaves, `[[`, "means")),
    "a hierarchy",
    replicates = if (allHaveReplicates) do.call(cbind, lapply(leaves, `[[`, "replicates")),
    cellType = if (allHaveReplicates) unlist(lapply(leaves, `[[`, "cellType")),
    positions = leaves[[1]]$positions
  )
}

#' @rdname cellHierarchy
#' @export
as.matrix.CellHierarchy <- function(x, ...) {
  asLibrary(x, "x")$means
}

#' @export
print.CellHierarchy <- function(x, ...) {
  writeLines(c(
    sprintf("<CellHierarchy> splits %s", formatNames(names(x$splits), 20)),
    strwrap(paste("Types:", paste(getLeafTypes(x), collapse = ", ")), exdent = 2)
  ))
  invisible(x)
}
