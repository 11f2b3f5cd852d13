# A row filter lists the CpGs that a function will use, so that the parser can skip the other rows
# of a file.

# `positions()` returns a list of position tables for `ids`, and is called only for files that are
# matched by position.
newRowFilter <- function(
  ids,
  positions = function() if (hasSiteNames(ids)) list(parseSiteNames(ids))
) {
  list(ids = ids, positions = positions)
}

# Returns the row filter for the libraries or hierarchies in `...`, or NULL if any has no row names
# and so is matched by row order.
buildRowFilter <- function(..., positions = NULL) {
  levels <- do.call(c, lapply(list(...), listHierarchyLevels))
  libraries <- lapply(levels, function(level) {
    if (is.null(level$tables)) level else stackLibraryTables(level)
  })
  if (!any(vapply(libraries, function(library) is.null(rownames(library)), TRUE))) {
    newRowFilter(
      unlist(lapply(libraries, rownames), use.names = FALSE),
      function() {
        lapply(libraries, function(library) {
          resolveLibraryPositions(library, positions) %||% findPositions(rownames(library))
        })
      }
    )
  }
}

# Looks up the CpGs of `library` in the user's `positions`, or returns `library$positions` if that
# argument is NULL.
resolveLibraryPositions <- function(library, positions) {
  if (is.null(positions)) library$positions else findPositions(rownames(library), positions)
}

# Returns the intervals of `rowFilter` in the core's format. They are padded because the core
# filters on a row's start, which may be 0-based.
listIntervals <- function(rowFilter) {
  positions <- rowFilter$positions()
  concatColumn <- function(getColumn) unlist(lapply(positions, getColumn), use.names = FALSE)
  list(
    chr = as.character(concatColumn(function(sites) as.character(sites$chr))),
    first = as.double(concatColumn(function(sites) sites$pos)) - 2 * siteWindowRadius,
    last = as.double(concatColumn(function(sites) sites$end %||% sites$pos)) + 2 * siteWindowRadius
  )
}

# Adds 1 to `positions` if that matches more targets of `rowFilter`, which implies 0-based
# coordinates.
resolveCoordinateBase <- function(positions, rowFilter, label) {
  targets <- if (!is.null(rowFilter)) Filter(Negate(areRegions), rowFilter$positions())
  targetNames <- unlist(lapply(targets, formatSiteNames))
  if (length(targetNames) == 0) {
    informWith(
      "format",
      sprintf(
        "Assuming that each row of %s is a CpG with merged strands and a 1-based start.",
        label
      ),
      i = "If the rows are cytosines with 0-based starts, use `format = \"bismarkZeroBased\"`."
    )
    return(positions)
  }
  shifted <- newPositions(positions$chr, positions$pos + 1L, attr(positions, "genome"))
  countMatches <- function(sites) sum(formatSiteNames(sites) %in% targetNames)
  if (countMatches(shifted) > countMatches(positions)) shifted else positions
}
