# Calls `score(typeBetas, otherBetas)` for each cell type of `sorted`.
scoreEachType <- function(betas, score) {
  lapply(unique(sorted$cellType), function(type) {
    score(betas[, sorted$cellType == type], betas[, sorted$cellType != type])
  })
}
