writeTempFile <- function(lines, name = "betas.csv", eol = "\n") {
  path <- file.path(withr::local_tempdir(.local_envir = parent.frame()), name)
  connection <- if (endsWith(name, ".gz")) gzfile(path, "wb") else file(path, "wb")
  writeLines(lines, connection, eol, useBytes = TRUE)
  close(connection)
  path
}

# Returns the lines of a tab-separated table whose columns are `...`.
joinWithTabs <- function(...) paste(..., sep = "\t")
