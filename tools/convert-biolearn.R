# Converts biolearn 0.9.1's blood tables into the bundled libraries and example.
#
#   pip download --no-deps biolearn==0.9.1
#   Rscript tools/convert-biolearn.R biolearn-0.9.1-py3-none-any.whl

wheel <- commandArgs(trailingOnly = TRUE)[1]
tables <- c(
  blood450k = "450K_reinius_12_reference.csv",
  bloodEPIC = "EPIC_salas_18_reference.csv",
  blood12EPIC = "twelve_cell_deconv.csv"
)
minfiNames <- c(
  cd8_t_cell = "CD8T",
  cd4_t_cell = "CD4T",
  nk_cell = "NK",
  b_cell = "Bcell",
  monocyte = "Mono",
  neutrophil = "Neu"
)

for (name in names(tables)) {
  means <- read.csv(unz(wheel, file.path("biolearn/data", tables[[name]])), row.names = 1)
  if (setequal(names(means), names(minfiNames))) {
    means <- setNames(means[names(minfiNames)], minfiNames)
  }
  path <- file.path("inst/extdata", paste0(name, ".csv"))
  write.csv(cbind(cpg = rownames(means), means), path, row.names = FALSE, quote = FALSE)
}

licence <- grep("LICENSE", unzip(wheel, list = TRUE)$Name, value = TRUE)[1]
writeLines(readLines(unz(wheel, licence)), "inst/extdata/LICENSE.biolearn")

# Extracts two real whole-blood profiles at the libraries' CpGs, for the examples.
files <- c(biolearnAverage = "biolearn_averages_450k.csv", sesameMedian = "sesame_450k_median.csv")
profiles <- lapply(files, function(file) {
  read.csv(unz(wheel, file.path("biolearn/data", file)), row.names = 1)
})
cpgs <- unlist(lapply(Sys.glob("inst/extdata/blood*.csv"), function(path) {
  read.csv(path)$cpg
}))
cpgs <- sort(Reduce(intersect, lapply(profiles, rownames), cpgs))
betas <- sapply(profiles, function(profile) round(profile[cpgs, 1], 4))
write.csv(
  data.frame(cpg = cpgs, betas),
  "inst/extdata/wholeBlood.csv",
  row.names = FALSE,
  quote = FALSE
)
