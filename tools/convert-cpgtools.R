# Converts the CellTrace table of cpgtools 3.0.2 into a bundled library.
#
#   pip download --no-deps cpgtools==3.0.2
#   Rscript tools/convert-cpgtools.R cpgtools-3.0.2-py3-none-any.whl

wheel <- commandArgs(trailingOnly = TRUE)[1]
means <- read.delim(unz(wheel, "cpgmodule/deconv_data/Reference_CellTrace.beta.tsv"), row.names = 1)
write.csv(
  cbind(cpg = rownames(means), round(means, 6)),
  "inst/extdata/bloodCellTrace.csv",
  row.names = FALSE,
  quote = FALSE
)

licence <- grep("LICENSE", unzip(wheel, list = TRUE)$Name, value = TRUE)[1]
writeLines(readLines(unz(wheel, licence)), "inst/extdata/LICENSE.cpgtools")
