betas <- simulateIdatBetas(10)
study <- localIdatStudy(betas, teardown_env())
withr::local_options(methprism.manifest = study$manifest)
ids <- colnames(study$arrays)
sheet <- cbind(`rownames<-`(study$arrays$phenotypes[2:3], NULL), age = 31:40)
slides <- sheet$Sentrix_ID

writeSheet <- function(table, path = tempfile(fileext = ".csv")) {
  write.csv(table, path, row.names = FALSE)
  path
}

readPhenotypes <- function(table, directory = study$folder) {
  readIdats(directory, writeSheet(table[rev(seq_len(nrow(table))), ]))$phenotypes
}

# Copies the arrays to a new directory, under the relative paths `stems`.
copyArrays <- function(stems = ids, frame = parent.frame()) {
  directory <- withr::local_tempdir(.local_envir = frame)
  paths <- file.path(directory, c(paste0(stems, "_Grn.idat"), paste0(stems, "_Red.idat")))
  lapply(unique(dirname(paths)), dir.create, showWarnings = FALSE, recursive = TRUE)
  file.copy(unlist(study$arrays$files[1:2]), paths)
  directory
}

test_that("every format of array name matches every file layout", {
  nested <- sub("_", "/", ids)
  tables <- list(
    sheet,
    setNames(sheet, c("SentrixBarcode_A", "SentrixPosition_A", "age")),
    transform(sheet, Sentrix_ID = paste0(slides, ".0")),
    transform(sheet, Sentrix_ID = sprintf("%.11E", as.numeric(slides))),
    data.frame(green = paste0("C:\\raw\\", ids, "_Grn.idat.gz"), age = sheet$age),
    data.frame(path = paste0("raw/", nested, "_Red.idat"), age = sheet$age)
  )
  for (stems in list(ids, nested, paste0("a", 10:19, "_", ids))) {
    directory <- copyArrays(stems)
    for (table in tables) {
      expect_identical(readPhenotypes(table, directory)$age, sheet$age)
    }
  }
})

test_that("a position never matches the row of another slide", {
  directory <- file.path(copyArrays(sub("_", "/", ids)), slides[10])
  expect_identical(suppressOutput(readPhenotypes(sheet, directory))$age, 39:40)
  expectSampleMatchError(readPhenotypes(sheet[1:2, ], directory), "lacks")
})

test_that("rows for the two files of an array are merged if their phenotypes agree", {
  channel <- rep(c("Grn", "Red"), each = 10)
  table <- data.frame(idat = paste0(ids, "_", channel, ".idat"), channel, md5 = 1:20, age = 31:40)
  expect_identical(readPhenotypes(table), data.frame(age = 31:40, row.names = ids))
  table$age[13] <- 99
  expectSampleMatchError(readPhenotypes(table), paste0(ids[3], ".*age"))
})

test_that("a sheet selects arrays, with a message", {
  expect_message(table <- readPhenotypes(sheet[c(2, 9), ]), "8 arrays")
  expect_identical(rownames(table), ids[c(2, 9)])
  directory <- copyArrays(file.path(rep(c("a", "b"), c(8, 2)), ids))
  writeSheet(sheet[1:3, ], file.path(directory, "a", "sheet.csv"))
  expect_message(result <- preprocessArrays(file.path(directory, "a")), "5 arrays") |>
    suppressOutput()
  expect_identical(colnames(result), ids[1:3])
  expect_warning(arrays <- readIdats(directory), "other directories")
  expect_identical(colnames(arrays), ids)
})

test_that("mistyped, rounded, contradictory and ambiguous names are errors", {
  mistyped <- sheet
  mistyped[2, "Sentrix_Position"] <- "R20C01"
  expectSampleMatchError(readPhenotypes(mistyped), ids[2])
  for (rounded in list("2.00E+11", 2e11, c("2,00E+11", slides[-1]))) {
    table <- transform(sheet, Sentrix_ID = rounded)
    expectSampleMatchError(readIdats(study$folder, table), "Sentrix_ID.*rounded")
  }
  expect_warning(readPhenotypes(cbind(table, Basename = ids)), "rounded")
  expectSampleMatchError(readPhenotypes(cbind(sheet, Basename = rev(ids))), "different orders")
  rescanned <- copyArrays(paste0(letters[1:10], "_", ids[c(1, 1:9)]))
  expectSampleMatchError(readPhenotypes(sheet[1:9, ], rescanned), "several arrays")
})

test_that("numeric columns are numeric unless they are identifiers", {
  numeric <- c("Age_at_sample", "Age of donor", "bmi_base", "Wellbeing", "covid", "Slept well")
  identifiers <- c("Sample_ID", "subject", "Sample_Well", "PatientID", "Sample_Name")
  sheet[c(numeric, identifiers)] <- list(11:20)
  expect_named(Filter(is.numeric, readPhenotypes(sheet)), c("age", numeric))
})

test_that("paths and sample names may have non-ASCII letters", {
  skip_if_not(l10n_info()[["UTF-8"]])
  names <- paste0("Zo\u00eb", 10:19)
  directory <- copyArrays(file.path("M\u00fcller", names))
  table <- data.frame(Basename = names, age = 31:40)[-1, ]
  writeSheet(table, file.path(directory, "M\u00fcller", "\u00e4.csv"))
  expect_identical(suppressOutput(readIdats(directory))$phenotypes$age, 32:40)
  expect_identical(colnames(readIdats(file.path(directory, "M\u00fcller", names[2]))), names[2])
})
