# A CpG map assigns a reader's rows to CpGs, independently of how the values are stored.
#
# names          The CpG names, or NULL.
# count          The number of CpGs.
# rows           The first row of each CpG, or NULL for the identity mapping.
# extra          The replicate rows: each `row` is averaged into its `cpg`.
# targetIndices  After matching, the index of each CpG among the target IDs.
# genotyping     The rows of genotyping probes, if all rows have been classified.

# `cpg[i]` is the CpG index of `rows[i]`.
newCpgMap <- function(
  names,
  count,
  rows = NULL,
  cpg = NULL,
  targetIndices = NULL,
  genotyping = NULL
) {
  firstIndices <- if (!is.null(rows)) match(seq_len(count), cpg)
  list(
    names = names,
    count = count,
    rows = rows[firstIndices],
    extra = if (length(rows) > count) list(row = rows[-firstIndices], cpg = cpg[-firstIndices]),
    targetIndices = targetIndices,
    genotyping = genotyping
  )
}

# Returns the reader's first row for each CpG index in `cpgs`.
getFirstRows <- function(map, cpgs = seq_len(map$count)) {
  if (is.null(map$rows)) cpgs else map$rows[cpgs]
}

getCpgLabels <- function(map) {
  map$names %||% as.character(seq_len(map$count))
}

# Sets `map` on `input`, with a message if it averages array rows that have identical IDs.
applyCpgMap <- function(input, map) {
  if (!is.null(map$extra) && !input$reader$hasReads) {
    ids <- input$reader$ids[unique(c(map$rows[unique(map$extra$cpg)], map$extra$row))]
    if (anyDuplicated(ids)) {
      informWith(
        "repeated",
        sprintf(
          "Averaging the rows of `%s` with duplicate names: %s.",
          input$arg,
          formatNames(unique(ids[duplicated(ids)]), 3)
        )
      )
    }
  }
  setCpgMap(input, map)
}

# Returns `input` with a map of all its CpGs. With `mergeReplicates`, EPICv2 replicate probes become
# one CpG, named by the ID without its suffix.
indexAllCpgs <- function(input, mergeReplicates = TRUE) {
  input <- preloadInput(input)
  reader <- input$reader
  sites <- if (reader$hasReads && is.null(reader$ids)) reader$positions()
  ids <- if (is.null(sites)) reader$ids else formatSiteNames(shiftToForwardStrand(input, sites))
  if (is.null(ids)) {
    return(input)
  }
  idTypes <- unwrapCoreResult(core_classify_ids(ids))
  if (mergeReplicates) {
    ids <- stripProbeSuffixes(ids, idTypes)
  }
  if (!anyDuplicated(ids)) {
    return(setCpgMap(input, newCpgMap(ids, length(ids), genotyping = idTypes$genotyping)))
  }
  cpgs <- unique(ids)
  applyCpgMap(
    input,
    newCpgMap(cpgs, length(cpgs), seq_along(ids), match(ids, cpgs), genotyping = idTypes$genotyping)
  )
}
