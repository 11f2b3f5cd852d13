# fixtures/peers.rds records the signatures and results of the original functions, so the drop-ins
# can be compared with them without the peer packages. tools/record-peers.R writes that file.

readPeerFixture <- function(name) readRDS(test_path("fixtures", "peers.rds"))[[name]]

getMethprismObject <- function(name) get(name, asNamespace("methprism"))

# Returns, for each peer package, a list of argument lists named by the function to call.
buildPeerCalls <- function() {
  withr::local_seed(1)
  betas <- insertMissing(study$betas[1:120, 21:40], 0.005)
  design <- model.matrix(~disease, study$phenotypes[21:40, ])
  start <- matrix(runif(360, -0.1, 1.1), 120)
  model <- RefFreeEwasModel(na.omit(betas), design, 2)
  fits <- suppressOutput(RefFreeCellMixArray(betas, 1:3))
  bootstraps <- BootRefFreeEwasModel(model, 30)
  markers <- mixed$betas[seq(550, 1, -3), 1:2]
  list(
    EpiDISH = list(
      epidish = list(markers, blood, "RPC"),
      epidish = list(markers, blood, "CBS"),
      epidish = list(markers, blood, "CP")
    ),
    RefFreeEWAS = list(
      projectMix = list(betas, start),
      projectMix = list(t(betas), fits[[3]]$Omega, sumLessThanOne = FALSE),
      projectMix = list(betas, start, nonnegative = FALSE),
      projectMix = list(betas, start, TRUE, FALSE, FALSE),
      RefFreeCellMix = list(betas, start),
      RefFreeCellMix = list(betas, K = 1),
      RefFreeCellMixArray = list(betas, 1:3, dist.method = "manhattan"),
      RefFreeCellMixArrayWithCustomStart = list(betas, start, 1:3),
      RefFreeCellMixInitialize = list(betas, 3, dist(t(betas))),
      RefFreeCellMixInitializeBySVD = list(betas[, -1], 2),
      RefFreeCellMixArrayDevianceBoot = list(fits, betas),
      ImputeByMean = list(betas),
      deviance.RefFreeCellMix = list(fits[[2]], betas, study$betas[1:120, 1:5]),
      summary.RefFreeCellMix = unname(fits[3]),
      RefFreeEwasModel = list(study$betas[1:120, 21:40], design, 2),
      BootRefFreeEwasModel = list(model, 3),
      PairsBootRefFreeEwasModel = list(model, 3, rep(1:10, 2)),
      BootOneRefFreeEwasModel = list(model),
      PairsBootOneRefFreeEwasModel = list(model, rep(1:10, 2)),
      summary.BootRefFreeEwasModel = list(bootstraps),
      omnibusBoot = list(model$Beta[, 2] / 1.5, bootstraps[, 2, 1, ], 18),
      EstDimRMT = list(model$E),
      EstDimIC = list(model$E, 0:5)
    )
  )
}

# Evaluates `calls` with the functions that `getFunction(name)` returns. Removes the arbitrary parts
# of the results: the signs of singular vectors, and the density, which records its call.
runPeerCalls <- function(calls, getFunction) {
  Map(
    function(name, arguments) {
      result <- withr::with_seed(2, suppressOutput(do.call(getFunction(name), arguments)))
      if (name == "RefFreeEwasModel") {
        result[c("Lambda", "U")] <- lapply(result[c("Lambda", "U")], abs)
      }
      if (name == "EstDimRMT") replace(result, "estdens", NULL) else result
    },
    names(calls),
    calls
  )
}

deparseFormals <- function(f) lapply(formals(f), deparse1)
