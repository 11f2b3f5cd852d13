# Deconvolves two real whole-blood profiles, and prints fit diagnostics and confidence intervals.

library(methprism)

samples <- system.file("extdata", "wholeBlood.csv", package = "methprism")
print(deconvolve(samples, "blood"), digits = 2)

cat("\nHow well the library fits:\n")
print(suppressMessages(assessFit(samples, "blood")), digits = 2)

cat("\nWith 95% intervals:\n")
print(suppressMessages(proportionIntervals(samples, "blood")), digits = 2)
