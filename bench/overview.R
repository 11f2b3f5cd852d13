# Generates the README's first example and figure from six real whole-blood arrays.

source("bench/helpers.R")
requireRealData()

arrays <- readIdats(file.path(realDataDirectory, "arrays", "blood"))
proportions <- deconvolve(arrays, "blood")
print(round(proportions, 2))
ggplot2::ggsave(
  "man/figures/composition.png",
  plotComposition(proportions),
  width = 7,
  height = 4,
  dpi = 110
)
