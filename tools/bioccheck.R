# Runs BiocCheck on a package directory, excluding the checks that require network access.

offline <- list(`no-check-deprecated` = TRUE, `no-check-CRAN` = TRUE, `no-check-bioc-help` = TRUE)
invisible(do.call(BiocCheck::BiocCheck, c(commandArgs(trailingOnly = TRUE), offline)))
