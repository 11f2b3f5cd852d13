# Classed conditions and the formatting of their messages. User-supplied names pass only through
# `%s`, so they are never interpreted as a format string or wrapped across lines.

stopWith <- function(cause, ...) {
  class <- c(paste0("methprism_error_", cause), "methprism_error")
  rlang::abort(c(...), class = class, call = findUserCall())
}

warnWith <- function(cause, ...) {
  rlang::warn(c(...), class = c(paste0("methprism_warning_", cause), "methprism_warning"))
}

informWith <- function(cause, ...) {
  rlang::inform(c(...), class = c(paste0("methprism_message_", cause), "methprism_message"))
}

# Suppresses `methprism_message` conditions in `expr`, for nested calls that would repeat them.
suppressPackageMessages <- function(expr) {
  suppressMessages(expr, classes = "methprism_message")
}

# Evaluates `expr`, and muffles each `methprism_message` whose text was already signalled.
withUniqueMessages <- function(expr) {
  seenMessages <- character()
  withCallingHandlers(expr, methprism_message = function(condition) {
    if (conditionMessage(condition) %in% seenMessages) {
      invokeRestart("muffleMessage")
    }
    seenMessages <<- c(seenMessages, conditionMessage(condition))
  })
}

# Returns the outermost call to a methprism function among the parent frames: the user's call.
findUserCall <- function() {
  parents <- sys.parents()
  frame <- sys.nframe()
  call <- NULL
  while (frame > 0) {
    if (identical(environment(sys.function(frame)), environment(findUserCall))) {
      call <- sys.call(frame)
    }
    frame <- if (parents[frame] < frame) parents[frame] else 0
  }
  call
}

formatNames <- function(names, maxCount = 6) {
  quotedNames <- paste0("\"", utils::head(names, maxCount), "\"", collapse = ", ")
  if (length(names) > maxCount) {
    sprintf("%s and %s more", quotedNames, formatNumber(length(names) - maxCount))
  } else {
    quotedNames
  }
}

formatNumber <- function(x) {
  format(x, big.mark = ",", scientific = FALSE, trim = TRUE)
}

formatCount <- function(count, noun) {
  paste(formatNumber(count), if (count == 1) noun else paste0(noun, "s"))
}

describeValue <- function(x) {
  if (isS4(x) || !is.atomic(x) || is.null(x)) {
    return(if (is.null(x)) "NULL" else sprintf("an object of class <%s>", class(x)[1]))
  }
  if (length(x) == 1) {
    return(if (is.character(x)) formatNames(x) else format(x))
  }
  sprintf("a %s %s of length %s", mode(x), if (is.matrix(x)) "matrix" else "vector", length(x))
}

stopInvalidArgument <- function(arg, expected, x, ...) {
  stopWith("argument", sprintf("`%s` must be %s, not %s.", arg, expected, describeValue(x)), ...)
}
