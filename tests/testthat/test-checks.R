test_that("every export names a missing required argument in its error", {
  for (name in setdiff(getNamespaceExports("methprism"), "bundledLibrary")) {
    export <- get0(name, mode = "function")
    required <- if (!is.null(export)) {
      setdiff(names(Filter(rlang::is_missing, formals(export))), "...")
    }
    for (arg in required) {
      otherArguments <- rlang::rep_named(setdiff(required, arg), list(1))
      expect_error(
        do.call(export, otherArguments),
        sprintf("`%s` must be given", arg),
        fixed = TRUE,
        class = "methprism_error_argument"
      )
    }
  }
  expect_error(bundledLibrary(), class = "methprism_error_argument")
})
