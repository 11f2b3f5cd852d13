betas <- makeTableBetas()

test_that("every dialect of a table gives the same betas", {
  dialects <- list(
    default = formatBetaLines(),
    tabs = formatBetaLines(sep = "\t"),
    spaces = formatBetaLines(sep = " "),
    commas = chartr(".", ",", formatBetaLines(sep = ";")),
    tabsAndCommas = chartr(".", ",", formatBetaLines(sep = "\t")),
    quotedCommas = gsub("0\\.([0-9]+)", "\"0,\\1\"", formatBetaLines()),
    byteOrderMark = c(paste0("\ufeff", formatBetaLines()[1]), formatBetaLines()[-1]),
    titles = c("My study", "Exported, 2020", "", formatBetaLines()),
    paddedTitles = c("My study,,,", ",,,", formatBetaLines()),
    emptyRows = c(append(formatBetaLines(), c("", ",,,"), 9), ",,,", ""),
    trailingSeparator = paste0(formatBetaLines(), ","),
    trailingBelowHeader = c(formatBetaLines()[1], paste0(formatBetaLines()[-1], ",")),
    trailingWriteTable = paste0(sub("ID_REF,", "", formatBetaLines()), ","),
    lineOfSpaces = append(formatBetaLines(), "   ", 20),
    comments = c("#ID_REF =", "#VALUE = Average beta\t\t", formatBetaLines(sep = "\t")),
    annotated = paste0(formatBetaLines(), c(",Gene,CHR", rep(",\"A;B, C\",1", 40))),
    numbered = paste(c(",Unnamed: 0", paste(0:39, 1:40, sep = ",")), formatBetaLines(), sep = ","),
    writeTable = sub("ID_REF\t", "", formatBetaLines(sep = "\t")),
    nan = formatBetaLines(na = "NaN"),
    null = formatBetaLines(na = "null"),
    blank = formatBetaLines(na = ""),
    transposed = formatBetaLines(t(betas)),
    series = makeSeriesMatrixLines()
  )
  for (name in names(dialects)) {
    expect_identical(readBetaLines(dialects[[name]]), betas, label = name)
  }
  expect_identical(readBetaLines(formatBetaLines(), eol = "\r\n"), betas)
  expect_identical(readBetaLines(formatBetaLines(), eol = "\r"), betas)
  padded <- `colnames<-`(betas, c("001", "002", "010"))
  expect_identical(readBetaLines(formatBetaLines(t(padded))), padded)
  numbered <- `rownames<-`(betas, 5001:5040)
  expect_identical(readBetaLines(sub("ID_REF", "", formatBetaLines(numbered))), numbered)
  irregular <- `dimnames<-`(
    betas,
    list(c("control 1", rownames(betas)[-1]), c("1001", "1002", "1003"))
  )
  expect_identical(readBetaLines(c("Title", formatBetaLines(irregular))), irregular)
  expect_identical(readBetaLines(formatBetaLines(t(irregular))), irregular)
  expect_identical(
    readBetaLines(c("Exported,today", formatBetaLines(betas[, 1, drop = FALSE]))),
    betas[, 1, drop = FALSE]
  )
  expect_identical(readBetaLines(formatBetaLines(sep = "\t"), "betas.csv.gz"), betas)
})

test_that("a header that may be shifted by one column is an error", {
  emptyLastColumn <- c("a,b,c", "cg1,0.1,0.2,", "cg2,0.3,0.4,")
  expect_error(
    readBetaLines(emptyLastColumn),
    "names the ID column",
    class = "methprism_error_file"
  )
  expect_error(
    readBetaLines(c("ID,a,b", "cg1,0.1,0.2,0.3")),
    "header",
    class = "methprism_error_file"
  )
  lateExtraField <- c(paste0(c("ID,a", paste0("cg", 1:3000, ",0.5")), ","), "cg0,0.1,0.2")
  expect_error(
    readBetaLines(lateExtraField),
    "line 3,002.*no name in the header",
    class = "methprism_error_file"
  )
  cat("ID,a\ncg1,0.5\ncg2,0", file = path <- withr::local_tempfile())
  expect_identical(readMethylation(path)$betas[, 1], c(cg1 = 0.5, cg2 = 0))
  expect_error(
    readBetaLines(makeSeriesMatrixLines()[-(8:47)]),
    "supplementary",
    class = "methprism_error_file"
  )
})

test_that("a random dialect gives the same betas, and a corrupt table the same or an error", {
  withr::local_seed(1)
  drawFlag <- function() runif(1) < 0.3
  formatRandomDialect <- function(values) {
    sep <- sample(c(",", "\t", ";", " "), 1)
    lines <- formatBetaLines(
      if (drawFlag()) t(values) else values,
      sep,
      sample(c("NA", "NaN", "null", if (sep != " ") ""), 1)
    )
    steps <- list(
      function(x) if (sep == ",") x else gsub("\\b0\\.([0-9]+)\\b", "0,\\1", x),
      function(x) sub("^([[:alnum:]_]+)", "\"\\1\"", x),
      function(x) paste0(x, sep),
      function(x) append(x, sample(c("", "  ", strrep(sep, 3)), 1), sample(length(x), 1)),
      function(x) c("Methylation of my study", "", x),
      function(x) replace(x, 1, paste0("\ufeff", x[1]))
    )
    Reduce(function(x, step) if (drawFlag()) step(x) else x, steps, lines)
  }
  corruptions <- list(
    function(line) sub("[,;\t ]0[.,][0-9]{3,}", "", line),
    function(line) sub("([,;\t ])", "\\10.5\\1", line),
    function(line) sub("0[.,][0-9]{3,}", "failed", line),
    function(line) sub("(0[.,][0-9]{3,})", "\\1%", line),
    function(line) paste0(line, line)
  )
  outcomes <- character()
  for (case in 1:150) {
    values <- round(mixed$betas[sample(600, sample(5:30, 1)), sample(4, sample(2:4, 1))], 4)
    values[sample(length(values), 2)] <- NA
    lines <- formatRandomDialect(values)
    name <- sample(c("a.csv", "a.txt", "a.csv.gz"), 1)
    expect_identical(
      readBetaLines(lines, name, sample(c("\n", "\r\n", "\r"), 1)),
      values,
      label = case
    )
    line <- sample(tail(grep("[0-9]{3}", lines), -1), 1)
    lines[line] <- sample(corruptions, 1)[[1]](lines[line])
    outcomes[case] <- tryCatch(
      if (identical(readBetaLines(lines, name), values)) "same" else paste(lines, collapse = "\n"),
      methprism_error = function(error) "error"
    )
  }
  expect_identical(setdiff(outcomes, "same"), "error")
})
