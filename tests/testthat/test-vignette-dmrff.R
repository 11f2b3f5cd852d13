# Runs the `dmrff` chunk of the EWAS vignette on `betas` and `annotated`. Returns its environment.
runDmrffChunk <- function(betas, annotated) {
  getPeerObject("dmrff", "dmrff")
  paths <- c(
    test_path("..", "..", "vignettes", "ewas.Rmd"),
    system.file("doc", "ewas.Rmd", package = "methprism")
  )
  skip_if_not(any(file.exists(paths)), "the vignette's source is not available")
  lines <- readLines(Find(file.exists, paths))
  start <- grep("^```\\{r dmrff[,}]", lines)
  stopifnot("ewas.Rmd must have one chunk named `dmrff`" = length(start) == 1)
  end <- start + match("```", lines[-seq_len(start)])
  variables <- list2env(list(betas = betas, annotated = annotated), parent = globalenv())
  withr::local_options(mc.cores = 1)
  suppressOutput(eval(parse(text = lines[(start + 1):(end - 1)]), variables))
  variables
}

# Returns real blood data with random group labels and one simulated region: the M-values of cases
# are shifted by `shift` standard deviations at `regionCpgs`, five CpGs at most 500 bases apart.
simulateRegionStudy <- function(shift) {
  withr::local_seed(1)
  cohort <- readRealData("arthritis_blood")
  betas <- cohort$beta
  positions <- readRealData("coordinates_450k_hg19")[rownames(betas), ]
  positions <- positions[order(positions$chr, positions$pos), ]
  clusters <- split(rownames(positions), cumsum(c(TRUE, abs(diff(positions$pos)) > 500)))
  regionCpgs <- clusters[[match(5, lengths(clusters))]]
  isCase <- sample(rep(c(FALSE, TRUE), ncol(betas) / 2))
  logits <- qlogis(betas[regionCpgs, ])
  betas[regionCpgs, ] <- plogis(logits + outer(shift * apply(logits, 1, sd), isCase))
  proportions <- unname(as.matrix(cohort$pheno[startsWith(names(cohort$pheno), "est.")]))
  list(
    betas = betas,
    region = positions[regionCpgs, ],
    runAnnotatedEwas = function(betas, ...) {
      results <- suppressOutput(ewas(betas, ~isCase, data.frame(isCase), proportions, ...))
      suppressOutput(annotateCpgs(results, positions, "hg19"))
    },
    fitEstimates = function(values) {
      lm.fit(cbind(isCase, 1, proportions), t(values))$coefficients[1, ]
    }
  )
}

test_that("the dmrff chunk detects a simulated region, on either scale and in any row order", {
  regionStudy <- simulateRegionStudy(1)
  for (scale in c("M", "beta")) {
    annotated <- regionStudy$runAnnotatedEwas(regionStudy$betas, scale = scale)
    chunk <- runDmrffChunk(regionStudy$betas, annotated[order(annotated$pValue), ])
    # Refitting reproduces the estimates only if the matrix has the same scale and row order.
    expectClose(unname(regionStudy$fitEstimates(chunk$methylation)), chunk$tested$estimate, 1e-6)
    expect_identical(chunk$significant$chr, as.character(regionStudy$region$chr[1]))
    expect_true(all(c(chunk$significant$start, chunk$significant$end) %in% regionStudy$region$pos))
    expect_gt(chunk$significant$estimate, 0)
  }
})

test_that("the dmrff chunk detects no region under the null hypothesis", {
  nullStudy <- simulateRegionStudy(0)
  chunk <- runDmrffChunk(nullStudy$betas, nullStudy$runAnnotatedEwas(nullStudy$betas))
  expect_gt(nrow(chunk$regions), 0)
  expect_identical(nrow(chunk$significant), 0L)
})

test_that("the dmrff chunk accepts missing values, betas of 0 or 1 and unmapped CpGs", {
  regionStudy <- simulateRegionStudy(1)
  betas <- regionStudy$betas
  otherRows <- which(!rownames(betas) %in% rownames(regionStudy$region))
  betas[otherRows[1], ] <- NA
  betas[otherRows[2:20], 1:2] <- rep(0:1, each = 19)
  betas[rownames(regionStudy$region), 3] <- NA
  rownames(betas)[otherRows[21]] <- "cg99999999"
  chunk <- runDmrffChunk(betas, regionStudy$runAnnotatedEwas(betas))
  expect_identical(nrow(chunk$tested), nrow(betas) - 2L)
  expect_false(any(is.infinite(chunk$methylation)))
  expect_identical(chunk$significant$chr, as.character(regionStudy$region$chr[1]))
})
