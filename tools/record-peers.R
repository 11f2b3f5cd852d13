# Records the signatures of the drop-ins' original functions, and their results on the tests'
# simulated data. Requires minfi, FlowSorted.Blood.EPIC, EpiDISH and RefFreeEWAS.

library(methprism)
library(testthat)
invisible(source_test_helpers("tests/testthat", globalenv()))

packages <- c("minfi", "FlowSorted.Blood.EPIC", "EpiDISH", "RefFreeEWAS")
dropInNames <- c(
  getNamespaceExports("methprism"),
  ls(asNamespace("methprism"), pattern = "[.].*RefFree")
)
arguments <- lapply(setNames(nm = packages), function(package) {
  lapply(
    mget(intersect(sort(dropInNames), ls(asNamespace(package))), asNamespace(package)),
    deparseFormals
  )
})
results <- Map(
  function(calls, package) runPeerCalls(calls, function(name) getPeerObject(package, name)),
  buildPeerCalls(),
  names(buildPeerCalls())
)

counts <- (function() {
  study <- localCellCountStudy()
  localMinfiPackages(study, "450k", list(FlowSorted.Blood.450k = study$reference))
  methods <- setNames(nm = c("preprocessQuantile", "preprocessNoob", "preprocessRaw"))
  lapply(methods, function(method) {
    suppressOutput(minfi::estimateCellCounts(study$raw, processMethod = method))
  })
})()

saveRDS(
  c(list(arguments = arguments, counts = counts), results),
  "tests/testthat/fixtures/peers.rds",
  compress = "xz"
)
