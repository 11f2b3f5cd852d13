#' Simulate sorted cells and their mixtures
#'
#' These make data whose true answer you know, for trying out functions, testing and planning. Call
#' `set.seed()` first to get the same data each time.
#'
#' `simulatePurified()` makes up samples of sorted cells. It first draws a *methylome* for each cell
#' type, which is that type's true beta value at every CpG. Most CpGs are alike in all types. About
#' a tenth mark one type, and a twentieth mark a lineage of two neighbouring types. Each sample then
#' varies about its type's methylome, partly at each CpG separately, and partly in a pattern that
#' all CpGs share, as a batch effect would.
#'
#' `simulateMixtures()` mixes methylomes in random proportions, or in those that you give, and adds
#' normally distributed noise. Deconvolving such mixtures with the library that they were made from
#' is far easier than a real analysis, because donors and laboratories do not differ. For a harder
#' test, mix from one library and deconvolve with another.
#'
#' @param cpgs The number of CpGs to make up.
#' @param cellTypes The names of the cell types, or just how many there should be.
#' @param replicates The number of samples of each cell type.
#' @param noise How much the data vary, as a standard deviation. For `simulatePurified()`, it is the
#'   typical variation between samples of one type, on the logit scale, `log(beta / (1 - beta))`.
#'   For `simulateMixtures()`, it is the measurement error in a beta value.
#' @param methylomes The cell types to mix. Give a matrix of beta values with CpGs in rows and cell
#'   types in columns, a [CellLibrary], or a name in [listLibraries()].
#' @param samples The number of mixtures to make.
#' @param concentration How the random proportions are drawn, as the parameters of a Dirichlet
#'   distribution. Give one number for all cell types, or one for each. The mean proportions are in
#'   the ratio of these numbers, and larger numbers make the samples more alike. The default, 1,
#'   makes every composition equally likely, so the samples vary far more than real ones.
#' @param proportions The proportions to mix in, with a row for each mixture and a column for each
#'   cell type. By default they are drawn at random.
#' @return `simulatePurified()` gives a list of `betas`, a matrix with CpGs in rows and samples in
#'   columns; each sample's `cellType`; and the true `methylomes`, with a column for each type.
#'   `simulateMixtures()` gives a list of `betas`, and the true `proportions` as a data frame.
#' @examples
#' set.seed(1)
#' sorted <- simulatePurified(cpgs = 1000, cellTypes = c("Neuron", "Glia"))
#' simulateMixtures(sorted$methylomes, samples = 3)$proportions
#' @export
simulatePurified <- function(
  cpgs = 10000,
  cellTypes = c("CD8T", "CD4T", "NK", "Bcell", "Mono", "Neu"),
  replicates = 6,
  noise = 0.15
) {
  cpgs <- checkCount(cpgs)
  if (!is.character(cellTypes)) {
    cellTypes <- paste0("Type", seq_len(checkLimit(checkCount(cellTypes, 2), "cell types")))
  }
  cellTypes <- resolveCellTypes(unique(stats::na.omit(cellTypes)), NULL, "cellTypes")
  checkLimit(as.double(cpgs) * length(cellTypes) * checkCount(replicates), "values in one matrix")
  logits <- simulateLogits(cpgs, length(cellTypes))
  dimnames(logits) <- list(generateCpgIds(cpgs), cellTypes)

  cellType <- rep(cellTypes, each = replicates)
  standardDeviations <- checkNumber(noise) * exp(stats::rnorm(cpgs, 0, 0.3))
  batchEffects <- 0.5 * outer(stats::rnorm(cpgs), stats::rnorm(length(cellType)))
  betas <- stats::plogis(
    logits[, cellType, drop = FALSE] +
      standardDeviations * (batchEffects + stats::rnorm(length(batchEffects)))
  )
  colnames(betas) <- paste0(cellType, "_", seq_len(replicates))
  list(betas = betas, cellType = cellType, methylomes = stats::plogis(logits))
}

simulateLogits <- function(cpgCount, typeCount) {
  baseline <- sample(c(-2.5, 2.2), cpgCount, replace = TRUE) + stats::rnorm(cpgCount, 0, 0.6)
  markedTypeCount <- sample(
    c(0, 1, min(2, typeCount - 1)),
    cpgCount,
    replace = TRUE,
    prob = c(0.85, 0.1, 0.05)
  )
  firstMarkedType <- sample.int(typeCount, cpgCount, replace = TRUE)
  isMarker <- outer(-firstMarkedType, seq_len(typeCount), `+`) %% typeCount < markedTypeCount
  shift <- -sign(baseline) * stats::runif(cpgCount, 1, 5)
  baseline + isMarker * shift + stats::rnorm(length(isMarker), 0, 0.1)
}

#' @rdname simulatePurified
#' @export
simulateMixtures <- function(
  methylomes,
  samples = 100,
  concentration = 1,
  noise = 0.015,
  proportions = NULL
) {
  checkRequired(methylomes)
  means <- asLibrary(methylomes, "methylomes")$means
  if (is.null(proportions)) {
    checkLimit(as.double(nrow(means)) * checkCount(samples), "values in one matrix")
    proportions <- drawProportions(samples, checkConcentration(concentration, colnames(means)))
  } else {
    proportions <- asCompositionMatrix(
      asProportionTable(proportions, "proportions"),
      colnames(means)
    )
  }
  rownames(proportions) <- rownames(proportions) %||% paste0("sample", seq_len(nrow(proportions)))
  list(
    betas = addNoise(tcrossprod(means, proportions), checkNumber(noise)),
    proportions = asDataFrame(proportions)
  )
}

addNoise <- function(betas, noise) {
  pmin(pmax(betas + stats::rnorm(length(betas), 0, noise), 0), 1)
}

checkConcentration <- function(values, types, arg = deparse(substitute(values))) {
  if (
    !is.numeric(values) ||
      !length(values) %in% c(1, length(types)) ||
      !all(is.finite(values) & values > 0)
  ) {
    stopInvalidArgument(arg, "one positive number, or one for each cell type", values)
  }
  if (length(values) > 1 && !is.null(names(values))) {
    checkKnownTypes(types, names(values), arg)
    values <- values[match(types, names(values))]
  }
  stats::setNames(rep_len(values, length(types)), types)
}

drawProportions <- function(sampleCount, concentration) {
  draws <- stats::rgamma(
    sampleCount * length(concentration),
    rep(concentration, each = sampleCount)
  )
  draws <- matrix(pmax(draws, 1e-300), sampleCount, dimnames = list(NULL, names(concentration)))
  draws / rowSums(draws)
}

# IDs of real X and Y probes are replaced, because selection and factorization would exclude them.
generateCpgIds <- function(count) {
  ids <- sprintf("cg%08d", seq_len(count))
  sexProbeIndices <- findSexChromosomeProbes(ids)
  replace(ids, sexProbeIndices, sprintf("cg%08d", 9e7 + sexProbeIndices))
}
