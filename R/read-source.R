# The sources from which the core parses tables: text files, workbooks and data frames.

# `label` identifies the source in messages. `columns` is NULL for a text file, and `names` is NULL
# for a text file or a workbook.
newSource <- function(label, path = "", columns = NULL, names = NULL) {
  list(
    label = sanitizeUtf8(label),
    path = enc2native(path.expand(unname(path))),
    columns = unname(columns),
    names = names
  )
}

openFileSource <- function(path) {
  checkPaths(path)
  if (!isWorkbook(path)) {
    return(newSource(formatNames(path), path))
  }
  requirePackage("readxl", "to read a spreadsheet")
  cells <- withFileErrors(
    path,
    readxl::read_excel(path, col_names = FALSE, col_types = "text", .name_repair = "minimal")
  )
  newSource(formatNames(path), path, lapply(cells, function(text) replace(text, is.na(text), "")))
}

# Character row names are appended as an unnamed last column.
openFrameSource <- function(frame, label) {
  columns <- as.list(frame)
  isVector <- vapply(columns, isAtomicVector, TRUE)
  if (!all(isVector)) {
    stopWith(
      "argument",
      sprintf(
        "Column %s of %s must be an atomic vector.",
        formatNames(names(frame)[!isVector]),
        label
      )
    )
  }
  rowNames <- attr(frame, "row.names")
  columns <- lapply(c(columns, if (is.character(rowNames)) list(rowNames)), function(column) {
    if (is.numeric(column)) as.double(column) else convertToUtf8(as.character(column))
  })
  newSource(
    label,
    columns = columns,
    names = convertToUtf8(names(frame) %||% character(ncol(frame)))
  )
}

isAtomicVector <- function(column) {
  is.atomic(column) && is.null(dim(column))
}

# In the C locale, `enc2utf8()` would replace the bytes of valid UTF-8 text by escapes.
convertToUtf8 <- function(text) {
  isInvalid <- !validUTF8(text)
  if (any(isInvalid)) replace(text, isInvalid, enc2utf8(text[isInvalid])) else text
}

# The core marks its strings as UTF-8, so in the C locale they would not equal the `originals`.
restoreEncoding <- function(text, originals) {
  indices <- match(`Encoding<-`(text, "bytes"), `Encoding<-`(originals, "bytes"))
  replace(text, !is.na(indices), originals[indices[!is.na(indices)]])
}

isWorkbook <- function(path) {
  matchesPattern(path, "\\.xlsx?$")
}

checkPaths <- function(path) {
  if (!is.character(path) || length(path) == 0 || anyNA(path)) {
    stopInvalidArgument("path", "the path of a file", path)
  }
  missingPaths <- path[!file.exists(path) | dir.exists(path)]
  if (length(missingPaths) > 0) {
    stopWith("file", sprintf("File not found: %s.", formatNames(missingPaths)))
  }
}

# Evaluates `expr`, and converts errors and warnings from other packages to an error that names
# `path`.
withFileErrors <- function(path, expr, verb = "read") {
  messages <- NULL
  recordMessage <- function(condition) messages <<- c(messages, conditionMessage(condition))
  handleError <- function(error) {
    if (inherits(error, "methprism_error")) rlang::cnd_signal(error) else recordMessage(error)
  }
  # Resume after a warning, or `expr` would not release its resources.
  result <- withCallingHandlers(tryCatch(expr, error = handleError), warning = function(condition) {
    recordMessage(condition)
    invokeRestart("muffleWarning")
  })
  if (!is.null(messages)) {
    summary <- sprintf("Could not %s %s.", verb, formatNames(path))
    stopWith("file", summary, x = strtrim(messages[1], 300))
  }
  result
}

stopParseError <- function(error) {
  location <- if (!is.na(error$line)) sprintf("%s %s of ", error$unit, formatNumber(error$line))
  titles <- if (error$category == "format") unlist(unwrapCoreResult(core_list_formats()))
  stopWith(
    if (error$category == "argument") "argument" else "file",
    paste0("Could not read ", location, error$label, "."),
    x = error$message,
    if (!is.null(titles)) {
      c(
        i = "Supported formats:",
        rlang::set_names(sprintf("\"%s\": %s", names(titles), titles), "*"),
        i = "To specify the layout, call `readMethylation()` with `format` or `columns`."
      )
    }
  )
}
