# Builds design matrices for the core from formulas and phenotypes.

# Builds the design for `phenotypes`, a result of `alignPhenotypes()`. `matrix` and the model
# `frame` have one row per sample for which `complete` is TRUE. `terms` and `baselines` describe the
# columns of `matrix`, which may be linearly dependent: `selectContrasts()` drops redundant columns
# once the tested ones are known.
buildModelDesign <- function(design, phenotypes, isUsable = TRUE, arg = "design") {
  table <- phenotypes$table
  if (!inherits(design, "formula") || length(design) != 2) {
    stopInvalidArgument(arg, "a one-sided formula such as `~ disease + age`", design)
  }
  checkNoRandomTerms(design, arg)
  rethrowDesignError <- function(error) {
    if (inherits(error, "methprism_error")) {
      rlang::cnd_signal(error)
    }
    stopWith(
      "design",
      sprintf("`%s` cannot be evaluated: %s", arg, conditionMessage(error)),
      i = if (length(table) > 0) {
        sprintf("The phenotype columns are %s.", formatNames(names(table), 20))
      } else {
        "Pass the phenotypes as `data`."
      }
    )
  }
  frame <- tryCatch(buildModelFrame(design, phenotypes, arg), error = rethrowDesignError)
  if (nrow(frame) != nrow(table)) {
    stopWith(
      "design",
      sprintf(
        "The variables in `%s` have %s, but there are %s.",
        arg,
        formatCount(nrow(frame), "value"),
        formatCount(nrow(table), "sample")
      )
    )
  }
  isComplete <- findCompleteSamples(frame, isUsable)
  frame <- frame[isComplete, , drop = FALSE]
  frame[] <- lapply(frame, encodeVariable)
  checkLimit(countDesignColumns(frame), "design columns")
  matrix <- checkFiniteDesign(tryCatch(buildDesignMatrix(frame), error = rethrowDesignError))
  list(
    matrix = matrix,
    frame = frame,
    terms = c("(Intercept)", labels(attr(frame, "terms")))[attr(matrix, "assign") + 1],
    baselines = getBaselineLevels(matrix, frame),
    complete = isComplete
  )
}

# Returns the result of `buildModelDesign()` for the samples with a non-missing `block` label,
# plus `blocks`: the block index of each sample, or NULL if `block` is NULL.
buildBlockedDesign <- function(design, phenotypes, isUsable, block) {
  withUniqueMessages({
    labels <- resolveBlockLabels(block, phenotypes)
    design <- buildModelDesign(
      design,
      phenotypes,
      if (is.null(labels)) isUsable else isUsable & !is.na(labels)
    )
  })
  labels <- labels[design$complete]
  c(design, list(blocks = if (!is.null(labels)) match(labels, unique(labels))))
}

# Converts labels to a factor of the observed levels, or to a constant if there is only one level.
encodeVariable <- function(values) {
  if (!is.factor(values) && !is.character(values) && !(is.logical(values) && !is.matrix(values))) {
    return(values)
  }
  values <- as.factor(values)
  if (!all(levels(values) %in% values)) {
    values <- relabelFactor(values, as.character(values), levels(droplevels(values)))
  }
  # R's default contrasts for an ordered factor test polynomial trends, not group differences.
  if (is.null(attr(values, "contrasts"))) {
    class(values) <- "factor"
  }
  if (nlevels(values) == 1) rep(1, length(values)) else values
}

countDesignColumns <- function(frame) {
  terms <- attr(frame, "terms")
  codes <- getTermCodes(terms)
  countColumns <- function(values, code) {
    coding <- attr(values, "contrasts")
    if (!is.factor(values)) {
      NCOL(values)
    } else if (code == 1 && is.matrix(coding)) {
      ncol(coding)
    } else {
      nlevels(values) - (code == 1)
    }
  }
  counts <- vapply(
    asplit(codes, 2),
    function(code) prod(unlist(Map(countColumns, frame[code > 0], code[code > 0]))),
    1
  )
  attr(terms, "intercept") + sum(counts)
}

buildDesignMatrix <- function(frame) {
  terms <- attr(frame, "terms")
  matrix <- stats::model.matrix(terms, frame)
  if (attr(terms, "intercept") == 1) {
    # Centre columns such as timestamps, which QR would otherwise find collinear with the intercept.
    means <- colMeans(matrix)
    ranges <- apply(matrix, 2, function(column) diff(range(column)))
    for (column in which(ranges >= 1 & ranges < 1e-4 * abs(means))) {
      matrix[, column] <- matrix[, column] - round(means[column])
    }
  }
  matrix
}

checkNoRandomTerms <- function(design, arg) {
  hasRandomTerm <- function(node) {
    rlang::is_call(node, c("|", "||")) ||
      (rlang::is_call(node, c("~", "+", "-", "*", ":", "(")) &&
        any(vapply(as.list(node)[-1], hasRandomTerm, TRUE)))
  }
  if (hasRandomTerm(design)) {
    stopWith(
      "design",
      sprintf("`%s` has a random effect, such as `(1 | id)`, which is not supported.", arg),
      i = "For repeated measures, pass `block = \"id\"` to `ewas()` or `compositionEffects()`."
    )
  }
}

# Returns the baseline level of each treatment-coded column of `matrix`, and NA for other columns.
getBaselineLevels <- function(matrix, frame) {
  getBaseline <- function(code) {
    name <- names(frame)[code > 0]
    isTreatment <- length(name) == 1 &&
      identical(attr(matrix, "contrasts")[[name]], "contr.treatment")
    if (isTreatment) levels(frame[[name]])[1] else NA_character_
  }
  baselines <- vapply(asplit(getTermCodes(attr(frame, "terms")), 2), getBaseline, "")
  c(NA_character_, baselines)[attr(matrix, "assign") + 1]
}

findCompleteSamples <- function(frame, isUsable) {
  isComplete <- isUsable &
    if (length(frame) > 0) stats::complete.cases(frame) else rep(TRUE, nrow(frame))
  if (!any(isComplete)) {
    stopWith("design", "Every sample has a missing covariate or proportion.")
  }
  if (!all(isComplete)) {
    informWith(
      "incomplete",
      sprintf(
        "Excluding %s with a missing covariate or proportion.",
        formatCount(sum(!isComplete), "sample")
      )
    )
  }
  isComplete
}

checkFiniteDesign <- function(matrix) {
  if (!all(is.finite(matrix))) {
    stopWith(
      "design",
      sprintf(
        "The design matrix has non-finite values in %s.",
        formatNames(colnames(matrix)[colSums(!is.finite(matrix)) > 0])
      )
    )
  }
  matrix
}
