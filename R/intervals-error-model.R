# The error model of estimated proportions, and the margins of error that it gives.

# Between-laboratory error. On real mixtures with a library from other studies, the error variance
# at proportion w is about `spread`^2 w (1 - w) + `least`^2. The causes of large residuals also bias
# the estimate, so the residual standard error is multiplied by `factor`. The biases of several
# tables partly cancel. The field names are stored in the `errorModel` attribute of saved intervals.
laboratoryErrors <- list(
  oneTable = list(spread = 0.06, least = 0.01, factor = 1.5),
  severalTables = list(spread = 0.03, least = 0.003, factor = 1),
  none = list(spread = 0, least = 0, factor = 1)
)

# Collects the inputs of the intervals for the reported cell types of `fit` and their sums.
# `variances` and `covariances` are from per-CpG noise, with `df` degrees of freedom.
buildErrorModel <- function(aligned, fit, estimator, laboratory, tail) {
  donorErrors <- estimateDonorVariances(aligned$library, estimator)
  sumSubtypes <- function(values) {
    sumColumns(`dimnames<-`(values, dimnames(fit$proportions)), aligned$groups)
  }
  squaredProportions <- fit$proportions^2
  laboratoryKind <- if (!laboratory) {
    "none"
  } else if (length(aligned$fullLibrary$tables) <= 1) {
    "oneTable"
  } else {
    "severalTables"
  }
  list(
    samples = rownames(squaredProportions) %||% paste(seq_len(nrow(squaredProportions))),
    proportions = sumAlignedProportions(aligned, fit),
    variances = fit$diagnosis$variances,
    covariances = fit$diagnosis$covariances,
    df = fit$diagnosis$df,
    # Variance from the donors of all cell types.
    donorVariances = sumSubtypes(squaredProportions %*% donorErrors),
    # The component of `donorVariances` from the donors of the estimated cell type.
    ownDonorVariances = sumSubtypes(
      squaredProportions * rep(diag(donorErrors), each = nrow(squaredProportions))
    ),
    donorDf = max(length(aligned$library$cellType) - ncol(aligned$library), 1),
    laboratory = laboratoryErrors[[laboratoryKind]],
    tail = tail
  )
}

# Returns the `proportions` of the error model `model`, their `margins` of error, and their
# detection `limits`.
computeMargins <- function(model) {
  estimate <- model$proportions
  laboratory <- model$laboratory
  noiseVariance <- laboratory$factor^2 * model$variances
  laboratoryVariance <- laboratory$spread^2 * pmax(estimate * (1 - estimate), 0)
  variance <- laboratoryVariance + noiseVariance + model$donorVariances + laboratory$least^2
  # Satterthwaite's degrees of freedom for the summed variance; the laboratory term is treated as
  # known.
  df <- pmax(variance, 1e-100)^2 /
    (noiseVariance^2 / model$df + model$donorVariances^2 / model$donorDf)
  df <- floor(pmin(df, 1e4) + 1e-6)
  # qt() is slow, and there are far fewer distinct degrees of freedom than estimates.
  uniqueDf <- unique(as.vector(df))
  criticalValue <- stats::qt(model$tail, uniqueDf)[match(df, uniqueDf)]
  # Solve limit^2 = `constantTerm` + `coefficient` * limit * (1 - limit), where `constantTerm` is
  # the squared margin at a proportion of 0.
  constantTerm <- criticalValue^2 * pmax(variance - model$ownDonorVariances - laboratoryVariance, 0)
  coefficient <- (criticalValue * laboratory$spread)^2
  list(
    proportions = estimate,
    margins = criticalValue * sqrt(variance),
    limits = (coefficient + sqrt(coefficient^2 + 4 * (1 + coefficient) * constantTerm)) /
      (2 * (1 + coefficient))
  )
}

# The error of a subtype's fraction is bounded by the sum of the contributions of that subtype and
# of the other subtypes.
computeSubtypeMargins <- function(parent, subtypes) {
  total <- rowSums(subtypes$proportions)
  fractions <- subtypes$proportions / total
  siblingMargins <- sqrt(pmax(rowSums(subtypes$margins^2) - subtypes$margins^2, 0))
  fractionMargins <- pmin(
    ((1 - fractions) * subtypes$margins + fractions * siblingMargins) / total,
    1
  )
  list(
    proportions = parent$proportions * fractions,
    margins = sqrt(
      (fractions * parent$margins)^2 + (parent$proportions^2 + parent$margins^2) * fractionMargins^2
    ),
    limits = pmax(parent$proportions * pmin(subtypes$limits / total, 1), fractions * parent$limits)
  )
}
