# Reference implementation of the noise model in ?selectOptimal, using limma and svd().
fitReferenceNoise <- function(betas, labels, floor = 0.015^2) {
  applyByType <- function(f) {
    sapply(unique(labels), function(type) apply(betas[, labels == type], 1, f))
  }
  means <- applyByType(function(y) mean(y, na.rm = TRUE))
  df <- applyByType(function(y) sum(!is.na(y)) - 1)
  sumsOfSquares <- applyByType(function(y) sum((y - mean(y, na.rm = TRUE))^2, na.rm = TRUE))

  bins <- cut(means, 0:20 / 20)
  sumByBin <- function(eigenvalues) ave(c(eigenvalues), bins, FUN = sum)
  trend <- array(
    (sumByBin(sumsOfSquares) + sum(sumsOfSquares) / sum(df)) / (sumByBin(df) + 1),
    dim(means)
  )
  trend <- sweep(trend, 2, (colMeans(sumsOfSquares / trend) + 2) / (colMeans(df) + 2), `*`)
  relativeVariances <- rowSums(sumsOfSquares / trend) / rowSums(df)
  prior <- limma::fitFDist(relativeVariances, rowSums(df))
  weight <- rowSums(df) / (rowSums(df) + prior$df2)
  cpgScales <- weight * relativeVariances + (1 - weight) * prior$scale
  variances <- (sumsOfSquares + 20 * cpgScales * trend) / (df + 20) * (1 + 1 / (df + 1))

  secondMoment <- 2 / (ncol(means) * (ncol(means) + 1))
  sizes <- c(table(labels)[labels])
  residuals <- sweep(
    betas - means[, labels],
    2,
    sqrt(secondMoment * (1 + 1 / sizes) / (sizes - 1)),
    `*`
  )
  standardDeviations <- sqrt(secondMoment * rowSums(variances))
  decomposition <- svd(replace(residuals, is.na(residuals), 0) / standardDeviations)
  eigenvalues <- decomposition$d[seq_len(length(labels) - ncol(means))]^2
  excess <- pmax(eigenvalues - median(eigenvalues), 0) / 2
  factors <- standardDeviations * decomposition$u[, seq_along(excess)]
  list(variances = variances, covariance = factors %*% (excess * t(factors)), floor = floor)
}

test_that("the noise model equals its definition, with and without missing values", {
  withr::local_seed(1)
  betas <- sorted$betas[1:300, -1]
  labels <- sorted$cellType[-1]
  for (values in list(betas, insertMissing(betas, 0.05))) {
    noise <- methprism:::getLibraryNoise(cellLibrary(values, labels))
    expected <- fitReferenceNoise(values, labels)
    expectClose(noise$variances / expected$variances, rep(1, 1200), 1e-6)
    expectClose(tcrossprod(noise$loadings), expected$covariance, 1e-10)
    expect_identical(noise$floor, expected$floor)
  }
})
