# Aborts the installation early, with one message, unless cargo and rustc >= `minVersion` are found.

minVersion <- sub(
  ".*rustc \\(>= ([0-9.]+)\\).*",
  "\\1",
  read.dcf("DESCRIPTION", "SystemRequirements")
)
rustup <- file.path(Sys.getenv("HOME"), ".cargo", "bin")
Sys.setenv(PATH = paste(Sys.getenv("PATH"), rustup, sep = .Platform$path.sep))

versionText <- if (all(nzchar(Sys.which(c("cargo", "rustc"))))) {
  suppressWarnings(system2("rustc", "--version", stdout = TRUE, stderr = FALSE))
}
version <- regmatches(versionText, regexpr("[0-9]+\\.[0-9]+\\.[0-9]+", versionText))

if (length(version) == 0 || numeric_version(version[1]) < minVersion) {
  message(
    "methprism needs Rust ",
    minVersion,
    " or later, but ",
    if (length(version) == 0) "none was found" else paste("found", version[1]),
    ".\n",
    "Install it from https://rustup.rs (or run `rustup update stable`), restart R and try again."
  )
  quit(status = 1)
}
message("Using ", versionText[1])
