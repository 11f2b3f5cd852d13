#' Find cell types without a reference
#'
#' Use this when nobody has published a reference library for your tissue. It looks for a few
#' methylation profiles, called *components*, that can be mixed to reproduce all your samples. It
#' returns those profiles and each sample's proportions of them. [chooseK()] helps you to decide how
#' many components to ask for.
#'
#' The components are learnt from the CpGs that vary most among your samples. Their methylation is
#' then worked out at every other CpG too.
#'
#' @section Components are not always cell types:
#' A cell type can be recovered only if some samples are rich in it. Where one type dominates every
#' sample, as in blood, each component is a mixture of types. You can still adjust an association
#' study for such components, but you must not report them as cell counts. A message tells you when
#' a fit looks like that.
#'
#' Anything else that changes many CpGs together can become a component too, such as a batch or a
#' strong effect of the disease itself. That leaves one component fewer for the cell types, and an
#' adjusted study may then have false hits. Check that your findings hold at several values of `k`,
#' and use [deconvolve()] if your tissue has a library.
#'
#' @section Failed arrays:
#' A failed array is so unlike the others that it would take a component for itself. Such arrays are
#' therefore left out, with a warning, and their proportions are `NA`. A lone sample of another
#' tissue may be caught too. Several arrays with the same fault, such as poor bisulphite conversion,
#' look like a cell type and are missed, so check [arrayQuality()] as well.
#'
#' To find them, each sample is predicted from up to 40 others at the first 1,000 CpGs. Its typical
#' error is the 60th percentile of the absolute differences. It has failed if that is above 0.04 and
#' three times the usual error, or above 0.15 and twice the usual error. Noise from counting few
#' reads is allowed for. Nothing is screened with fewer than eight samples or 100 CpGs.
#'
#' @section When you know some of the cell types:
#' Give their library as `known`. Those types become the first components, and only the rest are
#' learnt. The library's own CpGs tie the components to its types, so they are used as well as the
#' most variable ones, and a warning says if your data have few of them. A library of over 10,000
#' CpGs is used only at the most variable. At CpGs that it lacks, the known types' methylation is
#' learnt too.
#'
#' If your samples hold nothing but the known types, a further component can only copy them. One
#' that does, and takes over a tenth of the average sample, is removed with a warning. Its
#' proportion goes back to the types that it copied, so the result then has fewer than `k`
#' components. The last value of `objective` is for that result, whereas `converged` and `starts`
#' describe the search.
#'
#' @section The method:
#' The betas \eqn{Y} are written as \eqn{Y \approx M \Omega^T}. The methylomes \eqn{M} lie between 0
#' and 1, and each sample's proportions in \eqn{\Omega} are not negative and sum to at most 1. One
#' *alternation* finds the best proportions for the current methylomes, and then the best methylomes
#' for those proportions. Missing values are left out. To save time, the proportions are pushed
#' further along their last change whenever that improves the fit, which therefore never gets worse.
#'
#' @inheritParams ewas
#' @param k The number of components, including any `known` ones.
#' @param start The first guess at the components. `"cluster"` groups the samples by Ward's
#'   clustering and takes each group's mean. `"svd"` takes the singular vectors, cut at their
#'   medians. Both use 2,000 evenly spaced samples of a larger cohort. You can also give a matrix
#'   with a row for each CpG and a column for each component.
#' @param iterations The largest number of alternations to run.
#' @param tolerance The fit stops when ten alternations in a row have lowered the residual sum of
#'   squares by less than this fraction each, on average. With 0, exactly `iterations`
#'   unaccelerated alternations are run.
#' @param cpgs How many of the most variable CpGs to learn from, or their IDs. `Inf` uses them all.
#' @param known The cell types that you already know: a [CellLibrary], a matrix, or a name in
#'   [listLibraries()].
#' @param starts How many starts to try. Those after the first are random, and the best fit is kept.
#'   If they disagree, the data do not settle the components.
#' @param confounders A formula such as `~ sex + batch`, for things that should not become
#'   components. CpGs associated with them (F-test, p < 0.01) are not learnt from. Take care: if a
#'   confounder also changes cell composition, this removes the cell types' markers too.
#' @param data The phenotypes named in `confounders`. By default, those that `x` carries are used.
#' @param allProbes Whether to learn from genotyping probes and probes on the X and Y chromosomes.
#'   They are left out by default, because they tell donors apart and not cell types.
#' @param positions The probes' positions, in any form that [deconvolve()] takes. You need them only
#'   to find the CpGs of `known` in sequencing data, or to recognise X and Y probes on an array
#'   other than 450K, EPIC and EPICv2.
#' @param screen Whether to look for failed arrays and leave them out.
#' @param object A result of `factorize()`.
#' @param newdata Further samples, in any form in [methprism-inputs], whose proportions of the same
#'   components you want.
#' @param ... Unused.
#' @return A list of class `Factorization`:
#'   * `proportions`: a data frame with a row for each sample and a column for each component. A
#'     row may sum to less than 1, which means that the components do not explain all of that
#'     sample.
#'   * `methylomes`: each component's methylation at every CpG, or `NA` at a CpG with no values.
#'   * `converged` says whether the fit settled, and `iterations` how many alternations it took.
#'     `objective` is the residual sum of squares after each.
#'   * `fitted`: the rows of `methylomes` from which the components were learnt.
#'   * `purity`: a guide to which components could be real cell types. `largest` is the
#'     `component`'s largest proportion in any sample. `contrast` is how far its best markers stand
#'     from the other components' mean (the 99th percentile over CpGs). `likelyPure` says whether
#'     that reaches 0.5, as it does for real cell types. You get a message when half or more fall
#'     short. This rule is the package's own.
#'   * `starts`: each start's final `objective`, whether it `converged`, and the root mean square
#'     `difference` of its proportions from those of the best start.
#'   * `formatVersion`: lets later versions of the package read a saved fit.
#'
#'   `predict()` returns a data frame of proportions.
#' @references Houseman EA et al. (2016). Reference-free deconvolution of DNA methylation data and
#'   mediation by cell composition effects. *BMC Bioinformatics* 17, 259.
#' @seealso [testComposition()], [mixingMatrix()], [discriminatingCpgs()]
#' @examples
#' # Simulated mixtures in which each type is sometimes common. Real tissues are harder.
#' sorted <- simulatePurified(cpgs = 2000, cellTypes = 3)
#' mixtures <- simulateMixtures(sorted$methylomes, samples = 40)
#' fit <- factorize(mixtures$betas, k = 3)
#' fit
#' cor(fit$proportions, mixtures$proportions)
#' predict(fit, simulateMixtures(sorted$methylomes, samples = 2)$betas)
#' @export
factorize <- function(
  x,
  k = ncol(start),
  start = "cluster",
  iterations = 5000,
  tolerance = 1e-8,
  cpgs = 10000,
  known = NULL,
  starts = 1,
  confounders = NULL,
  data = NULL,
  allProbes = FALSE,
  positions = NULL,
  BPPARAM = NULL,
  assay = NULL,
  screen = TRUE
) {
  checkRequired(x)
  k <- checkLimit(checkCount(k), "components")
  starts <- checkReplicates(starts)
  known <- if (!is.null(known)) checkKnownLibrary(known, k)
  settings <- newFactorizeSettings(iterations, tolerance)
  request <- newCpgRequest(cpgs, allProbes, positions, screen)
  input <- indexAllCpgs(openInput(x, "x", assay), mergeReplicates = FALSE)
  rows <- if (!is.null(known)) matchKnownRows(known, input, positions)
  workingSet <- loadWorkingSet(input, request, confounders, data, k, BPPARAM, which(!is.na(rows)))
  knownMeans <- if (!is.null(known)) selectKnownMeans(known$means, rows[workingSet$cpgIndices])
  initialMethylomes <- c(
    list(buildFirstStart(workingSet, start, k, ncol(knownMeans) %||% 0)),
    lapply(seq_len(starts - 1), function(i) initializeFromRandomSamples(workingSet$block, k))
  )
  runs <- do.call(
    c,
    mapParallel(
      lapply(initialMethylomes, insertKnownMethylomes, knownMeans, k),
      fitStarts,
      BPPARAM,
      workingSet$block,
      settings,
      knownMeans
    )
  )

  bestRun <- runs[[which.min(vapply(runs, getFinalObjective, 1))]]
  startComparison <- compareStarts(runs, bestRun)
  if (!is.null(knownMeans)) {
    bestRun <- mergeRedundantComponents(bestRun, knownMeans, workingSet$block)
  }
  reportFitDiagnostics(
    buildFactorizations(workingSet, list(bestRun), colnames(known), BPPARAM, startComparison)[[1]],
    settings
  )
}

newFactorizeSettings <- function(iterations, tolerance, trackChanges = FALSE) {
  list(
    iterations = checkCount(iterations),
    tolerance = checkNumber(tolerance, 0, 1),
    constraint = "sumAtMostOne",
    trackChanges = trackChanges
  )
}

buildFirstStart <- function(workingSet, start, k, knownCount) {
  if (is.character(start)) {
    block <- subsampleForInitialization(workingSet$block)
    if (checkChoice(start, c("cluster", "svd")) == "svd") {
      return(initializeFromSvd(block, k))
    }
    return(computeClusterMeans(block, if (k > 1) clusterSamples(block, "ward.D"), k))
  }
  start <- alignMatrixToCpgs(start, workingSet$input, workingSet$cpgIndices, "start")
  if (!ncol(start) %in% c(k, k - knownCount)) {
    stopWith(
      "argument",
      sprintf("`start` has %s, but `k` is %s.", formatCount(ncol(start), "column"), k)
    )
  }
  start
}

fitStarts <- function(initialMethylomes, block, settings, known = NULL) {
  callCore(core_factorize, block, initialMethylomes, known, settings, label = "Factorizing")
}

getFinalObjective <- function(run) {
  run$objective[length(run$objective)]
}

# Converts each of `runs` to a `Factorization`: restores the CpGs and samples outside `workingSet`,
# and sets the dimnames.
buildFactorizations <- function(workingSet, runs, knownNames, BPPARAM, starts = NULL) {
  input <- workingSet$input
  isSubset <- length(workingSet$cpgIndices) < input$cpgs$count
  projected <- if (isSubset) {
    projectCpgs(
      subsetInputSamples(input, workingSet$isUsable),
      lapply(runs, `[[`, "proportions"),
      BPPARAM
    )
  }
  lapply(seq_along(runs), function(i) {
    run <- runs[[i]]
    componentNames <- make.unique(c(
      knownNames,
      sprintf("C%d", seq_len(ncol(run$methylomes) - length(knownNames)))
    ))
    methylomes <- run$methylomes
    if (isSubset) {
      methylomes <- projected[[i]]
      methylomes[workingSet$cpgIndices, ] <- run$methylomes
    }
    dimnames(methylomes) <- list(input$cpgs$names, componentNames)
    proportions <- matrix(
      NA_real_,
      input$samples$count,
      length(componentNames),
      dimnames = list(input$samples$names, componentNames)
    )
    proportions[workingSet$isUsable, ] <- run$proportions
    fit <- list(
      formatVersion = formatVersion,
      proportions = asDataFrame(proportions),
      methylomes = methylomes,
      converged = run$converged,
      iterations = length(run$objective),
      objective = run$objective,
      fitted = workingSet$cpgIndices,
      purity = assessComponentPurity(run, componentNames, length(knownNames)),
      starts = starts
    )
    structure(fit, class = "Factorization")
  })
}

#' @rdname factorize
#' @export
predict.Factorization <- function(object, newdata, ..., assay = NULL) {
  checkResult(object, "Factorization", "`factorize()`")
  if (missing(newdata)) {
    return(object$proportions)
  }
  means <- object$methylomes
  means[-object$fitted, ] <- NA
  library <- buildLibraryFromMeans(
    if (is.null(rownames(means))) means else means[object$fitted, , drop = FALSE],
    "object"
  )
  aligned <- alignLibrary(
    openInput(newdata, "newdata", assay, rowFilter = buildRowFilter(library)),
    library,
    "object"
  )
  # With one component, the proportion is 1 in every sample.
  asDataFrame(
    fitAlignedInput(
      aligned,
      newEstimator("qp", if (ncol(means) == 1) "sumToOne" else "sumAtMostOne")
    )$proportions
  )
}

#' @export
print.Factorization <- function(x, ...) {
  impure <- findImpureComponents(x)
  writeLines(c(
    sprintf(
      "<Factorization> %s, %s, %s of %s factorized",
      formatCount(ncol(x$methylomes), "component"),
      formatCount(nrow(x$proportions), "sample"),
      formatNumber(length(x$fitted)),
      formatCount(nrow(x$methylomes), "CpG")
    ),
    sprintf(
      "%s after %s; residual sum of squares %.4g",
      if (x$converged) "Converged" else "Not converged",
      formatCount(x$iterations, "iteration"),
      getFinalObjective(x)
    ),
    if (NROW(x$starts) > 1) {
      sprintf(
        "%s of %s starts agree to within 0.02",
        sum(x$starts$difference < 0.02),
        nrow(x$starts)
      )
    },
    if (length(impure) > 0) paste("Unlikely to be pure cell types:", formatNames(impure, 20))
  ))
  invisible(x)
}
