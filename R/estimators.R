# The registry of proportion estimators. Each has one entry here and one implementation in the core.
#
# buildSettings       Returns the settings for the core, given `library`, the indices `rows` of its
#                     CpGs that are present in the data, and `constraint`.
# description         The estimator's name in the methods section of a report.
# constraints         The supported constraints; the first is the default.
# heldOut             The estimator whose held-out donor errors are used for it (library-donors.R).
# fitsSeveralTables   TRUE if it fits all tables of a library, not only the first.

constraints <- c("sumAtMostOne", "sumToOne", "nonNegative")

estimators <- list(
  adaptive = list(
    description = paste(
      "a form of constrained projection (Houseman et al. 2012) that gives less weight to outlying",
      "CpGs and allows for a difference in the range of betas between laboratories"
    ),
    buildSettings = function(library, rows, constraint) {
      list(
        noise = if (hasReplicates(library)) subsetNoiseModel(getLibraryNoise(library), rows),
        tables = buildCoreTables(library, rows)
      )
    },
    constraints = "sumToOne",
    heldOut = "gls",
    fitsSeveralTables = TRUE
  ),
  qp = list(
    description = "constrained projection (Houseman et al. 2012)",
    buildSettings = function(library, rows, constraint) list(constraint = constraint),
    constraints = constraints,
    heldOut = "qp"
  ),
  gls = list(
    description = "projection (Houseman et al. 2012), weighted by the noise among sorted samples",
    buildSettings = function(library, rows, constraint) {
      list(constraint = constraint, noise = subsetNoiseModel(getLibraryNoise(library), rows))
    },
    constraints = constraints,
    heldOut = "gls"
  ),
  robust = list(
    description = "robust regression (Teschendorff et al. 2017)",
    buildSettings = function(library, rows, constraint, iterations = 200) {
      list(iterations = iterations)
    },
    constraints = "sumToOne",
    heldOut = "qp"
  ),
  svr = list(
    description = "support vector regression (Newman et al. 2015)",
    buildSettings = function(library, rows, constraint, nu = c(0.25, 0.5, 0.75)) list(nu = nu),
    constraints = "sumToOne",
    heldOut = "qp"
  ),
  lad = list(
    description = "least absolute deviations",
    buildSettings = function(library, rows, constraint) list(constraint = constraint),
    constraints = constraints,
    heldOut = "qp"
  )
)

# `...` is passed to the entry's `buildSettings`.
newEstimator <- function(name, constraint = NULL, ...) {
  entry <- estimators[[name]]
  list(
    name = name,
    entry = entry,
    arguments = list(constraint = constraint %||% entry$constraints[1], ...)
  )
}

# Validates the user's `method` and `constraint`. A NULL `constraint` selects the method's default.
chooseEstimator <- function(method, constraint = NULL) {
  allowed <- estimators[[checkChoice(method, names(estimators))]]$constraints
  if (!is.null(constraint) && !checkChoice(constraint, constraints) %in% allowed) {
    stopWith(
      "argument",
      sprintf("`method = \"%s\"` cannot be used with the constraint \"%s\".", method, constraint),
      i = sprintf(
        "This `method` allows only %s. Omit `constraint`, or add `method = \"qp\"`.",
        formatNames(allowed)
      )
    )
  }
  newEstimator(method, constraint)
}
