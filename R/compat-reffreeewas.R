#' Drop-ins for RefFreeEWAS: factorization
#'
#' These let a script written for RefFreeEWAS run with methprism instead. They keep the arguments,
#' defaults and results of RefFreeEWAS 2.2. For new work, use [factorize()] and [chooseK()].
#'
#' They estimate cell composition without a reference, by describing each sample as a mixture of K
#' *components* that stand in for cell types. Each component has a *methylome*, which is its beta
#' value at every CpG. The fit takes turns at estimating the proportions from the methylomes, and
#' the methylomes from the proportions. One such round is an *alternation*.
#'
#' * `RefFreeCellMix()` makes one fit. `RefFreeCellMixArray()` makes one for each of several K, and
#'   `RefFreeCellMixArrayWithCustomStart()` does so from starting methylomes that you give.
#' * `RefFreeCellMixInitialize()` makes starting methylomes by clustering the samples.
#'   `RefFreeCellMixInitializeBySVD()` makes them from the data's main patterns of variation, found
#'   by singular value decomposition (SVD).
#' * `deviance()` measures how badly a fit describes the data, so lower is better. To compare values
#'   of K, `RefFreeCellMixArrayDevianceBoots()` refits each to *bootstraps*, which are random
#'   resamplings of the samples, and measures the deviance on the samples left out.
#'   `RefFreeCellMixArrayDevianceBoot()` does so for one bootstrap.
#' * `projectMix()` estimates proportions when the methylomes are given.
#' * `ImputeByMean()` and `SVDwithMissing()` are helpers for data with missing values.
#'
#' @section Differences from the originals:
#' * Data may be in any form in [methprism-inputs], and rows are matched by name. Data with samples
#'   in rows are transposed for you, except by `projectMix()`, `ImputeByMean()` and
#'   `SVDwithMissing()`.
#' * Data that are not beta values are an error, except in the two helpers for missing values.
#' * Where the originals stop with an error from their solver, these carry on. A fit whose
#'   components cannot be told apart gives finite values and a warning, and a CpG or sample with no
#'   values at all gives `NA`.
#' * A bootstrap that leaves out only one sample works, and one that leaves out none gives `NA`.
#' * The signs of singular vectors are arbitrary, and may differ.
#'
#' @section Where the originals' numbers mislead:
#' These functions share three flaws with the originals, which [factorize()] and [chooseK()] avoid.
#'
#' * The default of ten alternations stops well short of the best fit. [factorize()] runs until the
#'   fit stops improving.
#' * One failed array can take a whole component for itself.
#' * The K with the lowest deviance is usually too large. It grows with the number of samples, even
#'   if they are all of one cell type.
#'
#' @param Y The samples' beta values (methylated fractions, from 0 to 1), with CpGs in rows and
#'   samples in columns.
#' @param Yfinal The same samples at other CpGs, usually all of them when `Y` holds only the most
#'   variable. The methylomes are then estimated at these CpGs after the last alternation. By
#'   default, they are given at the CpGs of `Y`.
#' @param Y.oob Beta values of samples that were left out of the fit ("out of bag"), on which to
#'   measure the deviance. By default, it is measured on `Y`.
#' @param Xmat The methylomes, with CpGs in rows. Each column of `Y` is described as a mixture of
#'   its columns.
#' @param nonnegative,sumLessThanOne,lessThanOne The limits on the proportions. With `nonnegative`,
#'   none may be below 0, and without it there are no limits at all. `sumLessThanOne` also holds
#'   each sample's sum to at most 1. If that is `FALSE`, `lessThanOne` holds each single proportion
#'   to at most 1.
#' @param mu0,mu.start The methylomes to start from, with CpGs in rows and components in columns.
#'   They may lie outside 0 to 1. Without `mu0`, the start comes from clustering the samples into
#'   `K` groups.
#' @param K,Klist The number of components (`K`), or a vector of such numbers (`Klist`).
#' @param iters The number of alternations to run.
#' @param verbose Whether to print how far each alternation moves the methylomes.
#' @param Y.Distance,Y.Cluster The distances between the samples, from [dist()], or their
#'   clustering, from [hclust()], if you already have them. By default they are computed from `Y`.
#' @param largeOK Set this to `TRUE` to allow clustering more than 2,500 samples.
#' @param dist.method How to measure the distance between samples, as in [dist()].
#' @param type How to turn each singular vector into a methylome. Use 1 to split its values at their
#'   median, or 2 to use their ranks.
#' @param object,x A result of `RefFreeCellMix()`.
#' @param rfArray A list of such results, as from `RefFreeCellMixArray()`.
#' @param R The number of bootstraps.
#' @param EPSILON The smallest residual sum of squares allowed for a CpG. It keeps the deviance
#'   finite where a CpG is fitted perfectly.
#' @param bootstrapIterations The number of alternations with which to refit each bootstrap. With 0,
#'   no bootstrap is made.
#' @param bootstrapIndices The numbers of the samples that make up the bootstrap. By default they
#'   are drawn at random, in the same way as in the original.
#' @param ... Further arguments for [hclust()], in the functions that cluster samples. The others do
#'   not use them.
#' @return
#' * `RefFreeCellMix()` gives a list. `Mu` holds the methylomes, with a row for each CpG, and
#'   `Omega` the proportions, with a row for each sample. Both have a column for each component.
#'   `incrementalChangeSummary` says how far each alternation moved the methylomes; if the last
#'   still moved them much, raise `iters`.
#' * `RefFreeCellMixArray()` and `RefFreeCellMixArrayWithCustomStart()` give a list of such fits,
#'   named by K.
#' * The `Initialize` functions give a matrix of starting methylomes.
#' * `RefFreeCellMixArrayDevianceBoots()` gives a matrix of deviances with a column for each fit.
#'   Its first row is measured on the samples that were fitted, and each other row is a bootstrap.
#' * `projectMix()` gives a matrix of proportions, with a row for each column of `Y`.
#' * `ImputeByMean()` gives `Y` with each missing value replaced by the mean of its row, and
#'   `SVDwithMissing()` gives the [svd()] of that matrix.
#' @inherit factorize references
#' @examples
#' # Simulated mixtures.
#' betas <- simulateMixtures("bloodEPIC", samples = 30)$betas
#' fits <- RefFreeCellMixArray(betas, Klist = 1:3)
#' fits[["3"]]
#' RefFreeCellMixArrayDevianceBoots(fits, betas, R = 2)
#' head(projectMix(betas, fits[["3"]]$Mu))
#' @export
RefFreeCellMix <- function(Y, mu0 = NULL, K = NULL, iters = 10, Yfinal = NULL, verbose = TRUE) {
  checkRequired(Y)
  workingSet <- loadFullWorkingSet(Y)
  if (is.null(mu0)) {
    K <- checkLimit(checkCount(K), "components")
    mu0 <- if (K > 1) {
      computeNumberedMeans(workingSet, clusterSamples(workingSet$block, "ward.D"), K)
    }
  } else {
    mu0 <- alignMatrixToCpgs(mu0, workingSet$input, workingSet$cpgIndices, "mu0")
  }
  fitCellMix(workingSet, mu0, iters, Yfinal, verbose)
}

loadFullWorkingSet <- function(Y) {
  input <- indexAllCpgs(openInput(Y, "Y"), mergeReplicates = FALSE)
  keepUsableSamples(input, seq_len(input$cpgs$count), loadBlock(input), 1)
}

computeNumberedMeans <- function(workingSet, tree, K, block = workingSet$block) {
  structure(
    computeClusterMeans(block, tree, K),
    dimnames = list(workingSet$input$cpgs$names, seq_len(K))
  )
}

# If `start` is NULL, fits one component, which is the row means.
fitCellMix <- function(workingSet, start, iters, Yfinal, verbose) {
  input <- workingSet$input
  settings <- newFactorizeSettings(checkCount(iters), 0, trackChanges = TRUE)
  checkLimit(NCOL(start), "components")
  run <- fitStarts(list(start %||% matrix(0, input$cpgs$count)), workingSet$block, settings)[[1]]
  warnIfFitDegenerate(run$methylomes, run$proportions)
  fit <- list(
    Mu = run$methylomes,
    Omega = run$proportions[
      ifelse(workingSet$isUsable, cumsum(workingSet$isUsable), NA),
      ,
      drop = FALSE
    ]
  )
  cpgNames <- input$cpgs$names
  if (!is.null(Yfinal)) {
    finalInput <- indexAllCpgs(openInput(Yfinal, "Yfinal"), mergeReplicates = FALSE)
    sampleIndices <- matchSampleNames(
      finalInput$samples$names,
      finalInput$samples$count,
      input$samples,
      "Yfinal"
    )
    fit$Mu <- projectCpgs(
      subsetInputSamples(finalInput, sampleIndices[workingSet$isUsable]),
      list(run$proportions)
    )[[1]]
    cpgNames <- finalInput$cpgs$names
  }
  if (!is.null(start)) {
    fit$Mu <- setDimnames(fit$Mu, cpgNames, colnames(start))
    fit$Omega <- setDimnames(fit$Omega, input$samples$names, colnames(start))
    fit$incrementalChangeSummary <- lapply(asplit(run$changes, 1), function(changes) {
      structure(
        c(changes),
        names = c("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."),
        class = c("summaryDefault", "table")
      )
    })
    lapply(if (isTRUE(as.logical(verbose))) fit$incrementalChangeSummary, print)
  }
  structure(fit, class = "RefFreeCellMix")
}

fitCellMixArray <- function(workingSet, Klist, buildStart, iters, Yfinal, verbose) {
  checkLimit(max(checkCounts(Klist)), "components")
  lapply(stats::setNames(Klist, Klist), function(K) {
    writeLines(paste("Fitting K =", K, ""))
    fitCellMix(workingSet, if (K > 1) buildStart(K), iters, Yfinal, verbose)
  })
}

clusterWithDistMethod <- function(block, dist.method, ...) {
  dist.method <- matchChoice(
    dist.method,
    c("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
  )
  clusterSamples(block, ..., distance = dist.method)
}

#' @rdname RefFreeCellMix
#' @export
RefFreeCellMixArray <- function(
  Y,
  Klist = 1:5,
  iters = 10,
  Yfinal = NULL,
  verbose = FALSE,
  dist.method = "euclidean",
  ...
) {
  checkRequired(Y)
  workingSet <- loadFullWorkingSet(Y)
  tree <- clusterWithDistMethod(workingSet$block, dist.method, ...)
  fitCellMixArray(
    workingSet,
    Klist,
    function(K) computeNumberedMeans(workingSet, tree, K),
    iters,
    Yfinal,
    verbose
  )
}

#' @rdname RefFreeCellMix
#' @export
RefFreeCellMixArrayWithCustomStart <- function(
  Y,
  mu.start,
  Klist = 1:5,
  iters = 10,
  Yfinal = NULL,
  verbose = FALSE
) {
  checkRequired(Y, mu.start)
  workingSet <- loadFullWorkingSet(Y)
  start <- alignMatrixToCpgs(mu.start, workingSet$input, workingSet$cpgIndices, "mu.start")
  if (max(checkCounts(Klist)) > ncol(start)) {
    stopWith(
      "argument",
      sprintf(
        "`mu.start` has %s, too few for K = %s.",
        formatCount(ncol(start), "column"),
        max(Klist)
      )
    )
  }
  fitCellMixArray(
    workingSet,
    Klist,
    function(K) start[, seq_len(K), drop = FALSE],
    iters,
    Yfinal,
    verbose
  )
}

#' @rdname RefFreeCellMix
#' @export
RefFreeCellMixInitialize <- function(
  Y,
  K = 2,
  Y.Distance = NULL,
  Y.Cluster = NULL,
  largeOK = FALSE,
  dist.method = "euclidean",
  ...
) {
  checkRequired(Y)
  workingSet <- loadFullWorkingSet(Y)
  K <- checkLimit(checkCount(K), "components")
  if (is.null(Y.Cluster) && is.null(Y.Distance)) {
    if (length(workingSet$isUsable) > 2500 && !isTRUE(largeOK)) {
      stopWith(
        "limit",
        sprintf(
          "`Y` has %s samples to cluster, above the limit of 2,500.",
          formatNumber(length(workingSet$isUsable))
        ),
        i = "Set `largeOK = TRUE` to disable this limit."
      )
    }
    return(computeNumberedMeans(
      workingSet,
      clusterWithDistMethod(workingSet$block, dist.method, ...),
      K
    ))
  }
  tree <- Y.Cluster %||% clusterDistances(Y.Distance, ...)
  if (!inherits(tree, "hclust") || length(tree$order) != length(workingSet$isUsable)) {
    stopInvalidArgument("Y.Cluster", "a clustering of the samples of `Y`", tree)
  }
  sampleIndices <- matchSampleNames(
    tree$labels,
    length(tree$order),
    workingSet$input$samples,
    "Y.Cluster"
  )
  computeNumberedMeans(
    workingSet,
    tree,
    K,
    subsetBlockSamples(loadBlock(workingSet$input), order(sampleIndices))
  )
}

#' @rdname RefFreeCellMix
#' @export
RefFreeCellMixInitializeBySVD <- function(Y, type = 1) {
  checkRequired(Y)
  initializeFromSvd(loadFullWorkingSet(Y)$block, useRanks = checkCount(type) != 1)
}

#' @rdname RefFreeCellMix
#' @export
projectMix <- function(
  Y,
  Xmat,
  nonnegative = TRUE,
  sumLessThanOne = TRUE,
  lessThanOne = !sumLessThanOne
) {
  checkRequired(Y, Xmat)
  constraint <- resolveCompatConstraint(nonnegative, sumLessThanOne)
  if (constraint == "nonNegative" && checkFlag(lessThanOne)) {
    constraint <- "eachAtMostOne"
  }
  reference <- asReference(Xmat, "Xmat", limits = finiteLimits, allowTranspose = FALSE)
  restoreUnnamedTypes(
    projectOnLibrary(
      openInput(Y, "Y", allowTranspose = FALSE, rowFilter = buildRowFilter(reference)),
      reference,
      constraint,
      "Xmat"
    ),
    Xmat
  )
}

#' @rdname RefFreeCellMix
#' @export
ImputeByMean <- function(Y) {
  checkRequired(Y)
  input <- openInput(Y, "Y", limits = finiteLimits, allowTranspose = FALSE)
  block <- loadBlock(input)
  setDimnames(imputeRowMeans(block), input$reader$ids, input$samples$names)
}

#' @rdname RefFreeCellMix
#' @export
SVDwithMissing <- function(Y) {
  checkRequired(Y)
  input <- openInput(Y, "Y", limits = finiteLimits, allowTranspose = FALSE)
  computeImputedSvd(loadBlock(input))
}

#' @rdname RefFreeCellMix
#' @export
print.RefFreeCellMix <- function(x, ...) {
  writeLines(c(
    "Reference Free Deconvolution",
    "",
    sprintf("Mu:  %s  cpgs x  %s cell types", nrow(x$Mu), ncol(x$Mu)),
    sprintf("Omega : %s  subjects x  %s cell types", nrow(x$Omega), ncol(x$Omega))
  ))
  invisible(x)
}

#' @rdname RefFreeCellMix
#' @export
summary.RefFreeCellMix <- function(object, ...) {
  matrices <- lapply(object[c("Mu", "Omega")], stats::na.omit)
  c(lapply(matrices, apply, 2, summary), list(MuCorr = suppressWarnings(stats::cor(matrices$Mu))))
}
