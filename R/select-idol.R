#' Select a library with IDOL
#'
#' Searches for the library that best recovers the composition of some training mixtures. Use it
#' when you have both sorted cells and mixed samples whose composition you know, such as DNA mixed
#' in the laboratory. If you have only sorted cells, use [selectOptimal()] or [selectReset()].
#'
#' The search starts from a pool of candidate CpGs, each with a weight. In each iteration it draws a
#' library at random, favouring CpGs with large weights, as [selectReset()] does. It deconvolves the
#' training mixtures with that library, and gives it two scores: the root mean square error of the
#' proportions, and their squared correlation with the truth (R-squared), averaged over cell types.
#' The library becomes the best so far if it is no worse on either score.
#'
#' Each of its CpGs is then left out in turn. A CpG gains weight if the scores get worse without it,
#' and loses weight if they get better. To be exact, the change in each score is divided by the
#' standard deviation of those changes, and \eqn{d} is the sum of the two divided by \eqn{\sqrt 2}.
#' The CpG's weight is multiplied by \eqn{1/2 + logistic(d)}.
#'
#' The library is tuned to the training mixtures, so its error on them is optimistic. Judge it on
#' other mixtures, with [scoreProportions()].
#'
#' @inheritParams selectReset
#' @param mixtures Methylation data from at least three training mixtures, in any form in
#'   [methprism-inputs]. A CpG can be chosen only if it was measured in all of them.
#' @param truth The known composition of those mixtures, as fractions or percentages, with a row for
#'   each mixture and a column for each cell type.
#' @param size The number of CpGs in the library.
#' @param constraint What the proportions must add up to while libraries are scored. The scoring
#'   uses `method = "qp"` of [deconvolve()], whose page describes the choices.
#' @return A [CellLibrary], with the further elements that [selectReset()] describes. Here, `score`
#'   is the root mean square error on the training mixtures, as a fraction, so lower is better.
#' @references Koestler DC et al. (2016). *BMC Bioinformatics* 17, 120.
#' @family selectors
#' @examples
#' # Simulated sorted cells and training mixtures.
#' sorted <- simulatePurified()
#' training <- simulateMixtures(sorted$methylomes, samples = 8)
#' selectIdol(sorted$betas, sorted$cellType, training$betas, training$proportions,
#'   size = 120, iterations = 50
#' )
#' @export
selectIdol <- function(
  purified,
  cellType = "CellType",
  mixtures,
  truth,
  size = 300,
  iterations = 500,
  candidates = 300,
  constraint = "sumAtMostOne",
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified, mixtures, truth)
  iterations <- checkCount(iterations)
  checkChoice(constraint, constraints)
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    cpgs,
    allProbes
  )
  training <- matchCpgs(
    preloadInput(openInput(mixtures, "mixtures")),
    cells$input$cpgs$names,
    cells$input$cpgs$count,
    "`purified`"
  )
  truth <- asCompositionMatrix(asProportionTable(truth, "truth"), cells$types, training$samples)
  sampleIndices <- setdiff(seq_len(nrow(truth)), findEmptySamples(training))
  training <- subsetInputSamples(training, sampleIndices)
  truth <- truth[sampleIndices, , drop = FALSE]
  if (nrow(truth) < 3 || anyNA(truth)) {
    stopWith(
      "argument",
      sprintf(
        "IDOL requires at least 3 `mixtures` and a complete `truth`, but there are %s and %s.",
        formatCount(nrow(truth), "mixture"),
        formatCount(sum(is.na(truth)), "missing value")
      )
    )
  }
  trainingBetas <- readBetaMatrix(training)
  isComplete <- seq_len(cells$input$cpgs$count) %in%
    training$cpgs$targetIndices[!is.na(rowSums(trainingBetas))]
  cells$eligible <- isComplete & (cells$eligible %||% TRUE)

  pool <- selectCandidateCpgs(cells, candidates, BPPARAM)
  size <- checkLibrarySize(checkCount(size), cells, length(pool))
  betas <- readBetaMatrix(cells$input, pool)
  means <- computeGroupMeans(newMatrixBlock(betas), cells$groups)
  searchResult <- callCore(
    core_run_idol,
    list(
      means = means,
      mixtures = trainingBetas[match(pool, training$cpgs$targetIndices), ],
      truth = truth,
      constraint = constraint
    ),
    newSearchSettings(size, iterations),
    label = "IDOL",
    stepCount = iterations
  )
  buildLibraryFromSearch(
    cells,
    pool,
    betas,
    searchResult,
    "IDOL",
    list(size = size, candidates = candidates, iterations = iterations)
  )
}
