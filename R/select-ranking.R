# Ranks CpGs by a univariate criterion, block by block.

# Returns the top `depth` CpGs of each ranking of `criterion`, as a data frame of `list` (the
# ranking's index), `cpg` and `score`, in descending score. `criterion` is a list of a `name` and
# settings. A CpG must be observed in `minObservedFraction` of the samples of each cell type.
rankCpgs <- function(
  cells,
  criterion,
  depth,
  BPPARAM,
  minObservedFraction = 0.5,
  allowEmpty = FALSE
) {
  ranking <- list(
    criterion = criterion,
    depth = min(depth, cells$input$cpgs$count),
    observed = minObservedFraction
  )
  partialRankings <- foldCpgs(
    cells$input,
    rankBlock,
    cells$groups,
    ranking,
    cells$eligible,
    BPPARAM = BPPARAM
  )
  ranked <- mergeRankings(partialRankings, depth)
  if (nrow(ranked) == 0 && !allowEmpty) {
    stopWith(
      "argument",
      sprintf(
        "No CpG of `%s` is eligible: each is constant, or missing in too many samples of a type.",
        cells$input$arg
      )
    )
  }
  ranked
}

rankBlock <- function(best, block, cpgs, groups, ranking, eligible) {
  isEligible <- if (!is.null(eligible)) {
    eligible[cpgs]
  } else if (anyNA(cpgs)) {
    !is.na(cpgs)
  }
  blockRanking <- callCore(core_rank_cpgs, block, groups, ranking, isEligible)
  ranked <- list2DF(list(
    list = blockRanking$list,
    cpg = cpgs[blockRanking$row],
    score = blockRanking$score
  ))
  mergeRankings(list(best, ranked), ranking$depth)
}

mergeRankings <- function(rankings, depth) {
  rankings <- Filter(Negate(is.null), rankings)
  if (length(rankings) == 1) {
    return(rankings[[1]])
  }
  ranked <- do.call(rbind, rankings)
  ranked <- ranked[order(ranked$list, -ranked$score, ranked$cpg), ]
  ranked[getRankWithinList(ranked) <= depth, ]
}

getRankWithinList <- function(ranked) {
  sequence(rle(ranked$list)$lengths)
}
