# Detects sorted samples that are more similar to another cell type than to their label.

# The number of leading CpGs that the label check reads. They contain enough markers for all but the
# most similar cell types, and a contiguous range is fast to read.
labelCheckCpgCount <- 20000

warnIfSamplesMislabelled <- function(input, types, groups) {
  cpgs <- seq_len(min(input$cpgs$count, labelCheckCpgCount))
  # Exclude X and Y probes, which would make a sample resemble a type with more donors of its sex.
  cpgs <- setdiff(cpgs, findSexChromosomeProbes(input$cpgs$names[cpgs]))
  block <- loadBlock(input, if (length(cpgs) < input$cpgs$count) cpgs)
  similarity <- callCore(core_compute_type_similarity, block, groups)
  similarity[is.na(similarity)] <- 0
  nearestTypes <- max.col(similarity, "first")
  flaggedIndices <- which(similarity[cbind(seq_along(groups), nearestTypes)] > 0.5)
  if (length(flaggedIndices) > 0) {
    details <- sprintf(
      "\"%s\" is labelled \"%s\", but is more similar to \"%s\".",
      getSampleLabels(input$samples)[flaggedIndices],
      types[groups[flaggedIndices]],
      types[nearestTypes[flaggedIndices]]
    )
    warnWith(
      "label",
      sprintf(
        "In `%s`, %s may be mislabelled or impure.",
        input$arg,
        formatCount(length(details), "sample")
      ),
      rlang::set_names(utils::head(details, 10), "x"),
      i = "One mislabelled sample can bias a library. Correct its `cellType`, or set it to NA."
    )
  }
}
