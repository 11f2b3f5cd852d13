# Detects sequencing data, from the metadata of an input or from its betas of 0 or 1.

# Data in which the fraction of betas equal to 0 or 1 exceeds this are treated as sequencing data.
maxExtremeFraction <- 0.01

# Returns TRUE if the metadata of `input` (read counts or site names) indicate sequencing data.
isSequencingInput <- function(input) {
  input$reader$hasReads || hasSiteNames(getCpgLabels(input$cpgs))
}

computeExtremeFraction <- function(fit) {
  sum(fit$extremes) / max(1, sum(fit$count))
}

reportSequencingData <- function(extremeFraction, consequence) {
  informWith(
    "scale",
    paste(formatExtremeFraction(extremeFraction), consequence),
    i = "If samples differ in sequencing depth, pass the read counts so that the tests model depth."
  )
}

formatExtremeFraction <- function(extremeFraction) {
  sprintf("%.0f%% of the beta values are 0 or 1, as in sequencing data.", 100 * extremeFraction)
}

# Reports betas of 0 or 1. Returns TRUE if `run` must be refitted as sequencing data.
checkExtremeBetas <- function(run, requestedScale, hasReads) {
  extremeFraction <- computeExtremeFraction(run$fits[[1]])
  if (extremeFraction <= maxExtremeFraction) {
    if (extremeFraction > 0 && run$scale == "M") {
      cpgCount <- formatCount(sum(run$fits[[1]]$extremes > 0), "CpG")
      informWith(
        "extreme",
        sprintf("At %s, betas of 0 or 1 were replaced by less extreme values.", cpgCount),
        i = "Betas of 0 or 1 have infinite M-values. See `?ewas` for the replacement rule."
      )
    }
    return(FALSE)
  }
  if (requestedScale == "M") {
    warnWith(
      "scale",
      formatExtremeFraction(extremeFraction),
      i = "The M-values of such data depend on the sequencing depth. Use `scale = \"auto\"`."
    )
  } else if (!hasReads) {
    reportSequencingData(extremeFraction, "The tests use beta values, not M-values.")
  }
  !hasReads
}
