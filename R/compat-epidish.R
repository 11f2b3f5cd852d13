#' Drop-ins for EpiDISH
#'
#' These let a script written for EpiDISH run with methprism instead. They keep the arguments,
#' defaults and results of EpiDISH 2.23.
#'
#' * `epidish()` estimates each sample's cell proportions from a reference, which is a table of how
#'   each cell type is methylated. For new work, use [deconvolve()].
#' * `hepidish()` does so in two stages, dividing one broad cell type with a second reference. For
#'   new work, use [cellHierarchy()].
#' * `CellDMC()` tests in which cell type a phenotype changes methylation. For new work, use
#'   [cellTypeEffects()].
#'
#' @section Differences from the originals:
#' * The methods RPC and CBS keep iterating until their estimates settle, where the originals stop
#'   early. So RPC's proportions differ by up to about 0.0001, and CBS's by up to about 0.01. With
#'   CP, an absent type is exactly 0.
#' * Every method handles missing values, repeated IDs, EPICv2 IDs, and any form of data in
#'   [methprism-inputs].
#' * It is an error if the samples are not beta values, except in `CellDMC()`, which takes M-values
#'   too. A reference may hold regression coefficients, which can lie outside 0 to 1.
#' * If RPC does not converge within `maxit` iterations, the warning names the samples.
#' * If no cell type gets an estimate above 0, the sample is `NA` with a warning, not `NaN`.
#' * `CellDMC()` adjusts for every column of `cov.mod` that is not constant. The original drops the
#'   first column, whatever it holds.
#' * For a phenotype with three or more levels, `CellDMC()` compares every level with the first, and
#'   names the results `<type>.<level>`. The original reports only the first comparison.
#' * `CellDMC()` does not clip its estimates to between -1 and 1. It matches samples by name, and
#'   leaves out those with a missing covariate.
#' * `CellDMC()` reads `pheno.v`, and the columns of a data frame given as `cov.mod`, as "Variables
#'   in a design" in [methprism-inputs] describes. A matrix given as `cov.mod` is used as it is.
#'
#' @section Where the originals' numbers mislead:
#' `CellDMC()` uses ordinary t-tests, here as in EpiDISH. When the disease labels of real blood
#' cohorts are shuffled, so that there is nothing to find, those tests still report effects in many
#' studies. They do so most in rare cell types, and when cases are few. They also report false
#' effects when `frac.m` leaves out a cell type. [cellTypeEffects()] guards against both.
#'
#' @param beta.m The samples' beta values (methylated fractions, from 0 to 1), with CpGs in rows and
#'   samples in columns.
#' @param ref.m,ref1.m,ref2.m References, each with CpGs in rows and cell types in columns. For
#'   `hepidish()`, `ref1.m` has the broad types, and `ref2.m` has the subtypes of one of them.
#' @param h.CT.idx The number of the column of `ref1.m` that `ref2.m` divides.
#' @param method How to estimate the proportions. `"RPC"`, the default, is robust partial
#'   correlations; `"CBS"` is CIBERSORT; and `"CP"` is constrained projection. [deconvolve()]
#'   describes them, under the names `"robust"`, `"svr"` and `"qp"`.
#' @param maxit The largest number of iterations that RPC may take.
#' @param nu.v The values that CBS tries for its tuning parameter \eqn{\nu}. Each sample gets the
#'   one that fits it best.
#' @param constraint For CP, whether the proportions sum to at most 1 (`"inequality"`, the default)
#'   or to exactly 1 (`"equality"`).
#' @param pheno.v The phenotype to test, as a vector with a value for each sample.
#' @param frac.m The cell proportions, with a row for each sample and a column for each cell type.
#' @param adjPMethod,adjPThresh How to correct the p-values for the number of CpGs, as a method of
#'   [p.adjust()], and the corrected p-value below which an effect counts as significant. The
#'   default is a false discovery rate of 5%.
#' @param cov.mod Covariates to adjust for, as a design matrix or a data frame with a row for each
#'   sample. By default there are none.
#' @param sort Whether to sort each cell type's table by p-value. By default, the CpGs keep their
#'   order.
#' @param mc.cores Unused. Set the number of cores with `options(methprism.threads = )` instead.
#' @return `epidish()` gives a list. `estF` is the matrix of proportions, with a row for each
#'   sample. `ref` and `dataREF` are the reference and your data, at the CpGs that they share. For
#'   CBS, `nu` is the value chosen for each sample.
#'
#'   `hepidish()` gives a matrix of proportions, with a row for each sample.
#'
#'   `CellDMC()` gives a list of two elements:
#'   * `dmct`: a matrix with a row for each CpG. Its column `DMC` is 1 if the CpG has a significant
#'     effect in any cell type. Each type's own column is 1 for a significant rise in methylation,
#'     -1 for a significant fall, and otherwise 0.
#'   * `coe`: a data frame for each cell type, with the effect `Estimate`, its standard error `SE`,
#'     the `t` statistic, the p-value `p`, and the corrected p-value `adjP`.
#' @references
#' Teschendorff AE et al. (2017). *BMC Bioinformatics* 18, 105.
#'
#' Zheng SC et al. (2018). *Nature Methods* 15, 1059.
#' @examples
#' # Two real profiles of whole blood.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' epidish(path, as.matrix(bundledLibrary("blood450k")))$estF
#'
#' # A simulated study, in which 20 CpGs change in neutrophils only.
#' set.seed(1)
#' study <- simulateStudy(cpgs = 1000, affected = "Neu")
#' fractions <- epidish(study$betas, study$methylomes)$estF
#' colSums(CellDMC(study$betas, study$phenotypes$disease, fractions)$dmct != 0)
#' @export
epidish <- function(
  beta.m,
  ref.m,
  method = c("RPC", "CBS", "CP"),
  maxit = 50,
  nu.v = c(0.25, 0.5, 0.75),
  constraint = c("inequality", "equality")
) {
  checkRequired(beta.m, ref.m)
  estimator <- newEpidishEstimator(method, maxit, nu.v, constraint)
  reference <- asCoefficientReference(ref.m, "ref.m")
  rowFilter <- buildRowFilter(reference)
  input <- preloadInput(openInput(beta.m, "beta.m", rowFilter = rowFilter), rowFilter$ids)
  aligned <- alignReference(
    input,
    listHierarchyLevels(reference)[[1]],
    "ref.m",
    estimator = estimator
  )
  fit <- fitAlignedInput(aligned, estimator)
  nu <- estimator$arguments$nu
  c(
    list(
      estF = if (isHierarchy(reference)) {
        estimateProportions(input, reference, estimator, "ref.m")
      } else {
        sumAlignedProportions(aligned, fit)
      }
    ),
    if (!is.null(nu)) list(nu = replace(nu[fit$choice], is.na(fit$proportions[, 1]), NA)),
    list(ref = aligned$library$means, dataREF = readBetaMatrix(aligned$input, check = identity))
  )
}

newEpidishEstimator <- function(method, maxit, nu.v, constraint) {
  constraintNames <- c(inequality = "sumAtMostOne", equality = "sumToOne")
  if (!is.numeric(nu.v) || length(nu.v) == 0 || !isTRUE(all(nu.v > 0 & nu.v <= 1))) {
    stopInvalidArgument("nu.v", "numbers above 0 and at most 1", nu.v)
  }
  switch(
    matchChoice(method, c("RPC", "CBS", "CP")),
    RPC = newEstimator("robust", iterations = checkCount(maxit)),
    CBS = newEstimator("svr", nu = as.double(nu.v)),
    CP = newEstimator("qp", constraintNames[[matchChoice(constraint, names(constraintNames))]])
  )
}

#' @rdname epidish
#' @export
hepidish <- function(
  beta.m,
  ref1.m,
  ref2.m,
  h.CT.idx,
  method = c("RPC", "CBS", "CP"),
  maxit = 50,
  nu.v = c(0.25, 0.5, 0.75),
  constraint = c("inequality", "equality")
) {
  checkRequired(beta.m, ref1.m, ref2.m, h.CT.idx)
  estimator <- newEpidishEstimator(method, maxit, nu.v, constraint)
  references <- Map(
    asCoefficientReference,
    list(ref1.m = ref1.m, ref2.m = ref2.m),
    c("ref1.m", "ref2.m")
  )
  rowFilter <- buildRowFilter(references$ref1.m, references$ref2.m)
  input <- preloadInput(openInput(beta.m, "beta.m", rowFilter = rowFilter), rowFilter$ids)
  estimateWithReference <- function(arg) {
    estimateProportions(input, references[[arg]], estimator, arg)
  }
  broadProportions <- estimateWithReference("ref1.m")
  if (checkCount(h.CT.idx) > ncol(broadProportions)) {
    stopInvalidArgument("h.CT.idx", "a column index of `ref1.m`", h.CT.idx)
  }
  # Unlike cellHierarchy(), the original does not rescale the second estimate.
  cbind(
    broadProportions[, -h.CT.idx, drop = FALSE],
    broadProportions[, h.CT.idx] * estimateWithReference("ref2.m")
  )
}

#' @rdname epidish
#' @export
CellDMC <- function(
  beta.m,
  pheno.v,
  frac.m,
  adjPMethod = "fdr",
  adjPThresh = 0.05,
  cov.mod = NULL,
  sort = FALSE,
  mc.cores = 1
) {
  checkRequired(beta.m, pheno.v, frac.m)
  input <- openInput(beta.m, "beta.m", limits = finiteLimits)
  pheno <- coerceVariable(alignVector(pheno.v, input$samples, "pheno.v"), "pheno.v")
  if (length(unique(pheno[!is.na(pheno)])) == 2 || is.factor(pheno)) {
    pheno <- factor(pheno, ordered = FALSE)
  }
  study <- alignStudy(
    input,
    ~pheno,
    # `I()` prevents a second type coercion of `pheno`.
    list2DF(list(pheno = I(pheno))),
    list(
      frac.m = asProportionTable(frac.m, "frac.m"),
      cov.mod = asOptionalProportionTable(encodeCovariates(cov.mod, input$samples), "cov.mod")
    )
  )
  tested <- selectContrasts(study$design, "pheno")$tested
  covariates <- study$proportions$cov.mod %||% tested[, 0, drop = FALSE]
  isVarying <- apply(covariates, 2, function(column) any(column != column[1]))
  adjustment <- matchChoice(adjPMethod, stats::p.adjust.methods)
  interactions <- buildInteractionModel(
    study$proportions$frac.m,
    tested,
    covariates[, as.logical(isVarying), drop = FALSE]
  )
  fit <- regressCpgs(study$input, list(interactions$model))[[1]]
  tables <- testInteractions(fit, interactions, adjustment)
  tableNames <- interactions$cellTypes
  if (ncol(tested) > 1) {
    levelNames <- sub("^pheno", "", colnames(tested))
    tableNames <- paste(tableNames, levelNames[interactions$contrastIndices], sep = ".")
  }
  buildCellDmcResult(
    stats::setNames(tables, tableNames),
    study$input$cpgs$names,
    checkNumber(adjPThresh, 0, 1),
    checkFlag(sort)
  )
}

# Replaces the categorical columns of `table` with indicator columns, and keeps its sample name
# columns. Returns `table` unchanged if it is not a data frame.
encodeCovariates <- function(table, samples) {
  if (!isS3Class(table, "data.frame")) {
    return(table)
  }
  table <- asPhenotypeTable(table)
  keys <- extractSampleKeys(table)
  # Without `isMeasurement()`, a text column of unique numbers would be treated as sample names.
  isMeasurement <- function(key) {
    key$isText &&
      isMostlyNumbers(key$names) &&
      !isSampleIdColumnName(key$columnName) &&
      !matchesAllSamples(key, samples)
  }
  for (name in names(dropIdentifierColumns(table, Filter(Negate(isMeasurement), keys)))) {
    table[[name]] <- coerceVariable(table[[name]], name)
    if (is.numeric(table[[name]])) {
      next
    }
    categories <- factor(table[[name]])
    indicators <- lapply(levels(categories)[-1], function(level) as.double(categories == level))
    table[paste0(name, "=", levels(categories)[-1], recycle0 = TRUE)] <- indicators
    table[[name]] <- NULL
  }
  table
}

buildCellDmcResult <- function(tables, cpgs, threshold, sort) {
  effectSigns <- do.call(
    cbind,
    lapply(tables, function(table) {
      ifelse(!is.na(table$fdr) & table$fdr < threshold, sign(table$estimate), 0)
    })
  )
  coe <- lapply(tables, function(table) {
    rowNames <- cpgs %||% .set_row_names(nrow(effectSigns))
    frame <- `attributes<-`(
      table,
      list(
        names = c("Estimate", "SE", "t", "p", "adjP"),
        class = "data.frame",
        row.names = rowNames
      )
    )
    if (sort) frame[order(frame$p), ] else frame
  })
  list(
    dmct = setDimnames(
      cbind(as.double(rowSums(effectSigns != 0) > 0), effectSigns),
      cpgs,
      c("DMC", names(tables))
    ),
    coe = coe
  )
}
