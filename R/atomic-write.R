# Calls `write(tempPath)` on a temporary file, and replaces `path` only if that succeeds.
writeAtomically <- function(path, write) {
  tempPath <- file.path(withr::local_tempdir(), basename(path))
  withFileErrors(path, write(tempPath), "write")
  targetPath <- enc2native(normalizePath(path, mustWork = FALSE))
  errorMessage <- unwrapCoreResult(core_replace_file(
    enc2native(tempPath),
    tempfile(".draft", dirname(targetPath)),
    targetPath
  ))
  if (!is.null(errorMessage)) {
    stopWith("file", sprintf("Could not write %s.", formatNames(path)), x = errorMessage)
  }
  invisible(path)
}
