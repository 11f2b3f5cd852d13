#' Compare selectors and sizes on held-out samples
#'
#' Helps you decide how to make a library from your sorted cells: with which selector, with how many
#' CpGs, and for which method of [deconvolve()]. A library always looks good on the samples that it
#' was made from, so this function tests it on samples that were *held out*, meaning set aside while
#' the CpGs were chosen. You need at least three samples of each cell type.
#'
#' In each *split*, some samples of every type are held out at random, and each selector makes a
#' library from the rest. The held-out samples are then mixed in the computer, in random proportions
#' with every composition equally likely, and these mixtures are deconvolved. Every selector gets
#' the same splits and the same mixtures. Where a held-out sample has a missing value, its cell
#' type's mean is used.
#'
#' The result measures the error that comes from differences between donors and from noise. It
#' cannot show the bias between laboratories, so expect larger errors on real samples. It is also
#' optimistic if `purified` holds only CpGs that were already chosen using these same samples.
#'
#' @inheritParams selectAnova
#' @param selectors The selectors to compare. Give names among `"optimal"`, `"reset"`, `"legacy"`,
#'   `"gap"` and `"anova"`. To test your own, give a named list of functions that take
#'   `(purified, cellType, size)` and return a library.
#' @param sizes The library sizes to compare, as numbers of CpGs. For `"legacy"`, the size is
#'   divided equally among the cell types.
#' @param methods The methods of [deconvolve()] to compare.
#' @param splits How many times to hold out samples. More splits give steadier results.
#' @param holdOut The fraction of each type's samples to hold out. At least one is always held out,
#'   and at least two are always left.
#' @param mixtures The number of mixtures to make in each split.
#' @param noise The standard deviation of the measurement noise added to the mixtures' beta values.
#' @return A data frame with a row for each `selector`, `size`, `method` and `cellType`. Its other
#'   columns are those of [scoreProportions()], over all splits together. Look for the lowest
#'   `rmse`, which is the typical error in a proportion. If a selector fails in a split, that split
#'   is left out of its rows, and you get a warning.
#' @examples
#' # Simulated sorted cells, and few splits to be quick.
#' sorted <- simulatePurified(cpgs = 3000)
#' scores <- validateSelection(sorted$betas, sorted$cellType, sizes = c(30, 120), splits = 3)
#' aggregate(rmse ~ selector + size + method, scores, mean)
#' @export
validateSelection <- function(
  purified,
  cellType = "CellType",
  selectors = c("optimal", "legacy", "gap"),
  sizes = 120,
  methods = c("adaptive", "qp", "gls"),
  splits = 10,
  holdOut = 0.25,
  mixtures = 50,
  noise = 0.015,
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  selectors <- resolveSelectors(selectors)
  lapply(
    if (length(methods) == 0) list(methods) else methods,
    checkChoice,
    names(estimators),
    "methods"
  )
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    cpgs,
    allProbes
  )
  undersampledTypes <- cells$types[tabulate(cells$groups) < 3]
  if (length(undersampledTypes) > 0) {
    stopWith(
      "cellType",
      sprintf(
        "`purified` has only 2 samples of %s; validation requires 3, so that 1 can be held out.",
        formatNames(undersampledTypes)
      )
    )
  }
  trials <- expand.grid(
    size = unique(checkCounts(sizes, length(cells$types))),
    selector = names(selectors),
    stringsAsFactors = FALSE
  )
  plan <- list(
    betas = getEligibleBetas(cells),
    cellType = cells$types[cells$groups],
    selectors = selectors,
    trials = trials,
    methods = unique(methods),
    holdOut = checkNumber(holdOut, 0, 1),
    mixtures = checkReplicates(mixtures),
    noise = checkNumber(noise, 0, 1)
  )
  rownames(plan$betas) <- rownames(plan$betas) %||% paste0("row", seq_len(nrow(plan$betas)))
  seeds <- sample.int(.Machine$integer.max, checkReplicates(splits))
  runs <- do.call(c, mapParallel(seeds, runSplits, BPPARAM, plan, RNGkind()))
  do.call(rbind, lapply(seq_len(nrow(trials)), scoreTrial, runs, plan))
}

resolveSelectors <- function(requested) {
  if (is.character(requested) && length(requested) > 0) {
    builtInSelectors <- selectors[unique(vapply(
      requested,
      checkChoice,
      "",
      names(selectors),
      "selectors"
    ))]
    # `validateSelection()` has already removed the ineligible probes, hence `allProbes = TRUE`.
    return(lapply(builtInSelectors, function(select) function(...) select(..., allProbes = TRUE)))
  }
  if (
    !is.list(requested) ||
      !rlang::is_dictionaryish(requested) ||
      length(requested) == 0 ||
      !all(vapply(requested, is.function, TRUE))
  ) {
    stopInvalidArgument("selectors", "names of selectors, or a named list of functions", requested)
  }
  requested
}

# Each split has a separate seed, so results do not depend on the parallel backend.
runSplits <- function(seeds, plan, rngKind) {
  lapply(seeds, function(seed) {
    withr::with_seed(
      seed,
      runSplit(plan),
      .rng_kind = rngKind[1],
      .rng_normal_kind = rngKind[2],
      .rng_sample_kind = rngKind[3]
    )
  })
}

runSplit <- function(plan) {
  types <- unique(plan$cellType)
  heldOutIndices <- lapply(types, function(type) {
    sampleIndices <- which(plan$cellType == type)
    sampleIndices[sample.int(
      length(sampleIndices),
      min(max(round(plan$holdOut * length(sampleIndices)), 1), length(sampleIndices) - 2)
    )]
  })
  truth <- drawProportions(plan$mixtures, checkConcentration(1, types))
  donors <- lapply(heldOutIndices, function(sampleIndices) {
    sampleIndices[sample.int(length(sampleIndices), plan$mixtures, replace = TRUE)]
  })
  training <- plan$betas[, -unlist(heldOutIndices), drop = FALSE]
  catchErrorMessage <- function(expr) {
    tryCatch(
      suppressPackageMessages(suppressWarnings(expr, "methprism_warning")),
      methprism_error = conditionMessage
    )
  }
  libraries <- Map(
    function(selector, size) {
      catchErrorMessage(asReference(plan$selectors[[selector]](
        training,
        plan$cellType[-unlist(heldOutIndices)],
        size
      )))
    },
    plan$trials$selector,
    plan$trials$size
  )

  libraryCpgs <- lapply(libraries, function(library) lapply(listHierarchyLevels(library), rownames))
  rows <- which(rownames(training) %in% unlist(libraryCpgs))
  contributions <- lapply(seq_along(types), function(k) {
    # Impute missing values, or a mixture would be NA wherever any of its donors is NA.
    typeIndices <- which(plan$cellType == types[k])
    imputedBetas <- imputeRowMeans(newMatrixBlock(plan$betas[rows, typeIndices, drop = FALSE]))
    imputedBetas[, match(donors[[k]], typeIndices), drop = FALSE] *
      rep(truth[, k], each = length(rows))
  })
  mixtures <- setDimnames(
    addNoise(Reduce(`+`, contributions), plan$noise),
    rownames(training)[rows],
    NULL
  )
  estimates <- lapply(libraries, function(library) {
    lapply(plan$methods, function(method) {
      if (is.character(library)) {
        library
      } else {
        catchErrorMessage(as.matrix(deconvolve(mixtures, library, method))[, types, drop = FALSE])
      }
    })
  })
  list(truth = truth, estimates = estimates)
}

scoreTrial <- function(trial, runs, plan) {
  setting <- plan$trials[trial, c("selector", "size")]
  do.call(
    rbind,
    lapply(seq_along(plan$methods), function(methodIndex) {
      estimates <- lapply(runs, function(run) run$estimates[[trial]][[methodIndex]])
      hasFailed <- vapply(estimates, is.character, TRUE)
      if (any(hasFailed)) {
        warnWith(
          "validation",
          sprintf(
            "Selector \"%s\" at size %s with method \"%s\" failed in %s of %s.",
            setting$selector,
            setting$size,
            plan$methods[[methodIndex]],
            sum(hasFailed),
            formatCount(length(runs), "split")
          ),
          x = estimates[hasFailed][[1]]
        )
        estimates[hasFailed] <- list(NA * runs[[1]]$truth)
      }
      scores <- scoreProportions(
        do.call(rbind, estimates),
        do.call(rbind, lapply(runs, `[[`, "truth"))
      )
      data.frame(setting, method = plan$methods[methodIndex], scores, row.names = NULL)
    })
  )
}
