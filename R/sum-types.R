#' Add cell types up into broader ones
#'
#' Adds up the proportions of fine cell types, such as naive and memory B cells, into broader ones,
#' such as all B cells. Use it to compare a twelve-type result with a blood count, or for steadier
#' estimates, since fine types are harder to tell apart than the lineages that they belong to.
#'
#' The limits of confidence intervals cannot simply be added, because the errors of similar types
#' largely cancel. So for a result of [proportionIntervals()], the interval of each sum is worked
#' out anew, from the covariances that the result carries.
#'
#' @param proportions Cell proportions, such as a result of [deconvolve()], or a result of
#'   [proportionIntervals()].
#' @param groups A named list that gives, for each new type, the types to add up, as in
#'   `list(Tcell = c("CD4T", "CD8T"))`. Types that it does not mention are kept as they are. By
#'   default, blood cell types are added up into the six that minfi reports: CD8T, CD4T, NK, Bcell,
#'   Mono and Gran. The cord and adult types of `"bloodAnyAge"` are added together, and its
#'   nucleated red cells (`nRBC`) are kept. `MonoMac` of the `"panTissue"` libraries counts as Mono,
#'   and their `NonBLymphoid` is kept, since it spans several of the six.
#' @return A data frame with a row for each sample and a column for each cell type. The new types
#'   come first. For intervals, it has the form that [proportionIntervals()] gives.
#' @examples
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' twelve <- deconvolve(path, "blood12")
#' sumTypes(twelve)
#' sumTypes(twelve, list(Myeloid = c("Neu", "Eos", "Bas", "Mono")))
#' sumTypes(proportionIntervals(path, "blood12"))
#' @export
sumTypes <- function(proportions, groups = "blood") {
  checkRequired(proportions)
  if (isIntervalTable(proportions)) {
    return(sumIntervals(proportions, groups))
  }
  values <- asProportionMatrix(proportions, "proportions")
  asDataFrame(sumColumns(
    values,
    resolveGroups(groups, checkTypeNames(colnames(values), "proportions"))
  ))
}

# Validates `groups`, and appends a singleton group for each of `types` that it omits.
resolveGroups <- function(groups, types) {
  if (identical(groups, "blood")) {
    groups <- Filter(length, lapply(bloodGroups, intersect, types))
    if (length(groups) == 0) {
      stopWith(
        "argument",
        "`proportions` has no blood cell types.",
        i = "Specify the cell types to sum in `groups`."
      )
    }
  }
  isValid <- rlang::is_bare_list(groups) &&
    rlang::is_dictionaryish(groups) &&
    length(groups) > 0 &&
    all(vapply(groups, is.character, TRUE), lengths(groups) > 0)
  if (!isValid) {
    stopInvalidArgument("groups", "a named list of the cell types to sum", groups)
  }
  members <- unlist(groups, use.names = FALSE)
  checkKnownTypes(members, types, "proportions")
  ungroupedTypes <- setdiff(types, members)
  duplicates <- c(members[duplicated(members)], intersect(names(groups), ungroupedTypes))
  if (length(duplicates) > 0) {
    stopWith(
      "cellType",
      sprintf(
        "`groups` contains or produces duplicate cell types: %s.",
        formatNames(unique(duplicates))
      ),
      i = "Put each type in only one group, and do not name a group after a type that is kept."
    )
  }
  c(groups, as.list(rlang::set_names(ungroupedTypes)))
}

isIntervalTable <- function(x) {
  isS3Class(x, "data.frame") &&
    all(c("sample", "cellType", "estimate", "lower", "upper") %in% names(x))
}

sumIntervals <- function(intervals, groups) {
  model <- attr(intervals, "errorModel")
  rows <- match(intervals$sample, model$samples)
  columns <- match(intervals$cellType, colnames(model$proportions))
  hasCovariances <- length(model$covariances) > 0 &&
    !anyNA(c(rows, columns)) &&
    identical(unname(model$proportions[cbind(rows, columns)]), intervals$estimate)
  if (!hasCovariances) {
    stopWith(
      "argument",
      "`proportions` contains intervals, but not the covariances that are needed to sum them.",
      i = "Pass a result of `proportionIntervals()`, or some of its rows.",
      i = "Combining results, or writing them to a text file, discards the covariances.",
      i = sprintf(
        "Covariances are not stored for a hierarchy, or if samples * cell types^2 exceeds %s.",
        formatNumber(maxCovarianceCount)
      )
    )
  }
  groups <- resolveGroups(groups, colnames(model$proportions))
  sums <- buildSumMatrix(colnames(model$proportions), groups)
  # The covariances of the summed cell types are a linear function of `model$covariances`.
  model$covariances <- model$covariances %*% kronecker(sums, sums)
  model$variances <- abs(model$covariances[, diag(length(groups)) == 1, drop = FALSE])
  model$proportions <- sumColumns(model$proportions, groups)
  model$donorVariances <- sumColumns(model$donorVariances, groups)
  model$ownDonorVariances <- sumColumns(model$ownDonorVariances, groups)
  summed <- formatIntervals(computeMargins(model), model)
  summed <- summed[order(match(summed$sample, intervals$sample), na.last = NA), ]
  `rownames<-`(summed, NULL)
}

# Sums the columns of `values` by `groups`. Returns `values` unchanged if `groups` is NULL.
sumColumns <- function(values, groups) {
  if (is.null(groups)) {
    return(values)
  }
  sums <- vapply(
    groups,
    function(types) rowSums(values[, types, drop = FALSE]),
    numeric(nrow(values))
  )
  matrix(sums, nrow(values), dimnames = list(rownames(values), names(groups)))
}
