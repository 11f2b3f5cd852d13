# The registry of selectors, and the validation of their `size` argument.

# The selectors that `validateSelection()` and `estimateCellCounts()` accept by name. Each takes
# `purified`, `cellType`, `size` (NULL for its default) and optionally `allProbes`.
selectors <- list(
  optimal = function(...) selectOptimal(...),
  reset = function(...) selectReset(...),
  legacy = function(purified, cellType, size, allProbes) {
    perType <- if (!is.null(size)) list(perType = round(size / length(unique(cellType))))
    do.call(selectLegacy, c(list(purified, cellType), perType))
  },
  gap = function(...) selectGap(...),
  anova = function(...) selectAnova(...)
)

checkLibrarySize <- function(size, cells, candidateCount) {
  if (candidateCount < length(cells$types)) {
    stopWith(
      "argument",
      sprintf(
        "`%s` has only %s for %s, but needs at least one per cell type.",
        cells$input$arg,
        formatCount(candidateCount, "eligible CpG"),
        formatCount(length(cells$types), "cell type")
      )
    )
  }
  size <- checkCounts(size, length(cells$types))
  if (max(size) > candidateCount) {
    stopWith(
      "argument",
      sprintf(
        "`size` is %s, which exceeds the %s.",
        formatNumber(max(size)),
        formatCount(candidateCount, "candidate CpG")
      ),
      i = "Lower `size`, or allow more candidate CpGs."
    )
  }
  size
}
