# The report's methods paragraph. Every number in it is read from the object that the analysis used.
# Each `describe*()` function returns a vector of sentences.

# Returns the `text` for a result of `analyzeForReport()`, and the `references` that it cites.
buildMethodsParagraph <- function(analysis) {
  sentences <- c(
    if (!is.null(analysis$arrays)) {
      c(describePreprocessing(analysis$arrays$plan), describeArrayChecks(analysis$arrays))
    },
    describeEstimation(analysis),
    describeIntervals(analysis$errorModel, analysis$reference),
    describeFitChecks(analysis)
  )
  text <- paste(sentences, collapse = " ")
  isCited <- vapply(names(reportReferences), grepl, TRUE, text, fixed = TRUE)
  packageReference <- sprintf(
    paste(
      "The methprism authors. methprism: cell-type deconvolution of DNA methylation data. R",
      "package version %s."
    ),
    methprismVersion
  )
  list(text = text, references = c(packageReference, unname(reportReferences[isCited])))
}

# The core skips a preprocessing step on arrays whose manifest lacks the controls for it.
describePreprocessing <- function(plan) {
  describeStep <- function(controlTypes, appliedText, skippedText) {
    hasControls <- vapply(
      listArrayManifests(list(plan$set)),
      function(manifest) all(lengths(manifest$controls[controlTypes]) > 0),
      TRUE
    )
    if (!any(hasControls)) {
      return(paste0(skippedText, ", because the manifest lacks the control probes for it."))
    }
    paste0(
      appliedText,
      if (!all(hasControls)) " on arrays whose manifest has the control probes",
      "."
    )
  }
  method <- plan$request$method
  c(
    switch(
      method$name,
      noob = "Raw intensities were corrected for background by noob (Triche et al. 2013).",
      quantile = "Raw intensities were quantile-normalised (Touleimat and Tost 2012).",
      raw = "Beta values were computed from uncorrected intensities."
    ),
    if (isTRUE(method$correctDye)) {
      describeStep(
        c("greenScale", "redScale"),
        "Dye bias was corrected within each array (Fortin et al. 2017)",
        "Dye bias was not corrected"
      )
    },
    if (!plan$request$keepFailed) {
      describeStep(
        "negative",
        sprintf(
          "Values with a detection p-value above %g were left out",
          stats::pnorm(plan$request$minZ, lower.tail = FALSE)
        ),
        "Detection was not tested"
      )
    }
  )
}

# Lists only the checks of `arrayQuality()` that had a measurement in at least one array.
describeArrayChecks <- function(arrays) {
  quality <- arrays$quality
  isMeasured <- function(column) !all(is.na(quality[[column]]))
  failureRules <- c(
    "it could not be read",
    if (isMeasured("failedProbes")) "too many of its probes were undetected",
    if (isMeasured("bisulfiteConversion")) "its controls showed no bisulfite conversion",
    "its probes were not brightest in their own colour channel"
  )
  warningRules <- c(
    "its signals were dim",
    if (isMeasured("sexMismatch")) "its predicted sex contradicted the sample sheet",
    if (!is.null(arrays$plan$set$files)) "its files were named for another slide or position"
  )
  c(
    sprintf(
      "By the criteria of methprism's arrayQuality(), an array failed%s if %s; %s of %s failed.",
      if (arrays$plan$request$keepFailed) "" else ", and was given no estimate,",
      joinPhrases(failureRules, "or"),
      formatNumber(sum(quality$failed)),
      formatCount(nrow(quality), "array")
    ),
    sprintf("An array was flagged if it failed, or if %s.", joinPhrases(warningRules, "or"))
  )
}

describeEstimation <- function(analysis) {
  aligned <- analysis$aligned
  estimator <- analysis$estimator
  lowerLibraries <- listHierarchyLevels(analysis$reference)[-1]
  describeSplit <- function(library, type) {
    tableNames <- names(library$tables)
    if (!isTRUE(estimator$entry$fitsSeveralTables)) {
      tableNames <- utils::head(tableNames, 1)
    }
    sprintf("%s was then divided with %s.", type, formatLibrary(library, tableNames))
  }
  constraintPhrases <- c(
    sumAtMostOne = " and to sum to at most 1",
    sumToOne = " and to sum to 1",
    nonNegative = ""
  )
  c(
    sprintf(
      "Cell proportions were estimated with methprism %s in R %s, from %s.",
      methprismVersion,
      getRversion(),
      formatLibrary(aligned$fullLibrary)
    ),
    describeCpgCounts(aligned),
    paste0(
      "The fit had ",
      formatCount(ncol(aligned$library), "cell type"),
      if (any(lengths(aligned$groups) > 1)) {
        sprintf(", which were added up into %s", length(aligned$groups))
      },
      "."
    ),
    unlist(Map(describeSplit, lowerLibraries, names(lowerLibraries))),
    sprintf(
      "The estimator was %s, with proportions constrained to be non-negative%s.",
      estimator$entry$description,
      constraintPhrases[[estimator$arguments$constraint]]
    )
  )
}

# Returns a phrase with the name of `library` and the source of each table in `tableNames`.
formatLibrary <- function(library, tableNames = names(library$tables)) {
  name <- library$parameters[["name"]]
  if (is.null(name)) {
    origin <- toString(c(library$method, library$parameters[["file"]]))
    return(sprintf("a reference library (source: %s)", origin))
  }
  prefix <- if (isTRUE(library$parameters[["subset"]])) "a subset of " else ""
  label <- sprintf("%sthe reference library \"%s\"", prefix, name)
  tableNames <- tableNames %||% findMeansTable(name)
  if (is.null(tableNames)) {
    return(sprintf("%s (%s)", label, library$method))
  }
  sources <- vapply(catalogue[tableNames], `[[`, "", "source")
  sprintf(
    "%s, using its %s %s",
    label,
    if (length(tableNames) > 1) "tables" else "table",
    joinPhrases(sprintf("%s (%s)", tableNames, sources))
  )
}

# A bundled multi-table library falls back to `means` if it is subset by CpG, or if the data have no
# CpG IDs. Returns the name of the table equal to `means`, or NULL for any other library.
findMeansTable <- function(name) {
  if (name %in% names(catalogue) && is.null(catalogue[[name]]$package)) {
    library <- bundledLibrary(name)
    names(Filter(
      function(table) identical(rownames(table$means), rownames(library)),
      library$tables
    ))
  }
}

describeCpgCounts <- function(aligned) {
  library <- aligned$fullLibrary
  if (length(library$tables) <= 1) {
    unit <- if (areRegions(library$positions)) "region" else "CpG"
    return(sprintf(
      "The data held %s of its %s.",
      formatNumber(length(aligned$rows)),
      formatCount(nrow(library), unit)
    ))
  }
  formatTableCount <- function(table, name) {
    matchedCount <- sum(rownames(table$means) %in% rownames(aligned$library))
    sprintf(
      "%s of the %s of %s",
      formatNumber(matchedCount),
      formatCount(nrow(table$means), "CpG"),
      name
    )
  }
  sprintf(
    "The tables were fitted together, and the data held %s.",
    joinPhrases(unlist(Map(formatTableCount, library$tables, names(library$tables))))
  )
}

describeIntervals <- function(errorModel, reference) {
  laboratory <- errorModel$laboratory
  hasLaboratory <- !identical(laboratory, laboratoryErrors$none)
  hasDonors <- hasReplicates(listHierarchyLevels(reference)[[1]])
  errorSources <- c(
    "noise at single CpGs",
    "variation between donors",
    "differences between laboratories"
  )
  isIncluded <- c(TRUE, hasDonors, hasLaboratory)
  c(
    paste0(
      sprintf("The %s confidence intervals", formatLevel(errorModel)),
      if (isHierarchy(reference)) " of the first library's types",
      " allow for ",
      joinPhrases(errorSources[isIncluded]),
      if (!all(isIncluded)) paste(", but not for", joinPhrases(errorSources[!isIncluded], "or")),
      "."
    ),
    if (hasLaboratory) {
      sprintf(
        paste(
          "The allowance for laboratories, which was tuned on mixtures of blood cells, multiplies",
          "the standard error from noise by %g and adds a variance of %g\u00b2 w(1 \u2212 w) +",
          "%g\u00b2 at a proportion w."
        ),
        laboratory$factor,
        laboratory$spread,
        laboratory$least
      )
    },
    if (isHierarchy(reference)) {
      "A subtype's interval combines the error of its parent type with that of the division."
    }
  )
}

describeFitChecks <- function(analysis) {
  flags <- analysis$flags
  misfitLimits <- stats::na.omit(flags$misfitLimit)
  c(
    if (isHierarchy(analysis$reference)) "The following checks used the first library only.",
    sprintf(
      paste(
        "A sample was flagged if it could not be estimated, or if it had so few CpGs that an error",
        "of %g in each beta value predicted an error above %g percentage points in its proportions."
      ),
      flagLimits$betaError,
      100 * flagLimits$predictedError
    ),
    describeDiagnosticFit(analysis$diagnosticAlignment, analysis$aligned),
    sprintf(
      paste(
        "A sample was also flagged if its misfit (the weighted root mean square of its residuals,",
        "on the library's scale) exceeded the larger of %g (after Vellame et al. 2023) and %g",
        "times its noise scale, which grows with the fraction of half-methylated CpGs%s."
      ),
      flagLimits$misfit,
      flagLimits$relativeMisfit,
      if (length(misfitLimits) > 0) {
        limitRange <- unique(sprintf("%.3f", range(misfitLimits)))
        sprintf("; in these samples the limit was %s", paste(limitRange, collapse = " to "))
      } else {
        ""
      }
    ),
    describeMissingTypeCheck(flags, analysis$diagnosticAlignment %||% analysis$aligned)
  )
}

describeDiagnosticFit <- function(diagnosticAlignment, aligned) {
  if (is.null(diagnosticAlignment)) {
    return(NULL)
  }
  library <- diagnosticAlignment$fullLibrary
  hasMoreTables <- length(library$tables) > length(aligned$fullLibrary$tables)
  c(
    paste(
      "Because the estimator measures no misfit, the remaining checks used one further fit by",
      "methprism's default estimator, whose proportions are not reported."
    ),
    if (hasMoreTables) {
      c(
        sprintf("That fit used %s.", formatLibrary(library)),
        describeCpgCounts(diagnosticAlignment)
      )
    }
  )
}

describeMissingTypeCheck <- function(flags, aligned) {
  if (!canDetectMissingType(aligned$fullLibrary)) {
    return("This library cannot show a missing cell type, and no sample was flagged for one.")
  }
  uncheckedCount <- sum(flags$isEstimated & is.na(flags$foreignLimit))
  c(
    sprintf(
      paste(
        "It was flagged for a missing cell type if the proportion that resembled no type in the",
        "library exceeded both %g%% and %g times its standard error."
      ),
      100 * flagLimits$foreign,
      flagLimits$foreignZ
    ),
    if (uncheckedCount > 0) {
      sprintf("That proportion could not be measured in %s.", formatCount(uncheckedCount, "sample"))
    }
  )
}

formatLevel <- function(errorModel) {
  sprintf("%g%%", 100 * (2 * errorModel$tail - 1))
}

# Joins `phrases` in the form "a, b and c".
joinPhrases <- function(phrases, conjunction = "and") {
  if (length(phrases) == 1) {
    return(phrases)
  }
  paste(toString(utils::head(phrases, -1)), conjunction, utils::tail(phrases, 1))
}

reportReferences <- c(
  `Bakulski et al. 2016` = "Bakulski KM et al. (2016). Epigenetics 11, 354.",
  `Fortin et al. 2017` = "Fortin JP et al. (2017). Bioinformatics 33, 558.",
  `Gervin et al. 2019` = "Gervin K et al. (2019). Clinical Epigenetics 11, 125.",
  `Guo et al. 2025` = "Guo X et al. (2025). Genome Medicine, doi:10.1186/s13073-025-01489-7.",
  `Hannon et al. 2024` = "Hannon E et al. (2024). BMC Biology 22, 17.",
  `Houseman et al. 2012` = "Houseman EA et al. (2012). BMC Bioinformatics 13, 86.",
  `Luo et al. 2023` = "Luo Q et al. (2023). Genome Medicine 15, 59.",
  `Middleton et al. 2022` = "Middleton LYM et al. (2022). Epigenetics 17, 161.",
  `Newman et al. 2015` = "Newman AM et al. (2015). Nature Methods 12, 453.",
  `Reinius et al. 2012` = "Reinius LE et al. (2012). PLoS ONE 7, e41361.",
  `Salas et al. 2018` = "Salas LA et al. (2018). Genome Biology 19, 64.",
  `Salas et al. 2022` = "Salas LA et al. (2022). Nature Communications 13, 761.",
  `Teschendorff et al. 2017` = "Teschendorff AE et al. (2017). BMC Bioinformatics 18, 105.",
  `Touleimat and Tost 2012` = "Touleimat N and Tost J (2012). Epigenomics 4, 325.",
  `Triche et al. 2013` = "Triche TJ et al. (2013). Nucleic Acids Research 41, e90.",
  `Vellame et al. 2023` = "Vellame DS et al. (2023). Epigenetics 18, 2137659.",
  `Yuan et al. 2021` = "Yuan V et al. (2021). BMC Genomics 22, 6.",
  `Zhang et al. 2023` = "Zhang Z et al. (2023). Frontiers in Neuroscience 17, 1198243.",
  `Zheng et al. 2018` = "Zheng SC et al. (2018). Epigenomics 10, 925.",
  biolearn = paste(
    "Ying K et al. Biolearn, an open-source library for biomarkers of aging. bioRxiv,",
    "doi:10.1101/2023.12.02.569722."
  )
)
