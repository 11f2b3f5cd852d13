# Drop-ins for RefFreeEWAS's deviance functions. Samples are drawn in the same order as in
# RefFreeEWAS, so the same seed gives the same table.

# Returns `Y` as an `input` and a `block`, with the methylomes and proportions of `fits` aligned to
# its rows and columns.
alignFits <- function(fits, Y, arg) {
  isFit <- function(fit) is.list(fit) && is.matrix(fit$Mu) && is.matrix(fit$Omega)
  if (!is.list(fits) || length(fits) == 0 || !all(vapply(fits, isFit, TRUE))) {
    stopInvalidArgument(arg, "made by `RefFreeCellMix()` or `RefFreeCellMixArray()`", fits)
  }
  input <- indexAllCpgs(openInput(Y, "Y"), mergeReplicates = FALSE)
  list(
    input = input,
    block = loadBlock(input),
    methylomes = lapply(unname(fits), function(fit) {
      alignMatrixToCpgs(fit$Mu, input, seq_len(input$cpgs$count), "Mu")
    }),
    getProportions = function(fitIndex) {
      alignProportions(asProportionTable(fits[[fitIndex]]$Omega, "Omega"), input$samples)
    }
  )
}

computeFitDeviance <- function(aligned, fitIndex, testBetas, minSumOfSquares) {
  omega <- aligned$getProportions(fitIndex)
  isFitted <- !is.na(rowSums(omega))
  block <- subsetBlockSamples(aligned$block, isFitted)
  omega <- omega[isFitted, , drop = FALSE]
  replaceNanWithNa(callCore(
    core_compute_deviance,
    block,
    aligned$methylomes[[fitIndex]],
    omega,
    testBetas,
    checkNumber(minSumOfSquares, arg = "EPSILON")
  ))
}

computeRefitDeviances <- function(aligned, draws, iterations, minSumOfSquares) {
  settings <- newFactorizeSettings(checkCount(iterations, arg = "bootstrapIterations"), 0)
  computeBootstrapDeviances(
    draws,
    aligned$block,
    aligned$methylomes,
    settings,
    checkNumber(minSumOfSquares, arg = "EPSILON")
  )
}

#' @rdname RefFreeCellMix
#' @export
deviance.RefFreeCellMix <- function(
  object,
  Y,
  Y.oob = NULL,
  EPSILON = 1e-9,
  bootstrapIterations = 0,
  bootstrapIndices = NULL,
  ...
) {
  aligned <- alignFits(list(object), Y, "object")
  sampleCount <- aligned$input$samples$count
  if (checkCount(bootstrapIterations, 0) == 0) {
    testBetas <- if (!is.null(Y.oob)) {
      alignMatrixToCpgs(
        readBetaMatrix(indexAllCpgs(openInput(Y.oob, "Y.oob"))),
        aligned$input,
        seq_len(aligned$input$cpgs$count),
        "Y.oob"
      )
    }
    return(computeFitDeviance(aligned, 1, testBetas, EPSILON))
  }
  if (!is.null(bootstrapIndices) && max(checkCounts(bootstrapIndices)) > sampleCount) {
    stopInvalidArgument(
      "bootstrapIndices",
      sprintf("sample indices up to %s", sampleCount),
      bootstrapIndices
    )
  }
  draws <- if (is.null(bootstrapIndices)) {
    drawBootstrapIndices(sampleCount, 1)
  } else {
    list(as.integer(bootstrapIndices))
  }
  computeRefitDeviances(aligned, draws, bootstrapIterations, EPSILON)[1]
}

runCompatBootstraps <- function(aligned, bootstrapCount, iterations, minSumOfSquares) {
  draws <- drawBootstrapIndices(aligned$input$samples$count, bootstrapCount)
  if (checkCount(iterations, 0, "bootstrapIterations") > 0) {
    return(computeRefitDeviances(aligned, draws, iterations, minSumOfSquares))
  }
  inSample <- vapply(
    seq_along(aligned$methylomes),
    computeFitDeviance,
    1,
    aligned = aligned,
    testBetas = NULL,
    minSumOfSquares = minSumOfSquares
  )
  matrix(rep(inSample, each = bootstrapCount), bootstrapCount, length(inSample))
}

#' @rdname RefFreeCellMix
#' @export
RefFreeCellMixArrayDevianceBoot <- function(rfArray, Y, EPSILON = 1e-9, bootstrapIterations = 5) {
  checkRequired(rfArray, Y)
  deviances <- runCompatBootstraps(
    alignFits(rfArray, Y, "rfArray"),
    1,
    bootstrapIterations,
    EPSILON
  )
  stats::setNames(deviances[1, ], names(rfArray))
}

#' @rdname RefFreeCellMix
#' @export
RefFreeCellMixArrayDevianceBoots <- function(
  rfArray,
  Y,
  R = 5,
  EPSILON = 1e-9,
  bootstrapIterations = 5
) {
  checkRequired(rfArray, Y)
  aligned <- alignFits(rfArray, Y, "rfArray")
  # As in RefFreeEWAS, the first row ignores `EPSILON` and uses its default.
  inSample <- vapply(
    seq_along(rfArray),
    computeFitDeviance,
    1,
    aligned = aligned,
    testBetas = NULL,
    minSumOfSquares = minResidualSumOfSquares
  )
  deviances <- rbind(
    inSample,
    runCompatBootstraps(aligned, checkReplicates(R), bootstrapIterations, EPSILON)
  )
  setDimnames(deviances, 0:R, names(rfArray))
}
