# Loads the working set of a factorization: the selected CpGs and samples, held in memory.

# A nominal p-value without multiplicity adjustment, so that blocks are tested independently.
confoundingPThreshold <- 0.01

# Describes the CpG selection: the `maxCpgCount` most variable CpGs, restricted to `ids` unless that
# is NULL. If `screen` is TRUE, failed samples are excluded.
newCpgRequest <- function(cpgs, allProbes, positions, screen) {
  isCount <- is.null(cpgs) || is.numeric(cpgs)
  list(
    maxCpgCount = if (is.numeric(cpgs) && !identical(cpgs, Inf)) checkCount(cpgs) else Inf,
    ids = if (!isCount) checkIds(cpgs),
    allProbes = allProbes,
    positions = positions,
    screen = checkFlag(screen)
  )
}

# Returns `input` (at all its CpGs), the selected `cpgIndices`, their `block`, and the sample mask
# `isUsable`. `requiredCpgs` are also selected, unless their count exceeds both
# `request$maxCpgCount` and 10000.
loadWorkingSet <- function(
  input,
  request,
  confounders,
  data,
  minCpgCount,
  BPPARAM,
  requiredCpgs = NULL
) {
  isEligible <- flagEligibleCpgs(input, request$ids, request$allProbes, request$positions)
  eligibleCount <- if (is.null(isEligible)) input$cpgs$count else sum(isEligible)
  if (length(requiredCpgs) > max(request$maxCpgCount, 10000)) {
    requiredCpgs <- NULL
  }
  maxCpgCount <- request$maxCpgCount + length(requiredCpgs)
  checkLimit(
    as.double(min(maxCpgCount, eligibleCount)) * input$samples$count,
    "values in one matrix"
  )
  passesScreening <- if (request$screen) {
    !detectFailedSamples(input, isEligible)
  } else {
    rep(TRUE, input$samples$count)
  }
  confounderModel <- if (!is.null(confounders)) {
    buildConfounderModel(confounders, alignInputPhenotypes(data, input), passesScreening)
  }
  screenedInput <- subsetInputSamples(input, passesScreening)
  selection <- if (eligibleCount > 0 && eligibleCount <= maxCpgCount && is.null(confounderModel)) {
    cpgIndices <- if (eligibleCount < input$cpgs$count) which(isEligible)
    list(
      cpgIndices = cpgIndices %||% seq_len(input$cpgs$count),
      block = loadBlock(screenedInput, cpgIndices)
    )
  } else {
    readMostVariableCpgs(
      screenedInput,
      maxCpgCount,
      isEligible,
      confounderModel,
      requiredCpgs,
      BPPARAM
    )
  }
  usableSet <- keepUsableSamples(screenedInput, selection$cpgIndices, selection$block, minCpgCount)
  list(
    input = input,
    cpgIndices = selection$cpgIndices,
    block = usableSet$block,
    isUsable = replace(passesScreening, passesScreening, usableSet$isUsable)
  )
}

readMostVariableCpgs <- function(
  input,
  maxCpgCount,
  isEligible,
  confounderModel,
  requiredCpgs,
  BPPARAM
) {
  chunks <- trimCpgChunks(
    do.call(
      c,
      foldCpgs(
        input,
        keepMostVariableCpgs,
        maxCpgCount,
        isEligible,
        confounderModel,
        requiredCpgs,
        BPPARAM = BPPARAM
      )
    ),
    maxCpgCount
  )
  cpgIndices <- unlist(lapply(chunks, `[[`, "cpgs"))
  if (length(cpgIndices) == 0) {
    stopWith(
      "argument",
      "`x` has no CpG to factorize after filtering by `cpgs`, `allProbes` and `confounders`."
    )
  }
  values <- bindRows(lapply(chunks, `[[`, "values"))
  if (is.unsorted(cpgIndices)) {
    values <- gatherValues(values, order(cpgIndices))
  }
  list(cpgIndices = sort(cpgIndices), block = newMatrixBlock(values))
}

keepUsableSamples <- function(input, cpgIndices, block, minCpgCount) {
  counts <- countObservedValues(block)
  isUsable <- counts >= min(minCpgCount, length(cpgIndices))
  if (!any(isUsable)) {
    stopWith(
      "argument",
      sprintf(
        "No sample of `%s` has enough values to factorize: at least %s must be non-missing.",
        input$arg,
        min(minCpgCount, length(cpgIndices))
      )
    )
  }
  if (!all(isUsable)) {
    reportStatus(input$samples, factor(ifelse(isUsable, "converged", "tooFewCpgs")))
    block <- subsetBlockSamples(block, isUsable)
  }
  list(input = input, cpgIndices = cpgIndices, block = block, isUsable = isUsable)
}

# Returns the linear `model` of `confounders`, and the mask `isComplete` over the samples for which
# `passesScreening` is TRUE.
buildConfounderModel <- function(confounders, phenotypes, passesScreening) {
  design <- buildModelDesign(confounders, phenotypes, passesScreening, arg = "confounders")
  columns <- dropRedundantColumns(design$matrix)
  isVarying <- colnames(columns) != "(Intercept)"
  if (!any(isVarying)) {
    stopWith("design", "`confounders` needs a term that varies between samples.")
  }
  model <- buildLinearModel(
    columns[, !isVarying, drop = FALSE],
    columns[, isVarying, drop = FALSE],
    estimates = FALSE
  )
  list(model = model, isComplete = design$complete[passesScreening])
}

areConfounded <- function(block, confounderModel) {
  p <- computeBlockPValues(
    subsetBlockSamples(block, confounderModel$isComplete),
    confounderModel$model
  )
  !is.na(p) & p < confoundingPThreshold
}

# A fold step that retains the `maxCpgCount` rows with the largest sum of squares, so that one pass
# both selects and reads them.
keepMostVariableCpgs <- function(
  chunks,
  block,
  cpgs,
  maxCpgCount,
  isEligible,
  confounderModel,
  requiredCpgs
) {
  rowStatistics <- describeCpgs(block)
  # Rank by sum of squares, not variance, so that a CpG with few observations does not rank high by
  # chance.
  sumOfSquares <- rowStatistics$variance * (rowStatistics$count - 1)
  sumOfSquares[is.na(sumOfSquares)] <- 0
  sumOfSquares[cpgs %in% requiredCpgs] <- Inf
  isCandidate <- if (is.null(isEligible)) !is.na(cpgs) else isEligible[cpgs]
  rows <- which(
    if (is.null(confounderModel)) {
      isCandidate
    } else {
      isCandidate & !areConfounded(block, confounderModel)
    }
  )
  retainedScores <- unlist(lapply(chunks, `[[`, "sumOfSquares"))
  rows <- rows[
    sumOfSquares[rows] >= findNthLargest(c(retainedScores, sumOfSquares[rows]), maxCpgCount)
  ]
  chunks <- c(
    chunks,
    list(list(
      cpgs = cpgs[rows],
      sumOfSquares = sumOfSquares[rows],
      values = extractBlockRows(block, rows)
    ))
  )
  if (length(retainedScores) + length(rows) > 1.5 * maxCpgCount) {
    trimCpgChunks(chunks, maxCpgCount)
  } else {
    chunks
  }
}

findNthLargest <- function(values, n) {
  if (length(values) <= n) -Inf else -sort(-values, partial = n)[n]
}

trimCpgChunks <- function(chunks, maxCpgCount) {
  cpgs <- unlist(lapply(chunks, `[[`, "cpgs"))
  retainedCpgs <- utils::head(
    cpgs[order(-unlist(lapply(chunks, `[[`, "sumOfSquares")), cpgs)],
    maxCpgCount
  )
  lapply(chunks, function(chunk) {
    rows <- which(chunk$cpgs %in% retainedCpgs)
    if (length(rows) == length(chunk$cpgs)) {
      return(chunk)
    }
    list(
      cpgs = chunk$cpgs[rows],
      sumOfSquares = chunk$sumOfSquares[rows],
      values = gatherValues(chunk$values, rows)
    )
  })
}
