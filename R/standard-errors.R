# Defines the rule that selects the pooled or the guarded standard error. The core applies it per
# CpG (`ewas/robust.rs`).

# A contrast is guarded if the kurtosis of its sample weights exceeds `maxWeightKurtosis`. The
# kurtosis is 1 for two equal groups and 3 for a normal exposure, for which the pooled test is exact
# under any distribution of the betas.
maxWeightKurtosis <- 4

# Returns the `robust` argument of `buildLinearModel()`, or NULL if only pooled standard errors
# are used.
chooseRobustSettings <- function(standardError, contrasts, isSequencing) {
  if (!standardError %in% c("auto", "guarded")) {
    return(NULL)
  }
  # A contrast between two of g equal groups has kurtosis g / 2, and must not be guarded.
  maxKurtosis <- max(maxWeightKurtosis, contrasts$groupCount)
  isAlwaysGuarded <- standardError == "guarded" || isSequencing
  list(adjustment = "CR3", maxKurtosis = if (isAlwaysGuarded) 0 else maxKurtosis)
}

# Returns `se` and `df` per CpG and contrast. Where `fit$isRobust`, `se` is the maximum of
# `pooledSe` and `robustSe` reduced by its tolerance: `pooledSe` is too small when a few outlying
# samples dominate the estimate, and `robustSe` when those samples agree by chance.
combineStandardErrors <- function(fit, pooledSe, pooledDf, robustSe = fit$robustSe) {
  df <- array(pooledDf, dim(pooledSe))
  if (any(fit$isRobust)) {
    robustSe <- sqrt(pmax(robustSe^2 - fit$robustTolerance * pooledSe^2, 0))
    # Robust statistics are NA at unguarded CpGs, and also where they are not estimable.
    pooledSe <- pmax(pooledSe, replace(robustSe, !fit$isRobust, 0))
    df <- pmin(df, replace(fit$robustDf, !fit$isRobust, Inf))
  }
  list(se = replaceNanWithNa(pooledSe), df = df)
}

reportGuardedCpgs <- function(isGuarded) {
  if (any(isGuarded)) {
    informWith(
      "guarded",
      sprintf(
        "Using the guarded standard error at %s of the %s.",
        formatNumber(sum(isGuarded)),
        formatCount(length(isGuarded), "CpG")
      ),
      i = "At these CpGs, a few samples dominate the estimate, or it compares correlated blocks.",
      i = "The moderated test would give false positives. See `standardError` in `?ewas`."
    )
  }
}
