# Resolves `processMethod` and its arguments to a method of the core or an R function.

# The minfi methods that the core implements: the core's name (`native`), the supported `arguments`,
# and the `defaults` of the arguments that support no other value.
nativeMethods <- list(
  preprocessNoob = list(
    native = "noob",
    arguments = c("offset", "dyeCorr"),
    defaults = list(dyeMethod = "single")
  ),
  preprocessQuantile = list(
    native = "quantile",
    defaults = list(
      fixOutliers = TRUE,
      removeBadSamples = FALSE,
      badSampleCutoff = 10.5,
      quantileNormalize = TRUE,
      stratified = TRUE,
      mergeManifest = FALSE
    )
  ),
  preprocessRaw = list(native = "raw")
)

# Returns the method's `name` and `arguments`, and either its `native` name or a function to `call`.
resolveProcessMethod <- function(request, isRawReference, ...) {
  method <- request$processMethod
  if (identical(method, "auto")) {
    usesQuantile <- isRawReference && request$tissue %in% c("Blood", "DLPFC")
    method <- if (usesQuantile) "preprocessQuantile" else "preprocessNoob"
  }
  call <- if (rlang::is_string(method)) get0(method, request$caller, mode = "function") else method
  name <- getMinfiMethodName(method, call)
  entry <- nativeMethods[[name]]
  parameterNames <- c(entry$arguments, names(entry$defaults))
  if (is.null(entry)) {
    call <- call %||% getMinfiFunction(method)
    parameterNames <- names(formals(call))
  }
  arguments <- collectMethodArguments(setdiff(parameterNames, "sex"), ...)
  isDefault <- function(name) identical(arguments[[name]], entry$defaults[[name]])
  arguments <- arguments[!vapply(names(arguments), isDefault, TRUE)]
  native <- if (all(names(arguments) %in% entry$arguments)) entry$native
  list(name = name, arguments = arguments, native = native, call = call)
}

# Returns the name of the minfi method, or "" for a user-defined function.
getMinfiMethodName <- function(method, call) {
  if (is.null(call) && rlang::is_string(method)) {
    return(method)
  }
  if (!is.function(call)) {
    stopInvalidArgument("processMethod", "a preprocessing function or its name", method)
  }
  isFromMinfi <- identical(environmentName(environment(call)), "minfi")
  isSameFunction <- function(name) identical(call, getMinfiFunction(name))
  (if (isFromMinfi) Find(isSameFunction, names(nativeMethods))) %||% ""
}

getMinfiFunction <- function(name) {
  requirePackage("minfi", sprintf("for `processMethod = \"%s\"`", name))
  get0(name, asNamespace("minfi"), mode = "function") %||%
    stopInvalidArgument("processMethod", "a preprocessing function or its name", name)
}

# Evaluates only the elements of `...` that `parameterNames` accepts. The original functions never
# evaluate `...`, so existing scripts may pass undefined variables.
collectMethodArguments <- function(parameterNames, ...) {
  argumentNames <- ...names() %||% character(...length())
  isUsed <- argumentNames %in%
    parameterNames |
    ("..." %in% parameterNames & !argumentNames %in% c("IDOLOptimizedCpGs", "sex"))
  ignored <- setdiff(argumentNames[!isUsed], c(NA, ""))
  if (length(ignored) > 0) {
    informWith(
      "ignored",
      sprintf("Ignoring %s, as the original function does.", formatNames(ignored))
    )
  }
  stats::setNames(lapply(which(isUsed), function(i) ...elt(i)), argumentNames[isUsed])
}
