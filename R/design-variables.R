# Coerces a phenotype to the type that a model requires. ?methprism-inputs documents the rules.

# A factor with more than `maxCategoryCount` numeric levels is treated as a numeric column that was
# read as text.
maxCategoryCount <- 10

missingValueCodes <- c(-9, -99, -999, -9999)

# Placeholders are matched in lower case. `numberPlaceholderPattern` applies only to numeric
# columns, because a word such as "unknown" or "null" can be a valid category label.
numberPlaceholderPattern <- paste0(
  "^(unknown|unk|missing|null|nd|n\\.d\\.?|n/d|nk|refused|(don't|do not) know|",
  "not[ _]?(available|applicable|known|reported|recorded|measured|done|collected|provided))$"
)
labelPlaceholderPattern <- "^([.?\u2013\u2014-]+|na|nan|n\\.a\\.?|#?n/a|<na>)$"

numberPattern <- "^[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?$"

# Coerces `values` to numbers or labels. `name` is the variable's name in messages, and `usage` is:
#
# term     A term of a model. Identifiers become a factor.
# number   An argument of a numeric function, such as `log()`.
# labels   An argument that is used as categories. Text is never converted to numbers.
# asIs     The argument of `I()`, which keeps missing-value codes and the spelling of labels.
# other    An argument of any other function, which may recode invalid values. Raises no errors.
coerceVariable <- function(values, name, usage = "term", checkCodes = usage == "term") {
  if (isS3Class(values, "AsIs")) {
    usage <- if (usage == "term" && is.numeric(values)) "asIs" else usage
    checkCodes <- FALSE
  }
  values <- convertInteger64(values)
  if (is.character(values) || is.factor(values)) {
    values <- coerceTextVariable(values, name, usage)
  }
  isNumericVector <- is.numeric(values) && is.null(dim(values))
  if (isNumericVector) coerceNumericVariable(values, name, usage, checkCodes) else values
}

coerceNumericVariable <- function(values, name, usage, checkCodes) {
  if (checkCodes) {
    checkMissingCodes(values, name)
  }
  if (usage == "term" && isIdentifierVariable(values, name)) {
    informWith(
      "variable",
      sprintf("`%s` contains identifiers, so it is converted to a factor.", name),
      i = "To fit a slope instead, wrap it in `I()` or `as.numeric()`."
    )
    uniqueValues <- sort(unique(as.vector(values)))
    values <- factor(as.vector(values), uniqueValues, sprintf("%.0f", as.double(uniqueValues)))
  }
  values
}

# Coerces `values`, a grouping variable, to labels.
coerceLabels <- function(values, name) {
  coerceVariable(values, name, "labels", checkCodes = TRUE)
}

# Converts integer64 `values` to double, or to character if a double would lose precision.
convertInteger64 <- function(values) {
  if (!isS3Class(values, "integer64")) {
    return(values)
  }
  requirePackage("bit64", "to read 64-bit integers")
  text <- bit64::as.character.integer64(values)
  if (all(abs(as.double(text)) < 2^53, na.rm = TRUE)) as.double(text) else text
}

# Decodes `text` for pattern matching. Invalid UTF-8 is read as Latin-1.
decodeText <- function(text) {
  text <- as.character(text)
  isUtf8 <- validUTF8(text)
  text[isUtf8] <- iconv(text[isUtf8], "UTF-8", "UTF-8")
  replace(text, !isUtf8, iconv(text[!isUtf8], "latin1", "UTF-8"))
}

# Removes surrounding white space, including non-breaking and zero-width spaces.
trimLabels <- function(labels) {
  decoded <- decodeText(labels)
  trimmed <- trimws(gsub("\u00a0", " ", decoded, fixed = TRUE), whitespace = "[\\h\\v\u200b\ufeff]")
  changedIndices <- which(trimmed != decoded)
  replace(as.character(labels), changedIndices, trimmed[changedIndices])
}

isPlaceholder <- function(text, isNumericColumn = TRUE) {
  text <- decodeText(text)
  matchesPattern(text, labelPlaceholderPattern) |
    (isNumericColumn & matchesPattern(text, numberPlaceholderPattern))
}

coerceTextVariable <- function(values, name, usage) {
  if (!is.null(dim(values)) || anyNA(levels(values))) {
    return(values)
  }
  text <- trimLabels(values)
  isNumeric <- isMostlyNumbers(text)
  keepsSpelling <- usage == "asIs" | isS3Class(values, "AsIs")
  isMissing <- findPlaceholders(text, isNumeric) & (isNumeric | !keepsSpelling)
  reportPlaceholders(text[isMissing], name)
  missingLabels <- c("", text[isMissing])
  text[text %in% missingLabels] <- NA
  if (isNumeric && shouldParseAsNumbers(values, text, name, usage, any(isMissing))) {
    return(convertTextToNumbers(text, name, usage))
  }
  if (!keepsSpelling && usage != "other") {
    checkLabelCase(text, name)
  }
  if (is.factor(values)) {
    relabelFactor(values, text, setdiff(trimLabels(levels(values)), missingLabels))
  } else {
    stats::setNames(text, names(values))
  }
}

reportPlaceholders <- function(placeholders, name) {
  if (length(placeholders) > 0) {
    informWith(
      "variable",
      sprintf(
        "Treating %s of `%s` as missing: %s.",
        formatCount(length(placeholders), "value"),
        name,
        formatNames(unique(placeholders))
      )
    )
  }
}

findPlaceholders <- function(text, isNumeric) {
  if (isNumeric) {
    return(isPlaceholder(text))
  }
  # If "+" also occurs, as in a receptor status, "-" is a category and not a placeholder.
  isSign <- text %in% c("-", "--") & any(grepl("^\\++$", decodeText(text)))
  isPlaceholder(text, isNumericColumn = FALSE) & !isSign
}

# Returns TRUE if over half of the values or of the distinct values in `text` are numeric, ignoring
# placeholders. Decimal commas are accepted, and so is a common unit suffix ("45 years") if there
# are more than `maxCategoryCount` distinct values.
isMostlyNumbers <- function(text) {
  text <- decodeText(text[!text %in% c(NA, "") & !isPlaceholder(text)])
  uniqueValues <- unique(text)
  isNumber <- grepl(numberPattern, chartr(",", ".", uniqueValues))
  units <- sub("^[0-9][0-9.,]* ?", "", uniqueValues)
  hasUnit <- length(uniqueValues) > maxCategoryCount && length(unique(units)) == 1
  hasUnit || isTRUE(max(mean(isNumber), mean(text %in% uniqueValues[isNumber])) > 0.5)
}

# Returns TRUE if mostly numeric `text`, the cleaned form of `values`, must be parsed as numbers.
shouldParseAsNumbers <- function(values, text, name, usage, hadPlaceholders) {
  uniqueValues <- decodeText(unique(text[!is.na(text)]))
  isAllNumeric <- all(grepl(numberPattern, uniqueValues))
  if (usage == "labels" || (usage == "other" && !isAllNumeric)) {
    return(FALSE)
  }
  wasReadAsText <- (hadPlaceholders | !isAllNumeric) &
    (length(uniqueValues) > maxCategoryCount | (isAllNumeric & usage == "number"))
  if (is.factor(values) && !wasReadAsText) {
    return(FALSE)
  }
  # A binary variable gives the same test whether it is categorical or numeric.
  usage %in%
    c("number", "asIs") ||
    (!isIdentifierText(uniqueValues, name) && (hadPlaceholders || length(uniqueValues) > 2))
}

isIdentifierText <- function(uniqueValues, name) {
  (isIdentifierName(name, length(uniqueValues)) && !any(grepl("[.,][0-9]*[1-9]", uniqueValues))) ||
    any(grepl("^0[0-9]+$", uniqueValues)) ||
    all(grepl("^[0-9]{9,}$", uniqueValues))
}

convertTextToNumbers <- function(text, name, usage) {
  text <- decodeText(text)
  invalid <- unique(text[!is.na(text) & !grepl(numberPattern, text)])
  if (length(invalid) > 0) {
    stopWith(
      "variable",
      sprintf("`%s` is mostly numeric, but contains the text %s.", name, formatNames(invalid)),
      i = if (any(grepl("[0-9],[0-9]", invalid))) {
        "For decimal commas, read the table with `read.csv2()` or `dec = \",\"`."
      },
      i = "Replace the text with a number or NA. If the values are categories, use `factor()`."
    )
  }
  if (usage == "term") {
    informWith(
      "variable",
      sprintf("`%s` contains numbers stored as text, so it is converted to numeric.", name),
      i = "If the values are categories, wrap it in `factor()`."
    )
  }
  as.double(text)
}

checkLabelCase <- function(labels, name) {
  uniqueValues <- unique(labels[!is.na(labels)])
  lowerCase <- tolower(decodeText(uniqueValues))
  if (anyDuplicated(lowerCase)) {
    stopWith(
      "variable",
      sprintf(
        "`%s` has labels that differ only by letter case: %s.",
        name,
        formatNames(uniqueValues[lowerCase == lowerCase[anyDuplicated(lowerCase)]])
      ),
      i = "Normalise the case with `tolower()`, or use `I()` if the labels are distinct groups."
    )
  }
}

# Returns the factor `values` with new `labels` and `newLevels`. Its contrast matrix is kept or, if
# the level count changes and it is a standard coding, replaced by the name of that coding.
relabelFactor <- function(values, labels, newLevels) {
  if (identical(newLevels, levels(values))) {
    return(values)
  }
  result <- factor(
    labels,
    newLevels,
    exclude = setdiff(NA, newLevels),
    ordered = is.ordered(values)
  )
  coding <- attr(values, "contrasts")
  if (is.matrix(coding) && nrow(coding) != length(newLevels)) {
    matchesCoding <- function(name) {
      isTRUE(all.equal(unname(getExportedValue("stats", name)(nrow(coding))), unname(coding)))
    }
    coding <- Find(matchesCoding, c("contr.treatment", "contr.sum", "contr.helmert", "contr.poly"))
  }
  structure(result, contrasts = coding, names = names(values))
}

checkMissingCodes <- function(values, name) {
  uniqueValues <- unique(as.vector(values[is.finite(values)]))
  codes <- intersect(missingValueCodes, uniqueValues)
  # Surveys use codes such as -7 and -8 alongside -9 for other kinds of non-response.
  validValues <- setdiff(uniqueValues, c(missingValueCodes, -7, -8, -77, -88, -97, -98))
  if (length(codes) == 0 || !any(validValues >= 0)) {
    return(invisible())
  }
  codes <- codes[min(validValues) >= 0 | min(validValues) - codes > diff(range(validValues))]
  if (length(codes) > 0) {
    stopWith(
      "variable",
      sprintf("`%s` contains %s, which is probably a missing-value code.", name, toString(codes)),
      i = sprintf(
        "To mark it as missing, set it to NA, as in `x[x %%in%% %s] <- NA`.",
        deparse1(codes)
      ),
      i = "To keep it as a value, wrap the variable in `I()`."
    )
  }
}

# Returns TRUE if `values` are integer group identifiers, based on `name` or on their magnitude
# (barcodes). Large integers without duplicates are treated as counts, such as read counts.
isIdentifierVariable <- function(values, name) {
  values <- as.vector(values[!is.na(values)])
  if (length(values) == 0 || !all(is.finite(values) & values == trunc(values))) {
    return(FALSE)
  }
  isIdentifierName(name, length(unique(values))) ||
    (all(values >= 1e8) && anyDuplicated(values) > 0)
}

identifierPatterns <- local({
  prefix <- "(^|_)(sample|array|bead|seq|scan|dna|pcr|bs|meth|epic|lab|study)?"
  suffix <- paste0(
    "(_?(id|no|nr|num|number|code|barcode|name|label|index|idx|",
    "pos|position|row|col|column|date))*"
  )
  list(
    # "plate", "slide" and "batch" are unambiguous wherever they occur in a name.
    technical = paste0(
      prefix,
      c("(plate|slide|batch|sentrix)", "(chip|well|run|lane|flowcell|array|barcode)"),
      suffix,
      c("(_|$)", "$"),
      collapse = "|"
    ),
    grouping = paste0(
      "(^|_)id$|^(study_|matched_)?",
      "(subject|donor|patient|participant|individual|family|pair|site|centre|center)",
      suffix,
      "$"
    ),
    quantity = paste0(
      "(^|_)(per|count|size|score|effect|pc|mean|total|time|age|days|hours|minutes|km|miles|",
      "distance|weight|area|thickness|sleep|feel|feeling)(_|$)|^(n|num|number_of)_"
    )
  )
})

# `name` may be an expression such as `sheet$plate`, in which case its last component is matched.
isIdentifierName <- function(name, distinctCount) {
  name <- sub("^.*([$@]|\\[.*\"(?=\\w))", "", decodeText(name), perl = TRUE)
  words <- chartr(" ", "_", trimws(normalizeColumnWords(name)))
  matches <- vapply(identifierPatterns, matchesPattern, TRUE, names = words)
  # With two distinct values, a column such as `patient` is an indicator, not an identifier.
  !matches[["quantity"]] && (matches[["technical"]] || (matches[["grouping"]] && distinctCount > 2))
}
