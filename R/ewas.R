#' Epigenome-wide association study, adjusted for cell composition
#'
#' Tests every CpG for an association with a phenotype, such as a disease or an exposure. If cases
#' simply have more of one cell type than controls, every CpG that marks that type will seem to be
#' associated with the disease. Pass the samples' cell `proportions`, and `ewas()` allows for them,
#' so that it looks for differences that cell composition does not explain.
#'
#' Each CpG is fitted by linear regression on the terms of your `design` and on the proportions. The
#' test is *moderated*: each CpG's variance is pulled towards that of the other CpGs, which makes it
#' steadier in a small study. For a balanced design on array data, the results are the same as those
#' of limma's `lmFit()` and `eBayes()`.
#'
#' Each CpG is tested in the samples where it was measured. Samples with a missing covariate or
#' proportion are left out altogether, and a message counts them. If the proportions sum to 1, one
#' cell type follows from the rest and is dropped for you.
#'
#' @section Beta values or M-values:
#' A beta value is the fraction of the DNA that is methylated at a CpG. Beta values vary less near 0
#' and 1 than in the middle, which does not suit regression. So by default, array data are tested as
#' *M-values*, `log2(beta / (1 - beta))`, whose variance is steadier. The effect is reported on both
#' scales.
#'
#' A beta value of 0 or 1 has an infinite M-value, and any very large number in its place would
#' outweigh all the other samples. So a beta value of 1e-6 or less is replaced by the smallest other
#' value at that CpG, and likewise near 1. If a CpG has several such values, in over 5% of the
#' samples, they may be real. They are then kept extreme: at most 0.01, or at least 0.99.
#'
#' @section Sequencing data:
#' In sequencing, beta values of exactly 0 or 1 are common, and the fewer the reads, the more common
#' they are. Two groups that were sequenced to different depths would then differ in their M-values
#' all over the genome. So if the data are counts of reads, or if over 1% of the beta values are 0
#' or 1, the default is to test the beta values themselves, with the guarded standard error
#' described below.
#'
#' If you pass the counts of reads, the standard error is by default also never smaller than the
#' uncertainty that comes from counting so few reads. Beta values alone cannot show that
#' uncertainty, so pass the reads themselves if some samples were sequenced shallowly.
#'
#' @section The guarded standard error:
#' The usual test assumes that all samples vary equally. It gives too many false positives when a
#' few samples carry most of the weight in an estimate, because one or two outliers among them then
#' look like an effect. Such samples are said to have high *leverage*. That happens with a small
#' group, and with a skewed exposure such as pack-years. It can also happen at some CpGs only, where
#' most of a group is missing. The guarded standard error prevents these false positives.
#'
#' By default, `ewas()` decides at each CpG, from the samples that were measured there. It never
#' looks at the effect itself. A message and the column `guarded` tell you where it was used:
#'
#' * **Where the leverage is uneven.** The estimate is a weighted sum of the samples, and the
#'   measure is the kurtosis of those weights. It is 1 for two equal groups and 3 for a normally
#'   distributed exposure. The limit is 4, which a group reaches when it holds about a sixth of the
#'   samples. For a factor with more than four levels, the limit is the number of levels.
#' * **In a comparison between correlated blocks,** as the next section describes.
#' * **Everywhere, for sequencing data.** You can ask for that in any study with
#'   `standardError = "guarded"`.
#'
#' A guarded CpG gets the larger of two standard errors: the moderated one, and a *robust* one
#' (known as HC3), which takes each sample's variance from its own distance to the fit. This costs
#' some power, the more so the fewer samples carry the effect. Taking the logarithm of a skewed
#' exposure spreads the weight more evenly. An effect that rests on a single sample gets no test.
#'
#' A robust error is itself uncertain, and two rules allow for that. They use the *effective* number
#' of samples \eqn{m}, which is the number of samples divided by the kurtosis. First, the test has
#' at most \eqn{2m^2} degrees of freedom, which matters when \eqn{m} is below about 5. Second, where
#' uneven leverage is the only reason for the guard, the robust variance is first lowered by the
#' amount that it varies by chance, which is \eqn{\sqrt{2/m}} times the moderated variance.
#'
#' When several coefficients are tested together, they are all guarded if any needs it. The p-value
#' is then the larger of the F-test's and the best guarded t-test's, after the latter is multiplied
#' by the number of coefficients (Bonferroni's correction).
#'
#' @section Repeated measures, twins and slides:
#' Samples from one person, family or slide are alike, and treating them as independent gives wrong
#' p-values. Name the grouping as `block`. The correlation between samples of one block is then
#' estimated at each CpG, these estimates are averaged, and every CpG is tested with that one
#' average. This is the method of limma's `duplicateCorrelation()`.
#'
#' Some CpGs have a correlation far above the average, such as those under genetic control. At
#' those, that method gives false positives in a comparison *between* blocks, such as between
#' people. So the guarded standard error is also used whenever the correlation raises the variance
#' of the effect by over a tenth. The test then has few degrees of freedom: at most four for each
#' effective block if the blocks are pairs, and about one if they are large.
#'
#' With blocks, the robust error treats each block as one unit (it is known as CR3), and so has
#' little power when there are few of them. If you have a few large batches that each hold both
#' cases and controls, put the batch in `design` instead.
#'
#' @inheritParams deconvolve
#' @param design A formula with nothing before the `~`, which names the phenotype of interest and
#'   any covariates, as in `~ disease + age + sex`.
#' @param data The phenotypes, as a data frame with a row for each sample. Its rows are matched to
#'   the samples by name, as [methprism-inputs] describes. By default, the phenotypes stored in `x`
#'   are used, such as its `colData` or its sample sheet.
#' @param proportions The cell proportions to adjust for: a result of [deconvolve()] or
#'   [factorize()]. Any other matrix with a row for each sample works too, such as surrogate
#'   variables from the sva package. The default, `NULL`, makes no adjustment for cell composition.
#' @param coef What to test. Give the name of a term in `design`, such as `"disease"`, or the names
#'   of columns of its design matrix, such as `"diseasecase"`. You can leave it out if the design
#'   has only one term.
#' @param scale Whether to test M-values (`"M"`) or beta values (`"beta"`). The default, `"auto"`,
#'   uses M-values for arrays and beta values for sequencing; [ewas()] explains why.
#' @param standardError The default, `"auto"`, uses the guarded standard error at the CpGs where the
#'   usual test would give false positives; [ewas()] gives the rule. `"moderated"` gives limma's
#'   usual test at every CpG, and `"guarded"` the most cautious one.
#' @param values What `x` holds. The default is `"betas"`. Use `"M"` if it holds M-values, as it may
#'   after batch correction.
#' @param block Which samples belong together, such as repeated samples from one person. Give the
#'   name of a column of `data`, or a label for each sample. By default, all samples are taken to be
#'   independent.
#' @param correlation The correlation between samples of one block, if you already know it. By
#'   default it is estimated from the data.
#' @param level The confidence level of the intervals. The default gives 95% intervals.
#' @return A data frame with a row for each CpG, in the order of `x`, and these columns:
#'   * `cpg`: the CpG's ID.
#'   * `estimate` and `se`: the effect and its standard error, on the scale that was tested. The
#'     effect is the difference between two groups, or the change for each unit of a numeric
#'     phenotype.
#'   * `statistic` and `pValue`: the moderated t statistic and its p-value.
#'   * `fdr`: the false discovery rate, by the method of Benjamini and Hochberg. Of the CpGs with an
#'     `fdr` below 0.05, about 5% or fewer are expected to be false positives.
#'   * `betaEstimate`, `betaSe`, `betaLower` and `betaUpper`: the effect when the same model is
#'     fitted to the beta values, with its own standard error and confidence limits. It is easier to
#'     interpret: 0.03 is 3 percentage points more methylation. `betaSe` is guarded wherever `se`
#'     is, but is not moderated.
#'   * `contrast` and `baseline`: what was compared with what. If they are `"statuscontrol"` and
#'     `"case"`, a positive effect means more methylation in controls than in cases. The baseline is
#'     a factor's first level, even if the factor is ordered. Use [relevel()] to choose another.
#'   * `samples`: the number of samples in which the CpG was measured.
#'   * `scale`: whether `estimate`, `se`, `lower` and `upper` are `"M"` values or `"beta"` values.
#'   * `lower` and `upper`: the confidence limits of `estimate`.
#'   * `df` and `guarded`: the degrees of freedom of `se`, and whether it is the guarded one.
#'
#'   To share effects for a meta-analysis, use [extractEffects()], which keeps a single scale.
#'
#'   When several coefficients are tested together, as for a factor with three levels, `statistic`
#'   is a moderated F statistic, and `pValue` tests whether any of them differs from 0. Each
#'   coefficient gets the columns `estimate.<name>` and `se.<name>`, and the other columns describe
#'   the largest.
#'
#'   Before you trust the hits, check the whole study with [summarizeEwas()] and [plotQq()]. The
#'   summary's `inflation` and `pi0` are also attributes of the result, along with the number of
#'   `samples` used, the `scale` and any `correlation`. Note that [merge()] drops attributes.
#' @references
#' Smyth GK, Michaud J, Scott HS (2005). *Bioinformatics* 21, 2067.
#'
#' Smyth GK (2004). *Statistical Applications in Genetics and Molecular Biology* 3, 3.
#'
#' Storey JD, Tibshirani R (2003). *PNAS* 100, 9440.
#' @seealso [mediationByCpg()], [cellTypeEffects()], [annotateCpgs()], [plotManhattan()]
#' @examples
#' # A simulated study, in which cases have more neutrophils and 20 CpGs really change.
#' # Its true methylomes serve as the library, which makes this easier than a real study.
#' set.seed(1)
#' study <- simulateStudy(cpgs = 2000)
#' proportions <- deconvolve(study$betas, study$methylomes)
#'
#' # Without adjustment, markers of cell types appear as hits too.
#' summarizeEwas(ewas(study$betas, ~ disease + age, study$phenotypes, coef = "disease"))
#'
#' adjusted <- ewas(study$betas, ~ disease + age, study$phenotypes, proportions, coef = "disease")
#' summarizeEwas(adjusted)
#' head(adjusted[order(adjusted$pValue), ])
#' @export
ewas <- function(
  x,
  design,
  data = NULL,
  proportions = NULL,
  coef = NULL,
  scale = "auto",
  BPPARAM = NULL,
  assay = NULL,
  standardError = "auto",
  values = "betas",
  block = NULL,
  correlation = NULL,
  level = 0.95
) {
  checkRequired(x, design)
  study <- alignStudy(
    openInputAsBetas(x, assay, values),
    design,
    data,
    list(asOptionalProportionTable(proportions, "proportions")),
    block
  )
  tailProbability <- computeUpperProbability(level)
  run <- runModeratedTests(
    study,
    study$proportions,
    selectContrasts(study$design, coef),
    scale,
    standardError,
    BPPARAM,
    correlation
  )
  tests <- run$tests[[1]]
  margin <- computeMarginOfError(tests$se, tests$df, tailProbability)
  betaMargin <- computeMarginOfError(tests$betaSe, tests$betaDf, tailProbability)
  columns <- c(
    list(cpg = getCpgLabels(study$input$cpgs)),
    tests[c("estimate", "se", "statistic", "pValue")],
    list(fdr = stats::p.adjust(tests$pValue, "BH")),
    tests[c("betaEstimate", "betaSe")],
    list(betaLower = tests$betaEstimate - betaMargin, betaUpper = tests$betaEstimate + betaMargin),
    tests[c("contrast", "baseline", "samples")],
    list(scale = rep(run$scale, length(margin))),
    list(lower = tests$estimate - margin, upper = tests$estimate + margin),
    tests[c("df", "guarded")],
    tests$byContrast
  )
  structure(
    list2DF(columns),
    inflation = computeInflationFactor(tests$pValue),
    pi0 = estimateNullFraction(tests$pValue),
    samples = study$input$samples$count,
    scale = run$scale,
    correlation = run$correlation
  )
}
