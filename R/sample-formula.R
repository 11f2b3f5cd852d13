# Aligns the variables that a formula takes from its environment with the samples.

# Returns the terms of `design`, with each variable that is not a phenotype column aligned by name.
# `model.frame()` would use such a variable by position and ignore its names.
buildAlignedTerms <- function(design, phenotypes) {
  table <- phenotypes$table
  if ("." %in% all.vars(design)) {
    # `.` excludes the columns of sample names.
    isNameColumn <- function(key) {
      key$kind == "column" &&
        length(key$columnName) == 1 &&
        matchesAllSamples(key, phenotypes$samples)
    }
    nameColumns <- unlist(lapply(Filter(isNameColumn, phenotypes$keys), `[[`, "columnName"))
    table <- table[!names(table) %in% setdiff(nameColumns, all.vars(design))]
  }
  terms <- stats::terms(design, data = table)
  attr(terms, "predvars") <- alignExternalVariables(
    attr(terms, "variables"),
    environment(design),
    phenotypes
  )
  terms
}

alignExternalVariables <- function(expression, environment, phenotypes) {
  isExternal <- length(listFreeVariables(expression)) > 0 &&
    !any(listFreeVariables(expression) %in% names(phenotypes$table))
  if (
    !isExternal || !(is.symbol(expression) || rlang::is_call(expression, c("$", "@", "[", "[[")))
  ) {
    aligned <- alignArguments(expression, environment, phenotypes)
    # A call such as `residuals(fit)` has sample names only after it is evaluated.
    if (!isExternal || !identical(aligned, expression)) {
      return(aligned)
    }
  }
  evaluateAlignedArgument(expression, environment, phenotypes)
}

# Returns the value of `expression` in sample order, or `expression` if the value is not per-sample.
evaluateAlignedArgument <- function(expression, environment, phenotypes) {
  value <- eval(expression, environment)
  if (
    !(is.atomic(value) || isS3Class(value, "data.frame")) || NROW(value) < phenotypes$samples$count
  ) {
    return(expression)
  }
  parentTable <- findParentTable(expression, environment)
  keys <- extractSampleKeys(if (identical(nrow(parentTable), NROW(value))) parentTable else value)
  rows <- matchExternalRows(keys, NROW(value), phenotypes, deparse1(expression))
  subsetRows(value, rows)
}

subsetRows <- function(values, rows) {
  if (is.null(dim(values))) values[rows] else values[rows, , drop = FALSE]
}

# Aligns the arguments of a call, except lookup sets such as `levels`, which are not per-sample.
alignArguments <- function(expression, environment, phenotypes) {
  if (is.call(expression) && !rlang::is_call(expression, c("$", "@", "function"))) {
    isLookupSet <- rlang::names2(expression) %in% c("levels", "labels", "breaks", "knots")
    isEmpty <- vapply(as.list(expression), rlang::is_missing, TRUE)
    isLookupCall <- rlang::is_call(expression, c("%in%", "match", "factor", "cut"))
    indices <- setdiff(
      seq_along(expression)[-1],
      c(which(isLookupSet | isEmpty), if (isLookupCall) 3)
    )
    expression[indices] <- lapply(
      expression[indices],
      alignExternalVariables,
      environment,
      phenotypes
    )
  }
  expression
}

# Like `all.vars()`, but excludes the member names after `$` and `@`.
listFreeVariables <- function(expression) {
  if (!is.call(expression)) {
    return(all.vars(expression))
  }
  operands <- if (rlang::is_call(expression, c("$", "@"))) expression[2] else expression[-1]
  unlist(lapply(operands, listFreeVariables))
}

# Returns the table that an expression such as `sheet$age` indexes, subset to the same rows, or
# NULL. That table supplies the sample names.
findParentTable <- function(expression, environment) {
  if (!rlang::is_call(expression, c("$", "[", "[["))) {
    return(NULL)
  }
  table <- asPhenotypeTable(eval(expression[[2]], environment))
  selectsRows <- rlang::is_call(expression, "[") && (is.null(table) || length(expression) > 3)
  table <- table %||% if (selectsRows) findParentTable(expression[[2]], environment)
  if (is.null(table) || !selectsRows || !nzchar(deparse1(expression[[3]]))) {
    return(table)
  }
  table[eval(expression[[3]], environment), , drop = FALSE]
}
