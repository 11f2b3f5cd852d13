# Estimates methylomes from fixed proportions.

# Estimates the methylomes at every CpG of `input` for each matrix in `proportions`, in one pass.
projectCpgs <- function(input, proportions, BPPARAM = NULL) {
  mapCpgs(input, projectBlock, proportions, BPPARAM = BPPARAM)
}

projectBlock <- function(block, proportions) {
  lapply(proportions, function(omega) callCore(core_project_cpgs, block, omega))
}
