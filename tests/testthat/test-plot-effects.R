test_that("each effect and interval is drawn at its type, in its contrast's colour and its units", {
  phenotypes <- data.frame(group = rep(c("a", "b", "c"), 20))
  ratios <- list(NLR = list("Neu", c("CD4T", "CD8T")))
  effects <- compositionEffects(study$proportions, ~group, phenotypes, ratios = ratios)
  effects$term <- "group"
  rendered <- renderPlot(plotCompositionEffects(effects))
  expect_named(rendered$panels, c("Percentage points", "log2 of the ratio"))
  for (index in 1:2) {
    expected <- effects[effects$scale == c("proportion", "logRatio")[index], ]
    keys <- paste(expected$cellType, sub("group(.)", "group: \\1 against a", expected$contrast))
    readSortedMarks <- function(class) {
      marks <- readMarks(rendered$panels[[index]], class, "y")
      marks[match(keys, paste(marks$y, matchLegend(rendered, marks$colour))), ]
    }
    expectClose(
      c(readSortedMarks("points")["x"], readSortedMarks("segments")[c("x0", "x1")]),
      c(100, 1)[index] * unlist(expected[c("estimate", "lower", "upper")], use.names = FALSE)
    )
  }
})

test_that("a contrast's label separates the term, the level and the condition", {
  effects <- compositionEffects(study$proportions, ~disease, study$phenotypes)
  expectTitle <- function(expected, contrast, term, baseline = "control") {
    effects$contrast <- contrast
    effects$baseline <- baseline
    effects$term <- term
    text <- renderPlot(plotCompositionEffects(effects))$text
    expect_identical(
      grep("^Difference", text, value = TRUE),
      sprintf("Difference for %s, with its interval", expected)
    )
  }
  expectTitle("disease: case against control", "diseasecase", "disease")
  expectTitle(
    "disease: case against control at age = 51.2",
    "diseasecase at age = 51.2",
    "disease"
  )
  expectTitle("care type: is at home against control", "`care type`is at home", "`care type`")
  expectTitle("diseasecase (baseline: control) at age = 51.2", "diseasecase at age = 51.2", NULL)
  expectTitle("age at disease = control", "age at disease = control", "age", NA)
})
