# Analyses a study end to end, from betas to the results table, figures and report. The command-line
# argument is the output directory.
library(methprism)
shared <- file.path(Sys.getenv("METHPRISM_SHARED", "../shared"), "data")
getOutputPath <- function(name) file.path(c(commandArgs(TRUE), tempdir())[1], name)
saveFigure <- function(name, plot) {
  c(png(getOutputPath(name), 1400, 800, res = 170), print(plot), dev.off())
}
study <- readRDS(file.path(shared, "arthritis_blood.rds"))
library <- readRDS(file.path(shared, "centroids.rds"))$arthritis_blood
design <- ~ disease + age + gender
proportions <- deconvolve(study$beta, library)
effects <- compositionEffects(proportions, design, study$pheno, "disease")
write.csv(effects, getOutputPath("composition.csv"), row.names = FALSE)
results <- ewas(study$beta, design, study$pheno, proportions, "disease")
results <- annotateCpgs(results, readRDS(file.path(shared, "coordinates_450k_hg19.rds")), "hg19")
write.csv(results[order(results$pValue), ], getOutputPath("ewas.csv"), row.names = FALSE)
print(summarizeEwas(results))
drawn <- saveFigure("composition.png", plotCompositionEffects(effects))
drawn <- saveFigure("qq.png", plotQq(results))
drawn <- saveFigure("manhattan.png", plotManhattan(results))
reportDeconvolution(
  study$beta,
  library,
  getOutputPath("report.html"),
  study$pheno$disease,
  "Arthritis"
)
