# Baseline R implementations of each method, timed if the peer package is not installed.

projectSamplesInR <- function(betas, means) {
  k <- ncol(means)
  apply(betas, 2, function(y) {
    rows <- means[!is.na(y), , drop = FALSE]
    quadprog::solve.QP(
      crossprod(rows),
      crossprod(rows, y[!is.na(y)]),
      cbind(-1, diag(k)),
      c(-1, numeric(k))
    )$solution
  })
}

rankInR <- function(betas, cellType) {
  lapply(unique(cellType), function(type) {
    parts <- list(betas[, cellType == type], betas[, cellType != type])
    errors <- lapply(parts, function(part) {
      rowSums((part - rowMeans(part))^2) / (ncol(part) * (ncol(part) - 1))
    })
    order((rowMeans(parts[[1]]) - rowMeans(parts[[2]])) / sqrt(errors[[1]] + errors[[2]]))
  })
}

# A vectorised RESET search that computes leave-one-out scores by subtraction.
runResetInR <- function(betas, cellType, size, iterations) {
  groups <- match(cellType, unique(cellType))
  means <- t(rowsum(t(betas), groups) / tabulate(groups))
  pairs <- utils::combn(ncol(means), 2)
  within <- t((betas - means[, groups])^2)
  between <- t((means[, pairs[1, ]] - means[, pairs[2, ]])^2)
  weights <- rep(1, nrow(betas))
  for (i in seq_len(iterations)) {
    drawn <- sample.int(nrow(betas), size, prob = weights)
    computeDistances <- function(terms) sqrt(rowSums(terms[, drawn]) - cbind(0, terms[, drawn]))
    scores <- apply(computeDistances(between), 2, min) /
      apply(rowsum(computeDistances(within), groups) / tabulate(groups), 2, min)
    weights[drawn] <- weights[drawn] * scores[1] / scores[-1]
  }
}

alternateInR <- function(betas, methylomes) {
  proportions <- t(projectSamplesInR(betas, methylomes))
  k <- ncol(methylomes)
  apply(betas, 1, function(y) {
    quadprog::solve.QP(
      crossprod(proportions),
      crossprod(proportions, y),
      cbind(diag(k), -diag(k)),
      rep(c(0, -1), each = k)
    )$solution
  })
}

fitRobustInR <- function(betas, means) {
  apply(betas, 2, function(y) stats::coef(MASS::rlm(y ~ means, maxit = 50)))
}

fitSvrInR <- function(betas, means) {
  for (nu in c(0.25, 0.5, 0.75)) {
    apply(betas, 2, function(y) {
      e1071::svm(means, y, type = "nu-regression", kernel = "linear", nu = nu)
    })
  }
}
