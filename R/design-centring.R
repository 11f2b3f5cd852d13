# Centres the interactions and powers of a tested term, so that its effect is estimated at the mean.

# A moderator is a variable that interacts with a tested term. Returns the design `matrix` with the
# numeric moderators centred in those interactions, and `conditions`: for each tested column, the
# moderator values at which its coefficient equals the effect.
centreModerators <- function(design, isTested) {
  frame <- design$frame
  matrix <- design$matrix
  termIndices <- attr(matrix, "assign")
  hasVariable <- getTermCodes(attr(frame, "terms")) > 0
  conditions <- character(ncol(matrix))
  centredFrame <- frame
  interactionTerms <- integer()
  for (term in setdiff(termIndices[isTested], 0)) {
    isInTerm <- hasVariable[, term]
    higherOrderTerms <- setdiff(which(colSums(hasVariable & isInTerm) == sum(isInTerm)), term)
    moderators <- which(rowSums(hasVariable[, higherOrderTerms, drop = FALSE]) > 0 & !isInTerm)
    conditions[termIndices == term] <- describeModerators(frame[moderators])
    numericModerators <- moderators[!vapply(frame[moderators], is.factor, TRUE)]
    centredFrame[numericModerators] <- lapply(frame[numericModerators], function(values) {
      unclass(values) - rep(colMeans(as.matrix(unclass(values))), each = nrow(frame))
    })
    interactionTerms <- c(interactionTerms, if (length(numericModerators) > 0) higherOrderTerms)
  }
  isInteraction <- termIndices %in% interactionTerms
  if (any(isInteraction)) {
    matrix[, isInteraction] <- buildDesignMatrix(centredFrame)[, isInteraction]
    checkSameSpan(design, matrix, isInteraction)
  }
  list(matrix = matrix, conditions = conditions[isTested])
}

# A power of a tested numeric variable, as in `~ age + I(age^2)`, is an interaction with itself.
# Returns `centred` with those powers also centred, so that the slope is tested at the mean.
centrePowers <- function(centred, design, isTested) {
  for (index in seq_len(sum(isTested))) {
    column <- which(isTested)[index]
    powerNames <- sprintf("I(%s^%d)", design$terms[column], 2:9)
    powerColumns <- match(powerNames, colnames(design$matrix))
    # Centring a power preserves the column space only if the design includes all lower powers.
    powerColumns <- powerColumns[cumsum(is.na(powerColumns) | isTested[powerColumns]) == 0]
    if (length(powerColumns) > 0) {
      values <- design$matrix[, column]
      exponents <- 1 + seq_along(powerColumns)
      centred$matrix[, powerColumns] <- outer(values - mean(values), exponents, `^`)
      centred$conditions[index] <- paste(
        centred$conditions[index],
        if (nzchar(centred$conditions[index])) "and" else "at",
        describeModerator(values, design$terms[column])
      )
    }
  }
  centred
}

# Centring changes the column space if an interaction lacks any of its lower-order terms.
checkSameSpan <- function(design, centred, isInteraction) {
  centredColumns <- centred[, isInteraction, drop = FALSE]
  originalColumns <- design$matrix[, isInteraction, drop = FALSE]
  isOutsideSpan <- colSums(qr.resid(qr(centred), originalColumns)^2) >
    1e-12 * colSums(originalColumns^2 + centredColumns^2)
  if (any(isOutsideSpan)) {
    stopWith(
      "design",
      sprintf(
        "The effect of `coef` at the mean is undefined, because %s lacks lower-order terms.",
        formatNames(unique(design$terms[isInteraction][isOutsideSpan]))
      ),
      i = "Write the interaction with `*` instead of `:`, or test the interaction itself."
    )
  }
}

describeModerators <- function(moderators) {
  moderators <- Filter(Negate(isConstant), as.list(moderators))
  if (length(moderators) == 0) {
    return("")
  }
  paste(" at", paste(Map(describeModerator, moderators, names(moderators)), collapse = " and "))
}

describeModerator <- function(values, name) {
  if (NCOL(values) > 1) {
    return(sprintf("mean %s", name))
  }
  if (!is.factor(values)) {
    # Rounding error would print the mean of a standardised variable as 1e-17.
    isZero <- is.numeric(values) && abs(mean(values)) < 1e-10 * max(abs(values))
    return(sprintf("mean %s (%s)", name, if (isZero) "0" else format(mean(values), digits = 4)))
  }
  coding <- stats::contrasts(values)
  baseline <- levels(values)[rowSums(coding != 0) == 0]
  if (length(baseline) > 0) {
    sprintf("%s = %s", name, paste(baseline, collapse = " or "))
  } else if (all(abs(colSums(coding)) < 1e-8)) {
    sprintf("the average of the levels of %s", name)
  } else {
    sprintf("the origin of the contrasts of %s", name)
  }
}
