# Returns the design matrix without its intercept, with NA rows for excluded samples.
getDesignColumns <- function(design, ...) {
  result <- suppressMessages(buildTestDesign(design, list2DF(list(...))))
  rows <- match(seq_along(result$complete), which(result$complete))
  `rownames<-`(result$matrix[rows, -1, drop = FALSE], NULL)
}

expectVariableError <- function(code, text) {
  testthat::expect_error(code, text, fixed = TRUE, class = "methprism_error_variable")
}

ages <- c(44, 35, 73, 51, 62, 29, 58, 47, 66, 39, 55, 70, 41, 33)
plates <- rep(c(2L, 5L, 10L), 4)

test_that("integer identifiers are detected by column name", {
  isFactor <- function(name) is.factor(suppressMessages(coerceVariable(plates, name)))
  identifiers <- c(
    c("Sample_Plate", "plate_no", "PlateID", "PLATEID", "Slide", "Sentrix_ID", "chip", "Batch"),
    c("run", "well", "Plate number", "batch2", "bisulfite.batch", "seqRun", "run_date", "donor"),
    c("Sample_Well", "subject_id", "sheet$plate", "sheet[[\"Batch\"]]", "sheet[, \"run\"]")
  )
  quantities <- c(
    c("wellbeing", "well_being", "running_km", "run_km", "km_run", "platelets", "plateletCount"),
    c("batchEffectScore", "batch_size", "cells_per_well", "template", "lipid", "age", "plate$age")
  )
  expect_identical(Filter(Negate(isFactor), identifiers), character())
  expect_identical(Filter(isFactor, quantities), character())
  expect_identical(coerceVariable(plates + 0.5, "run"), plates + 0.5)
})

test_that("an identifier is a factor unless the formula converts it to numeric", {
  indicators <- cbind(plate5 = plates == 5, plate10 = plates == 10) + 0
  for (plate in list(plates, as.double(plates), factor(plates))) {
    expect_identical(getDesignColumns(~plate, plate = plate), indicators)
  }
  for (plate in list(plates, as.character(plates))) {
    expect_equal(c(getDesignColumns(~ I(plate), plate = plate)), plates)
    expect_equal(c(getDesignColumns(~ as.numeric(plate), plate = plate)), plates)
    expect_equal(rowSums(getDesignColumns(~ relevel(plate, "5"), plate = plate)) == 0, plates == 5)
  }
  sheet <- data.frame(plate = plates)
  expect_equal(c(getDesignColumns(~ sheet$plate, other = plates)), c(indicators))
  expect_equal(c(getDesignColumns(~`Plate no`, `Plate no` = plates)), c(indicators))
})

test_that("barcodes are a factor, and dates and counts are not", {
  barcodes <- 301000000000 + plates
  expected <- c("code301000000005", "code301000000010")
  expect_identical(colnames(getDesignColumns(~code, code = barcodes)), expected)
  expect_identical(colnames(getDesignColumns(~code, code = as.character(barcodes))), expected)
  expect_equal(c(getDesignColumns(~ I(code), code = barcodes)), plates - 6)
  expect_equal(c(getDesignColumns(~reads, reads = ages * 1e7)), ages * 1e7)
  expect_identical(ncol(getDesignColumns(~run, run = as.Date("2020-01-01") + 1:600)), 1L)
  expect_identical(ncol(getDesignColumns(~run, run = .POSIXct(1.6e9 + plates))), 1L)
  skip_if_not_installed("bit64")
  expect_identical(
    colnames(getDesignColumns(~code, code = bit64::as.integer64(barcodes))),
    expected
  )
  expect_equal(c(getDesignColumns(~age, age = bit64::as.integer64(ages))), ages)
})

test_that("labels are trimmed, and empty ones and placeholders are missing", {
  group <- c("b", " a", "a\u00a0", "", "b ", "  ", "N/A", "?", "a")
  expected <- cbind(groupb = c(1, 0, 0, NA, 1, NA, NA, NA, 0))
  expect_identical(getDesignColumns(~group, group = group), expected)
  expect_equal(c(getDesignColumns(~ factor(group), group = group)), c(expected))
  expect_equal(c(getDesignColumns(~ I(group == "b"), group = group)), c(expected))
  expect_equal(c(getDesignColumns(~ relevel(group, "b"), group = group)), 1 - c(expected))
  expect_equal(c(getDesignColumns(~group, group = factor(group, unique(group)))), 1 - c(expected))
  for (labels in list(c("+", "-"), c("never", "unknown"), c("Z\xfcrich", "Bern"))) {
    expect_identical(coerceLabels(labels, "x"), labels)
  }
})

test_that("a factor keeps its contrasts", {
  group <- factor(rep(c("z ", "a", "m", ""), 3), c("z ", "a", "m", ""))
  contrasts(group) <- contr.sum(4)
  expect_equal(getDesignColumns(~group, group = group)[1:3, ], contr.sum(3), ignore_attr = TRUE)
  group <- droplevels(group[group != ""])
  contrasts(group) <- cbind(c(1, 2, 4), c(0, 1, 0))
  expect_equal(getDesignColumns(~group, group = group)[1:3, 1], c(1, 2, 4))
})

test_that("labels that differ by case are an error, unless the formula handles them", {
  group <- rep(c("Case", "case", "control"), 3)
  expectVariableError(getDesignColumns(~group, group = group), "\"Case\", \"case\"")
  expectVariableError(getDesignColumns(~ factor(group), group = group), "\"Case\", \"case\"")
  expect_identical(ncol(getDesignColumns(~ tolower(group), group = group)), 1L)
  expect_identical(ncol(getDesignColumns(~ I(group), group = group)), 2L)
})

test_that("numeric text with placeholders is parsed as numeric, also in function arguments", {
  text <- c(ages, "Unknown", ".", " - ", "?", "n/a", "NA", "")
  expected <- c(ages, rep(NA, 7))
  for (age in list(text, factor(text))) {
    expect_equal(c(getDesignColumns(~age, age = age)), expected)
    expect_equal(c(getDesignColumns(~ as.numeric(age), age = age)), expected)
    expect_equal(
      c(getDesignColumns(~ log(age) + I(age^2), age = age)),
      c(log(expected), expected^2)
    )
    expect_equal(c(getDesignColumns(~ poly(age, 2), age = age)[1:14, ]), c(poly(ages, 2)))
    expect_equal(c(getDesignColumns(~ I(age > 100 / 2), age = age)), (expected > 50) + 0)
  }
  expect_equal(c(getDesignColumns(~ log(text), other = expected)), log(expected))
  expect_equal(c(getDesignColumns(~age, age = as.character(ages))), ages)
  expect_identical(ncol(getDesignColumns(~age, age = factor(ages))), 13L)
  expect_identical(ncol(getDesignColumns(~stage, stage = factor(c(plates, "unknown")))), 2L)
})

test_that("other text in a numeric column raises an error that quotes it", {
  age <- c(ages, "90+")
  for (design in c(~age, ~ log(age), ~ as.numeric(age), ~ I(age))) {
    expectVariableError(getDesignColumns(design, age = age), "\"90+\"")
  }
  expectVariableError(getDesignColumns(~age, age = factor(age)), "\"90+\"")
  expectVariableError(getDesignColumns(~lead, lead = c(ages, rep("<LOD", 30))), "\"<LOD\"")
  expectVariableError(getDesignColumns(~bmi, bmi = paste0(ages, ",5")), "\"44,5\"")
  expectVariableError(getDesignColumns(~age, age = paste(ages, "years")), "\"44 years\"")
  recoded <- getDesignColumns(~ as.numeric(sub("+", "", age, fixed = TRUE)), age = age)
  expect_equal(c(recoded), c(ages, 90))
  parity <- rep(c("0", "1", "2+"), 3)
  expect_identical(ncol(getDesignColumns(~ factor(parity), parity = parity)), 2L)
  expect_identical(ncol(getDesignColumns(~parity, parity = factor(parity))), 2L)
  expect_identical(ncol(getDesignColumns(~plate, plate = c(plates, "2b"))), 3L)
})

test_that("a missing-value code is an error, unless it is kept or recoded", {
  status <- c(1, 2, 1, 2, -9)
  for (x in list(status, as.character(status), c(ages, -999), c(scale(ages), -99), c(-1:1, -9))) {
    for (design in c(~x, ~ I(x^2), ~ scale(x))) {
      expectVariableError(getDesignColumns(design, x = x), "missing-value code")
    }
  }
  expect_equal(c(getDesignColumns(~ I(x), x = status)), status)
  expect_equal(c(getDesignColumns(~ as.numeric(x), x = status)), status)
  expect_equal(c(getDesignColumns(~ replace(x, x == -9, NA), x = status)), c(1, 2, 1, 2, NA))
  expect_equal(c(getDesignColumns(~change, change = -9:5)), -9:5)
})

test_that("each message is emitted once", {
  table <- data.frame(age = c(ages, "unknown"), plate = rep(1:3, 5))
  expect_snapshot(design <- buildTestDesign(~ plate * age + I(age^2) + log(age), table))
  expect_snapshot(error = TRUE, {
    coerceVariable(c("1,5", "2", "3"), "dose")
    coerceVariable(c(1, 2, -9), "status")
    coerceVariable(c("Case", "case"), "group")
  })
})

test_that("padding, placeholders and storage types never change a design", {
  withr::local_seed(1)
  addPadding <- function(text) {
    drawSpaces <- function() sample(c("", "", " ", "\t", "\u00a0"), length(text), TRUE)
    paste0(drawSpaces(), text, drawSpaces())
  }
  for (iteration in 1:25) {
    group <- sample(c("case", "control", NA), 60, TRUE, c(5, 5, 1))
    age <- replace(round(stats::runif(60, 20, 80), 1), sample(60, 4), NA)
    batch <- sample(9, 60, TRUE)
    storeText <- sample(list(identity, factor), 1)[[1]]
    placeholders <- sample(c("", ".", "NA", "Unknown", "-", "?"), 4, TRUE)
    expect_identical(
      getDesignColumns(
        ~ group * age + batch,
        group = addPadding(replace(group, is.na(group), "")),
        age = storeText(addPadding(replace(age, is.na(age), placeholders))),
        batch = sample(list(batch, addPadding(batch)), 1)[[1]]
      ),
      getDesignColumns(
        ~ group * age + batch,
        group = factor(group),
        age = age,
        batch = factor(batch)
      )
    )
  }
})

test_that("block and cell-type labels are cleaned and validated like other labels", {
  phenotypes <- alignPhenotypes(
    data.frame(donor = c("d1", "d1 ", "", "d2"), family = c(1, 1, 2, -9)),
    newSampleIndex(NULL, 4, "x")
  )
  expect_identical(resolveBlockLabels("donor", phenotypes), c("d1", "d1", NA, "d2"))
  expectVariableError(resolveBlockLabels("family", phenotypes), "-9")
  expectVariableError(resolveBlockLabels(c("a", "A", "b", "b"), phenotypes), "\"a\", \"A\"")
  expect_identical(as.character(resolveBlockLabels(I(c("a", "A", "b", "b")), phenotypes))[2], "A")
  labels <- as.character(sorted$cellType)
  expect_identical(
    cellLibrary(sorted$betas, paste0(labels, c("", " "))),
    cellLibrary(sorted$betas, labels)
  )
  expectVariableError(cellLibrary(sorted$betas, replace(labels, 1, "a")), "\"a\", \"A\"")
})

test_that("CellDMC() coerces its phenotype and its data frame of covariates", {
  disease <- as.character(study$phenotypes$disease)
  age <- study$phenotypes$age + seq_len(60) / 100
  batch <- rep(1:3, 20)
  runCellDmc <- function(pheno, covariates) {
    suppressMessages(CellDMC(study$betas[1:20, ], pheno, study$proportions, cov.mod = covariates))
  }
  expect_equal(
    runCellDmc(replace(disease, 1, ""), data.frame(age = replace(age, 2, "unknown"), batch)),
    runCellDmc(replace(disease, 1, NA), cbind(replace(age, 2, NA), batch == 2, batch == 3))
  )
})
