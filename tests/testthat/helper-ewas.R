computeMValues <- function(betas) {
  interiorBetas <- replace(betas, abs(betas - 0.5) >= 0.5 - 1e-6, NA)
  hasManyExtremes <- rowSums(is.na(interiorBetas) & !is.na(betas)) > max(1, 0.05 * ncol(betas))
  clampLimits <- apply(
    cbind(interiorBetas, outer(ifelse(hasManyExtremes, 1, NA), c(0.01, 0.99))),
    1,
    range,
    na.rm = TRUE
  )
  qlogis(pmin(pmax(betas, clampLimits[1, ]), clampLimits[2, ])) / log(2)
}

# Reference implementation of the HC3 standard errors of an `lm()` fit.
computeHc3Errors <- function(fit) {
  x <- model.matrix(fit)
  sqrt(colSums((x %*% solve(crossprod(x)) * residuals(fit) / (1 - hatvalues(fit)))^2))
}
