renderReport <- function(...) {
  path <- file.path(withr::local_tempdir(), "report.html")
  suppressWarnings(suppressOutput(reportDeconvolution(..., file = path)))
  paste(readLines(path, encoding = "UTF-8"), collapse = "\n")
}

expectText <- function(page, ...) {
  for (text in c(...)) {
    expect_match(page, text, fixed = TRUE)
  }
}

readFlaggedSamples <- function(page) {
  pattern <- "(?<=<tr class=\"flagged\"><td>)[^<]+"
  unique(regmatches(page, gregexpr(pattern, page, perl = TRUE))[[1]])
}

# Replaces the package's object `name` until `frame` exits.
localBinding <- function(name, value, frame = parent.frame()) {
  original <- get(name, asNamespace("methprism"))
  utils::assignInNamespace(name, value, "methprism")
  withr::defer(utils::assignInNamespace(name, original, "methprism"), frame)
}

# Returns the number of calls from `code` to each of the package's functions in `names`.
countCalls <- function(names, code) {
  counts <- list2env(as.list(setNames(numeric(length(names)), names)))
  frame <- environment()
  lapply(names, function(name) {
    original <- get(name, asNamespace("methprism"))
    countCall <- function(...) {
      counts[[name]] <- counts[[name]] + 1
      original(...)
    }
    localBinding(name, countCall, frame)
  })
  force(code)
  unlist(mget(names, counts), use.names = FALSE)
}

# Sample 2 is noise, sample 3 is all NA, and sample 4 has few CpGs.
degradedBetas <- local({
  betas <- mixed$betas
  betas[, 2] <- withr::with_seed(1, runif(600))
  betas[, 3] <- NA
  betas[-seq(1, 600, 40), 4] <- NA
  betas
})

test_that("a report contains the proportions, their intervals and the reasons for flags", {
  for (method in c("adaptive", "qp")) {
    page <- renderReport(degradedBetas, "bloodEPIC", method = method, level = 0.8)
    expected <- suppressOutput(proportionIntervals(degradedBetas[, 1], "bloodEPIC", 0.8, method))
    cells <- with(
      expected,
      sprintf(
        "<td>%.1f <small>%.1f\u2013%.1f</small></td>",
        100 * estimate,
        100 * lower,
        100 * upper
      )
    )
    expectText(
      page,
      paste(c("<td>sample1</td>", cells), collapse = ""),
      "Flagged samples: 3.",
      "<td>sample2</td><td>The library fits it badly",
      "<td>sample3</td><td>It could not be deconvolved",
      "<td>sample4</td><td>With 15 of the library's CpGs",
      "The 80% confidence intervals",
      "600 of its 600 CpGs",
      paste("methprism", packageVersion("methprism")),
      "Salas LA et al. (2018)",
      "Houseman EA et al. (2012)"
    )
    expect_identical(grepl("one further fit", page), method == "qp")
    expect_identical(grepl("The allowance for laboratories", page), method == "adaptive")
    expect_no_match(page, "(src|href)=\"(?!data:image/png)|Array quality|noob", perl = TRUE)
  }
})

test_that("the default method aligns and fits once, and another method twice", {
  names <- c("alignReference", "core_deconvolve")
  expect_equal(countCalls(names, renderReport(mixed$betas, "blood")), c(1, 1))
  expect_equal(countCalls(names, renderReport(mixed$betas, blood, method = "qp")), c(2, 2))
})

test_that("the flagged samples are those of assessFit()", {
  for (method in c("adaptive", "qp")) {
    assessment <- suppressWarnings(assessFit(degradedBetas, blood[, -6]))
    hasFewCpgs <- assessment$predictedError > methprism:::flagLimits$predictedError
    expected <- rownames(assessment)[assessment$poorFit | hasFewCpgs]
    page <- renderReport(degradedBetas, blood[, -6], method = method)
    expect_identical(readFlaggedSamples(page), expected)
    expectText(page, "resembles no cell type in the library")
  }
})

test_that("changing a limit changes both the flags and the methods", {
  defaults <- methprism:::flagLimits
  expectLimitsApplied <- function(reference, limits, text) {
    before <- renderReport(mixed$betas, reference)
    localBinding("flagLimits", modifyList(defaults, limits))
    after <- renderReport(mixed$betas, reference)
    expect_false(identical(readFlaggedSamples(before), readFlaggedSamples(after)))
    expect_no_match(before, text)
    expect_match(after, text)
  }
  expectLimitsApplied(
    blood,
    list(misfit = 0.001, relativeMisfit = 0.002),
    "larger of 0.001 \\(.*\\) and 0.002 times"
  )
  expectLimitsApplied(blood[, -6], list(foreign = 0.99, foreignZ = 70), "both 99% and 70 times")
  expectLimitsApplied(
    blood,
    list(betaError = 0.3, predictedError = 0.001),
    "of 0.3 in each beta value predicted an error above 0.1 percentage"
  )
})

test_that("the methods state when a library cannot show a missing type", {
  page <- renderReport(mixed$betas, blood[, 5:6])
  expectText(page, "cannot show a missing cell type, and no sample was flagged for one")
  expect_no_match(page, "flagged for a missing cell type if|<th>Foreign")
})

test_that("the methods name and cite each fitted table, with its count of CpGs", {
  tables <- bundledLibrary("blood")$tables
  counts <- vapply(tables, \(table) sum(rownames(table$means) %in% rownames(mixed$betas)), 1L)
  sizes <- vapply(tables, \(table) nrow(table$means), 1L)
  sources <- vapply(methprism:::catalogue[names(tables)], `[[`, "", "source")
  expectText(
    renderReport(mixed$betas, "blood"),
    sprintf("%s (%s)", names(tables), sources),
    sprintf("%s of the %s CpGs of %s", counts, sizes, names(tables)),
    c("Reinius LE", "Luo Q", "Salas LA et al. (2018)", "Salas LA et al. (2022)", "Ying K"),
    "12 cell types, which were added up into 6.",
    sprintf("variance of %g\u00b2", methprism:::laboratoryErrors$severalTables$spread)
  )
  betas <- withr::with_seed(1, simulateMixtures("blood12", 3))$betas
  expectText(
    renderReport(betas, "blood", method = "qp"),
    "using its table blood12EPIC (Salas et al. 2022, via biolearn). The data held 240 of its 240",
    "That fit used the reference library \"blood\", using its tables"
  )
})

test_that("the methods name the single table of a subset, or of data without CpG IDs", {
  expectText(
    renderReport(mixed$betas, bundledLibrary("blood")[1:400, ]),
    "a subset of the reference library \"blood\", using its table bloodEPIC (Salas et al. 2018"
  )
  expectText(renderReport(unname(mixed$betas), "blood"), "using its table bloodEPIC (")
})

test_that("the methods describe a hierarchy and variation between donors", {
  library <- cellLibrary(sorted$betas[1:300, ], sorted$cellType)
  subtypes <- `colnames<-`(library$means[, 1:2], c("A1", "A2"))
  betas <- withr::with_seed(1, simulateMixtures(library, 3))$betas
  expectText(
    renderReport(betas, cellHierarchy(library, list(A = subtypes))),
    "noise at single CpGs, variation between donors and differences between laboratories.",
    "A was then divided with",
    "the first library only",
    "<th>A2</th>"
  )
})

test_that("each of 19 types has a column of intervals", {
  means <- withr::with_seed(1, matrix(runif(600 * 19), 600))
  dimnames(means) <- list(rownames(blood), paste0("T", 1:19))
  page <- renderReport(means[, 1:4], means, group = c("a", "a", "b", "b"))
  expectText(page, sprintf("<th>%s</th>", colnames(means)))
  expect_length(gregexpr("<small>", page)[[1]], 4 * 19)
})

test_that("user-supplied names are HTML-escaped in a report", {
  name <- "<script>alert('%s & {x}')</script>"
  betas <- `colnames<-`(mixed$betas[, 1:2], c(name, "T\u03b3\u03b4"))
  means <- `colnames<-`(blood, c("<b>B</b>", colnames(blood)[-1]))
  page <- renderReport(betas, means, group = c("<i>", "b"), title = name)
  expect_no_match(page, "<script>|<b>|<i>")
  expectText(page, "<td>&lt;script&gt;alert('%s &amp; {x}')&lt;/script&gt;</td>", "T\u03b3\u03b4")
  expect_error(
    reportDeconvolution(betas, means, tempfile(fileext = ".pdf")),
    class = "methprism_error_argument"
  )
})

test_that("a report of raw arrays lists the failed arrays, and reads the files at most twice", {
  arrays <- localIdatStudy(mixed$betas[, 1:3])
  withr::local_options(methprism.manifest = arrays$manifest)
  path <- arrays$arrays$files$green[2]
  writeBin(readBin(path, "raw", 2000), path)
  for (method in c("adaptive", "qp")) {
    counts <- countCalls(
      c("findIdats", "core_preprocess_arrays", "core_assess_arrays"),
      page <- renderReport(arrays$folder, "bloodEPIC", method = method)
    )
    expect_equal(counts, c(1, 1, 1))
    expectText(page, "Array quality", "Triche TJ", "Flagged samples: 1.", "1 of 3 arrays failed")
  }
})

test_that("raw arrays are labelled by the sheet's names, beside their IDs", {
  arrays <- localIdatStudy(mixed$betas[, 1:5])$arrays
  ids <- colnames(arrays)
  arrays$phenotypes$Sample_Name <- c("<b>one", "twin", "twin", " ", NA)
  labels <- c("&lt;b&gt;one", sprintf("twin (%s)", ids[2:3]), ids[4:5])
  details <- c(sprintf(" <small>%s</small>", ids[1]), rep("", 4))
  expectText(renderReport(arrays, "bloodEPIC"), sprintf("<td>%s%s</td>", labels, details))
})

test_that("the methods state the preprocessing that was applied", {
  arrays <- localIdatStudy(mixed$betas[, 1:2])$arrays
  localBinding(
    "planPreprocessing",
    local({
      original <- methprism:::planPreprocessing
      formals(original)$detection <- 0.002
      original
    })
  )
  path <- file.path(withr::local_tempdir(), "arrays.rds")
  saveRDS(arrays, path)
  expectText(renderReport(path, "bloodEPIC"), "noob", "Fortin JP", "p-value above 0.002 were")
  arrays$manifests[[1]]$controls[c("negative", "redScale")] <- list(integer())
  page <- renderReport(arrays, "bloodEPIC")
  expectText(page, "Dye bias was not corrected", "Detection was not tested")
  expect_no_match(page, "p-value|Fortin|undetected")
})

test_that("every study that the methods can name has a reference", {
  descriptions <- c(lapply(catalogue, `[[`, "source"), lapply(estimators, `[[`, "description"))
  studies <- unlist(regmatches(descriptions, gregexpr("\\w+ et al\\. \\d+", descriptions)))
  expect_gt(length(studies), 15)
  expect_identical(setdiff(studies, names(reportReferences)), character())
})
