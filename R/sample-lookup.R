# Looks up sample names in a key, tolerating differences in formatting.

# Strips the directory, whitespace, letter case, IDAT suffix and number formatting from `names`.
normalizeSampleNames <- function(names) {
  names <- tolower(gsub(".*[/\\\\]|\\s", "", joinSlideDirectory(sanitizeUtf8(names)), perl = TRUE))
  names <- sub(paste0("(_grn|_red)?", idatSuffixPattern), "", names, perl = TRUE)
  isScientific <- grepl("^[0-9](\\.[0-9]+)?e\\+[0-9]+$", names, perl = TRUE)
  names[isScientific] <- formatIdentifiers(as.numeric(names[isScientific]))
  sub("^(x?)0+(?=[0-9]+$)", "\\1", names, perl = TRUE)
}

# Normalises `names` after applying `make.names()`, as `read.csv()` does to a header.
normalizeSyntacticNames <- function(names) {
  syntactic <- make.names(trimws(sub(".*[/\\\\]", "", sanitizeUtf8(names))))
  normalizeSampleNames(replace(syntactic, is.na(names), NA))
}

# Pairs of normalisers for the sample names and the key's names, strictest first. `make.names()` is
# applied to only one side, because applying it to both would match "CD4+" with "CD4-".
sampleNameNormalizers <- list(
  c(identity, identity),
  c(normalizeSampleNames, normalizeSampleNames),
  c(normalizeSampleNames, normalizeSyntacticNames),
  c(normalizeSyntacticNames, normalizeSampleNames)
)

# Looks up `sampleNames` in `key`. Returns the `key`, each sample's row index (`rows`), the
# `matchedFraction` of samples, the names with ambiguous matches (`duplicates`) and `isComplete`.
lookUpSamples <- function(key, sampleNames, normalizers = sampleNameNormalizers) {
  newLookup <- function(rows, isDuplicated = NULL) {
    list(
      key = key,
      rows = rows,
      matchedFraction = mean(!is.na(rows)),
      duplicates = unique(sampleNames[isDuplicated]),
      isComplete = !anyNA(rows) && !any(isDuplicated)
    )
  }
  # Result data frames deduplicate their row names with `make.unique()`.
  if (
    identical(key$names, sampleNames) ||
      identical(make.unique(paste(key$names)), make.unique(paste(sampleNames)))
  ) {
    return(newLookup(seq_along(sampleNames)))
  }
  best <- NULL
  for (normalizer in normalizers) {
    names <- normalizer[[2]](key$names)
    rows <- match(normalizer[[1]](sampleNames), names, incomparables = c(NA, ""))
    lookup <- newLookup(
      rows,
      !is.na(rows) & (duplicated(rows) | rows %in% match(names[duplicated(names)], names))
    )
    if (lookup$isComplete) {
      return(lookup)
    }
    best <- if (is.null(best) || lookup$matchedFraction > best$matchedFraction) lookup else best
  }
  best
}
