# Computes p-values and confidence intervals from the t and F distributions.

computeFTest <- function(fit, variance = fit$rss / fit$df, df = fit$df) {
  statistic <- replaceNanWithNa(fit$testedSs / fit$testedDf / variance)
  list(statistic = statistic, pValue = stats::pf(statistic, fit$testedDf, df, lower.tail = FALSE))
}

computeTPValues <- function(statistic, df) {
  2 * stats::pt(-abs(statistic), df)
}

# Returns the half-width of a confidence interval. `qt()` is slow and `df` has few distinct values,
# so it is evaluated once per distinct value.
computeMarginOfError <- function(se, df, tailProbability) {
  df <- collapseConstantVector(df)
  uniqueDf <- unique(df)
  se * stats::qt(tailProbability, replace(uniqueDf, uniqueDf == 0, NA))[match(df, uniqueDf)]
}

# Returns a scalar if all `values` are equal, so that an expensive function is evaluated only once.
collapseConstantVector <- function(values) {
  if (isTRUE(min(values) == max(values))) values[1] else values
}
