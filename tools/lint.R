# Lints all R code: the package, its tests and vignettes, the benchmarks and these tools.

# `.lintr` exempts the drop-ins from the naming rules, as they keep their originals' names.

# Defines stubs for the functions in the test and benchmark helper files, so that lintr resolves
# calls to them.
library(testthat)
helpers <- c(Sys.glob("tests/testthat/helper-*.R"), "bench/helpers.R", "bench/baselines.R")
for (assignment in unlist(lapply(helpers, function(path) as.list(parse(path))))) {
  if (identical(assignment[[1]], as.name("<-"))) {
    assign(as.character(assignment[[2]]), function(...) NULL)
  }
}

directories <- c("R", "tests", "vignettes", "bench", "tools")
files <- setdiff(
  list.files(directories, "[.](R|Rmd)$", full.names = TRUE, recursive = TRUE),
  "R/extendr-wrappers.R"
)
lints <- unlist(lapply(files, lintr::lint), recursive = FALSE)
for (lint in lints) {
  print(lint)
}
cat(length(lints), "lints in", length(files), "files\n")
quit(status = as.integer(length(lints) > 0))
