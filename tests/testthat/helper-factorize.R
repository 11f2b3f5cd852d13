# `threeTypeMixtures` is lazily evaluated, so only the test files that use it run the simulation.
delayedAssign(
  "threeTypeMixtures",
  withr::with_seed(1, simulateMixtures(sorted$methylomes[1:1100, 1:3], 50))
)

# The RMSE in percentage points, after matching each column of `truth` to its most correlated
# component of `fit`.
computeMatchedError <- function(fit, truth) {
  matchedColumns <- max.col(cor(truth, fit$proportions))
  computeRmsePoints(setNames(fit$proportions[matchedColumns], names(truth)), truth)
}
