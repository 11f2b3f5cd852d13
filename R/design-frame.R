# Evaluates the variables of a formula on type-coerced phenotypes.

# Maps each `usage` of `coerceVariable()` to the functions whose arguments have that usage.
argumentUsages <- list(
  asIs = "I",
  number = c(
    c("as.numeric", "as.double", "as.integer", "+", "-", "*", "/", "^", "<", "<=", ">", ">="),
    c("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "round", "floor", "ceiling", "rank"),
    c("poly", "ns", "bs", "scale", "cut", "pmin", "pmax", "cbind", "mean", "median", "quantile")
  ),
  labels = c(
    c("factor", "as.factor", "ordered", "as.ordered", "relevel", "C", "droplevels", "addNA"),
    c("interaction", "as.character", "==", "!=")
  )
)

# Returns the model frame, with a row for each sample of `phenotypes`.
buildModelFrame <- function(design, phenotypes, arg) {
  terms <- buildAlignedTerms(design, phenotypes)
  if (!is.null(attr(terms, "offset"))) {
    stopWith("design", sprintf("`%s` must not contain an `offset()` term.", arg))
  }
  table <- phenotypes$table
  isUsed <- rowSums(getTermCodes(terms)) > 0
  variables <- withUniqueMessages(lapply(seq_along(isUsed), function(index) {
    # A variable that the formula removes, as in `~ . - notes`, must not exclude samples.
    if (!isUsed[index]) {
      return(numeric(nrow(table)))
    }
    evaluateVariable(
      attr(terms, "variables")[[index + 1]],
      attr(terms, "predvars")[[index + 1]],
      table,
      environment(design)
    )
  }))
  attr(terms, "predvars") <- as.call(c(list(list), variables))
  stats::model.frame(terms, table, na.action = stats::na.pass)
}

# Returns a variable-by-term matrix: 0 if absent, 1 if contrast-coded, and 2 if indicator-coded.
getTermCodes <- function(terms) {
  matrix(attr(terms, "factors"), length(attr(terms, "variables")) - 1, length(labels(terms)))
}

# `aligned` is `expression` with the values of the variables from outside `table` substituted.
evaluateVariable <- function(expression, aligned, table, environment) {
  inputs <- list()
  literals <- findLiterals(expression)
  bindInputs <- function(original, node, caller) {
    values <- getInputValues(original, node, table)
    if (!is.null(values)) {
      key <- paste0(".input", length(inputs) + 1)
      inputs[[key]] <<- coerceFormulaInput(values, deparse1(original), caller, literals)
      return(as.symbol(key))
    }
    if (is.call(node) && !rlang::is_call(node, c("$", "@", "function", "~"))) {
      callee <- if (rlang::is_call(node, "(")) caller else sub("^.*::", "", deparse1(node[[1]]))
      node[-1] <- Map(bindInputs, as.list(original)[-1], as.list(node)[-1], list(callee))
    }
    node
  }
  boundExpression <- bindInputs(expression, aligned, NULL)
  evaluateWithInputs <- function(inputs) eval(boundExpression, c(inputs, table), environment)
  tryCatch(evaluateWithInputs(inputs), error = function(error) {
    # `poly()` rejects missing values.
    isComplete <- if (length(inputs) > 0) do.call(stats::complete.cases, unname(inputs)) else TRUE
    if (all(isComplete)) {
      stop(error)
    }
    values <- evaluateWithInputs(lapply(inputs, subsetRows, isComplete))
    subsetRows(values, match(seq_along(isComplete), which(isComplete)))
  })
}

# Returns the per-sample values that `node` refers to, or NULL if it is not a per-sample variable.
getInputValues <- function(original, node, table) {
  if (is.symbol(node)) {
    if (as.character(node) %in% names(table)) table[[as.character(node)]]
  } else if (is.language(original) && is.atomic(node) && NROW(node) == nrow(table)) {
    node
  }
}

# Returns the literals in `expression` as strings.
findLiterals <- function(expression) {
  if (is.call(expression)) {
    literals <- unlist(lapply(as.list(expression)[-1], findLiterals))
    isNegation <- rlang::is_call(expression, "-", n = 1)
    if (isNegation) paste0("-", literals, recycle0 = TRUE) else literals
  } else if (is.atomic(expression)) {
    as.character(expression)
  }
}

# Coerces an argument of the function named `caller`, which is NULL for a top-level term. `values`
# is returned unchanged if `literals` contains one of its placeholders, empty or padded labels, as
# in `age == "unknown"`, so that the formula can recode them.
coerceFormulaInput <- function(values, name, caller, literals) {
  if (is.null(caller)) {
    return(coerceVariable(values, name))
  }
  usage <- names(Filter(function(callers) caller %in% callers, argumentUsages))[1]
  usage <- if (is.na(usage)) "other" else usage
  if (is.character(values) || is.factor(values)) {
    referencedLabels <- setdiff(intersect(literals, as.character(values)), NA)
    needsCleaning <- isPlaceholder(referencedLabels, isMostlyNumbers(values)) |
      !nzchar(referencedLabels) |
      trimLabels(referencedLabels) != referencedLabels
    if (any(needsCleaning)) {
      return(values)
    }
  }
  isComputed <- usage == "number" || caller %in% c("==", "!=")
  handlesCodes <- startsWith(caller, "as.") || any(literals %in% c(NA, missingValueCodes))
  values <- coerceVariable(values, name, usage, checkCodes = isComputed && !handlesCodes)
  if (caller %in% c("relevel", "C", "droplevels")) as.factor(values) else values
}
