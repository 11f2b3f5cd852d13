# Runs the tests of `ewas()`, `mediationByCpg()` and `mediationByK()`.

# Tests `contrasts`, a result of `selectContrasts()`, under each element of `adjustments`. Makes one
# pass over the data, and a second if the first detects sequencing data.
runModeratedTests <- function(
  study,
  adjustments,
  contrasts,
  scale,
  standardError,
  BPPARAM,
  correlation = NULL
) {
  checkChoice(scale, c("auto", "M", "beta"))
  checkChoice(standardError, c("auto", "moderated", "guarded"))
  checkCorrelation(correlation, study$blocks)
  fitModels <- function(hasReads, isSequencing) {
    testedScale <- switch(scale, auto = if (hasReads) "beta" else "M", scale)
    robust <- chooseRobustSettings(standardError, contrasts, isSequencing)
    models <- lapply(adjustments, buildAdjustedModel, contrasts, study$blocks, testedScale, robust)
    models <- lapply(models, setBlockCorrelation, study$input, correlation, BPPARAM)
    list(
      fits = regressCpgs(study$input, models, BPPARAM),
      scale = testedScale,
      correlation = models[[1]]$blocks$correlation,
      isSequencing = isSequencing
    )
  }
  run <- fitModels(study$input$reader$hasReads, isSequencingInput(study$input))
  if (checkExtremeBetas(run, scale, study$input$reader$hasReads)) {
    run <- fitModels(hasReads = TRUE, isSequencing = TRUE)
  }
  if (standardError == "auto" && !run$isSequencing) {
    reportGuardedCpgs(Reduce(`|`, lapply(run$fits, `[[`, "isRobust")))
  }
  list(
    tests = lapply(run$fits, moderateFit, contrasts),
    scale = run$scale,
    correlation = run$correlation
  )
}
