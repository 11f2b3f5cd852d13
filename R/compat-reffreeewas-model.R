#' Drop-ins for RefFreeEWAS: the 2014 model
#'
#' These reproduce the method of Houseman et al. (2014), which adjusts an association study for cell
#' composition without ever estimating cell proportions. They let a script written for RefFreeEWAS
#' run with methprism instead, and keep the arguments, defaults and results of RefFreeEWAS 2.2. For
#' new work, use [ewas()].
#'
#' The method assumes that cell composition shows up as a few patterns that many CpGs share, called
#' *latent variables*. It regresses each CpG on the design, finds those patterns, and removes from
#' each effect the part that follows them. To be exact, the patterns are the leading singular
#' vectors of the coefficients and residuals together, and the coefficients' projection on them is
#' subtracted. All of these functions take any numbers, not only beta values.
#'
#' An analysis has three steps.
#'
#' 1. Estimate the number of latent variables. `EstDimRMT()` uses random matrix theory, which says
#'    how strong a pattern noise alone could produce (Teschendorff et al. 2011). `EstDimIC()` uses
#'    the information criteria AIC and BIC, which weigh a better fit against more variables.
#' 2. Fit the model with `RefFreeEwasModel()`.
#' 3. Get standard errors from `BootRefFreeEwasModel()`, which refits the model to *bootstraps*:
#'    data sets made by resampling the residuals. For twins or other paired samples, use
#'    `PairsBootRefFreeEwasModel()`. `omnibusBoot()` then tests whether any CpG is associated at
#'    all.
#'
#' @section Differences from the originals:
#' * A CpG that cannot be estimated, in the data or in a bootstrap, is `NA`. The original stops, or
#'   retries the bootstrap for ever.
#' * If a column of `X` can be worked out from the others, you get an error that names them. The
#'   rows of `X` are matched to the samples by name.
#' * `K = 0` is allowed, and adjusts for nothing.
#' * `EstDimIC()` is correct for any `Krange`. Its criteria are `NA` for a K that would leave
#'   nothing unexplained, which is when K reaches the rank of `Rmat`.
#' * `EstDimIC()` and `EstDimRMT()` ignore rows with a missing value.
#' * The signs of the columns of `Lambda` and `U` are arbitrary, and may differ.
#'
#' @param Y The methylation values, with CpGs in rows and samples in columns.
#' @param Rmat The residuals that are left after regressing each CpG on the design, with CpGs in
#'   rows and samples in columns.
#' @param X The design matrix, with a row for each sample, as from [model.matrix()]. For
#'   `svdSafe()`, it is any matrix without missing values.
#' @param K,Krange The number of latent variables to adjust for (`K`), or the numbers to compare
#'   (`Krange`).
#' @param smallOutput Set this to `TRUE` to save memory by leaving out what the bootstrap needs.
#' @param mod A result of `RefFreeEwasModel()`.
#' @param nboot The number of bootstraps.
#' @param pairID A label for each sample that says which pair, or larger cluster, it belongs to.
#'   Clusters must all be the same size, and are resampled whole.
#' @param obs The numbers of the samples to resample.
#' @param est,boots One coefficient's estimate at each CpG (`est`), and a matrix of its bootstrap
#'   values, with a row for each CpG and a column for each bootstrap (`boots`).
#' @param denDegFree The residual degrees of freedom, usually the number of samples minus the number
#'   of columns of the design matrix.
#' @param object,x A model, a bootstrap, or the summary of a bootstrap.
#' @param ... Further arguments for [print()].
#' @return
#' * `RefFreeEwasModel()` gives a list. `Beta` holds the adjusted effects and `Bstar` the unadjusted
#'   ones, each with a row for each CpG and a column for each column of `X`. `sstar` holds the
#'   residual standard deviations. `Lambda`, `U` and `d` are the latent variables' loadings on the
#'   CpGs, their scores and the singular values. `dispersion`, `E` and `X` are kept for the
#'   bootstrap.
#' * `BootRefFreeEwasModel()` and `PairsBootRefFreeEwasModel()` give an array with four dimensions:
#'   CpGs, columns of `X`, adjusted (`"B"`) or unadjusted (`"B*"`), and bootstraps. Its `summary()`
#'   has the `"mean"` and `"sd"` over bootstraps, and that `"sd"` is the standard error.
#' * The `BootOne` functions give one resampled data set, and `bootstrapPairs()` gives one draw of
#'   sample numbers.
#' * `omnibusBoot()` gives the p-value of a Kolmogorov-Smirnov test that no CpG is associated.
#' * `EstDimIC()` gives `icTable`, with the AIC and BIC of each K, and `best`, the K with the lowest
#'   of each.
#' * `EstDimRMT()` gives the number of latent variables as `dim`. It also gives the correlations
#'   between samples `cor`, their eigenvalues `evals`, and the density of those eigenvalues as
#'   observed (`estdens`) and as expected from noise (`thdens`).
#' * `svdSafe()` gives the singular value decomposition of `X`, as [svd()] does.
#' @references
#' Houseman EA, Molitor J, Marsit CJ (2014). *Bioinformatics* 30, 1431.
#'
#' Teschendorff AE, Zhuang J, Widschwendter M (2011). *Bioinformatics* 27, 1496.
#' @examples
#' # A simulated study of 40 samples, which leaves 38 degrees of freedom.
#' study <- simulateStudy(cpgs = 500, samples = 40)
#' design <- model.matrix(~disease, study$phenotypes)
#' residuals <- t(residuals(lm(t(study$betas) ~ design)))
#' model <- RefFreeEwasModel(study$betas, design, K = EstDimRMT(residuals)$dim)
#' boots <- BootRefFreeEwasModel(model, 20)
#' omnibusBoot(model$Beta[, 2], boots[, 2, "B", ], 38)
#' @export
RefFreeEwasModel <- function(Y, X, K, smallOutput = FALSE) {
  checkRequired(Y, X, K)
  input <- indexAllCpgs(openInput(Y, "Y", limits = finiteLimits), mergeReplicates = FALSE)
  design <- asProportionTable(X, "X")
  X <- alignProportions(design, input$samples)
  colnames(X) <- if (design$hasColumnNames) colnames(X)
  block <- loadBlock(input)
  K <- checkCount(K, 0)
  if (K > min(checkLimit(nrow(X), "samples to compare in pairs"), input$cpgs$count)) {
    stopWith(
      "argument",
      sprintf(
        "`K` is %s, but `Y` has %s and %s.",
        K,
        formatCount(input$cpgs$count, "CpG"),
        formatCount(nrow(X), "sample")
      )
    )
  }
  fit <- callCore(core_fit_latent, block, X, buildAllCoefficientsModel(X), K)
  if (sum(fit$singularValues > 0) < K) {
    stopWith(
      "argument",
      sprintf(
        "`K` is %s, but the CpGs of `Y` with no missing value have only rank %s.",
        K,
        sum(fit$singularValues > 0)
      ),
      i = "Use a smaller `K`."
    )
  }
  model <- list(
    Bstar = setDimnames(fit$unadjusted, input$cpgs$names, colnames(X)),
    Beta = setDimnames(fit$adjusted, input$cpgs$names, colnames(X)),
    sstar = stats::setNames(fit$sigma, input$cpgs$names),
    Lambda = fit$loadings,
    U = fit$factors,
    d = fit$singularValues
  )
  if (!checkFlag(smallOutput)) {
    scaled <- callCore(core_scale_residuals, block, fit$unadjusted, X)
    model$dispersion <- setDimnames(scaled$dispersion, input$cpgs$names, rownames(X))
    model$E <- setDimnames(scaled$residuals, input$cpgs$names, input$samples$names)
    model$X <- X
  }
  structure(model, class = "RefFreeEwasModel")
}

buildAllCoefficientsModel <- function(design) {
  colnames(design) <- colnames(design) %||% paste("column", seq_len(ncol(design)))
  buildLinearModel(design[, 0, drop = FALSE], design)
}

checkBootstrapModel <- function(mod) {
  if (!inherits(mod, "RefFreeEwasModel") || is.null(mod$E)) {
    stopInvalidArgument("mod", "a result of `RefFreeEwasModel()` without `smallOutput`", mod)
  }
  nrow(mod$X)
}

getResamplingInputs <- function(mod) {
  list(coefficients = mod$Bstar, dispersion = mod$dispersion, residuals = mod$E)
}

bootstrapLatentModel <- function(mod, nboot, drawIndices) {
  checkLimit(2 * length(mod$Beta) * checkReplicates(nboot), "values in one matrix")
  draws <- lapply(seq_len(nboot), function(i) drawIndices())
  values <- callCore(
    core_bootstrap_latent,
    getResamplingInputs(mod),
    mod$X + 0,
    buildAllCoefficientsModel(mod$X),
    ncol(mod$Lambda),
    draws,
    label = "Bootstrapping",
    stepCount = nboot
  )
  attributes(values) <- list(
    dim = c(dim(mod$Beta), 2, nboot),
    dimnames = list(rownames(mod$Beta), colnames(mod$Beta), c("B", "B*"), seq_len(nboot)),
    nSample = nrow(mod$X),
    class = "BootRefFreeEwasModel"
  )
  values
}

resampleModelData <- function(mod, sampleIndices) {
  values <- callCore(core_resample_residuals, getResamplingInputs(mod), mod$X + 0, sampleIndices)
  setDimnames(values, rownames(mod$Bstar), rownames(mod$X))
}

# Returns a function that draws one cluster bootstrap sample, with clusters given by `pairID`.
makeClusterSampler <- function(mod, pairID) {
  sampleCount <- checkBootstrapModel(mod)
  pairID <- alignVector(pairID, newSampleIndex(colnames(mod$E), sampleCount, "mod"), "pairID")
  pairID <- coerceLabels(pairID, "pairID")
  function() bootstrapPairs(seq_len(sampleCount), pairID)
}

#' @rdname RefFreeEwasModel
#' @export
BootRefFreeEwasModel <- function(mod, nboot) {
  checkRequired(mod, nboot)
  sampleCount <- checkBootstrapModel(mod)
  bootstrapLatentModel(mod, nboot, function() drawBootstrapIndices(sampleCount, 1)[[1]])
}

#' @rdname RefFreeEwasModel
#' @export
PairsBootRefFreeEwasModel <- function(mod, nboot, pairID) {
  checkRequired(mod, nboot, pairID)
  drawIndices <- makeClusterSampler(mod, pairID)
  bootstrapLatentModel(mod, nboot, drawIndices)
}

#' @rdname RefFreeEwasModel
#' @export
BootOneRefFreeEwasModel <- function(mod) {
  checkRequired(mod)
  sampleIndices <- drawBootstrapIndices(checkBootstrapModel(mod), 1)[[1]]
  resampleModelData(mod, sampleIndices)
}

#' @rdname RefFreeEwasModel
#' @export
PairsBootOneRefFreeEwasModel <- function(mod, pairID) {
  checkRequired(mod, pairID)
  sampleIndices <- makeClusterSampler(mod, pairID)()
  resampleModelData(mod, sampleIndices)
}

#' @rdname RefFreeEwasModel
#' @export
bootstrapPairs <- function(obs, pairID) {
  checkRequired(obs, pairID)
  if (length(obs) == 0 || length(pairID) != length(obs) || anyNA(pairID)) {
    stopInvalidArgument("pairID", "a cluster for each sample", pairID)
  }
  clusters <- split(obs, pairID, drop = TRUE)
  if (length(unique(lengths(clusters))) > 1) {
    stopWith(
      "argument",
      sprintf(
        "The clusters in `pairID` must have equal sizes, not %s to %s.",
        min(lengths(clusters)),
        max(lengths(clusters))
      )
    )
  }
  drawnClusters <- clusters[drawBootstrapIndices(length(clusters), 1)[[1]]]
  unlist(
    lapply(drawnClusters, function(members) members[sample.int(length(members))]),
    use.names = FALSE
  )
}

#' @rdname RefFreeEwasModel
#' @export
omnibusBoot <- function(est, boots, denDegFree) {
  checkRequired(est, boots, denDegFree)
  if (
    !is.numeric(est) || !is.numeric(boots) || NROW(boots) != max(length(est), 1) || NCOL(boots) < 2
  ) {
    stopInvalidArgument(
      "boots",
      "a matrix with a row for each of `est` and a column for each bootstrap",
      boots
    )
  }
  boots <- asDoubles(as.matrix(boots))
  p <- callCore(core_compute_omnibus_p_value, as.double(est), boots, checkNumber(denDegFree, 1))
  if (is.na(p)) {
    stopWith(
      "argument",
      "No CpG can be tested: every row of `boots` is constant or has a missing value."
    )
  }
  p
}

#' @rdname RefFreeEwasModel
#' @export
summary.BootRefFreeEwasModel <- function(object, ...) {
  dimensions <- dim(object)
  rowStatistics <- describeCpgs(newMatrixBlock(matrix(object, ncol = dimensions[4])))
  moments <- list(mean = rowStatistics$means, sd = sqrt(rowStatistics$variance))
  structure(
    array(
      unlist(moments, use.names = FALSE),
      c(dimensions[1:3], 2),
      c(dimnames(object)[1:3], list(names(moments)))
    ),
    class = "summaryBootRefFreeEwasModel",
    nBoot = dimensions[4],
    nSample = attr(object, "nSample")
  )
}

#' @rdname RefFreeEwasModel
#' @export
print.RefFreeEwasModel <- function(x, ...) {
  writeLines(c(
    "Reference Free EWAS Model",
    "",
    sprintf("Assay matrix:  %s  features", nrow(x$Beta)),
    if (is.null(x$X)) {
      "(small output version)"
    } else {
      sprintf("Design matrix: %s subjects x %s covariates", nrow(x$X), ncol(x$X))
    },
    "",
    sprintf("%s  latent variables", ncol(x$Lambda)),
    ""
  ))
  invisible(x)
}

#' @rdname RefFreeEwasModel
#' @export
print.summaryBootRefFreeEwasModel <- function(x, ...) {
  headRows <- seq_len(min(6, nrow(x)))
  writeLines(c(
    sprintf("%s bootstrap samples, n = %s subjects", attr(x, "nBoot"), attr(x, "nSample")),
    "",
    "Beta Mean"
  ))
  print(x[headRows, , "B", "mean"], ...)
  writeLines(c("", "Beta Standard Deviation"))
  print(x[headRows, , "B", "sd"], ...)
  invisible(x)
}

#' @rdname RefFreeEwasModel
#' @export
print.BootRefFreeEwasModel <- function(x, ...) {
  print(summary(x), ...)
  invisible(x)
}
