# Reads a deserialised minfi object through its slots while minfi is not loaded. Any method call,
# even dim(), would load minfi, which takes ten seconds, or fail if it is not installed. Other
# containers are read through their accessors.

isUnloadedMinfiObject <- function(x) {
  isS4(x) && identical(getClassPackage(x), "minfi") && !isNamespaceLoaded("minfi")
}

getNestedSlot <- function(object, ...) {
  for (name in c(...)) {
    object <- attr(object, name, exact = TRUE)
  }
  # R stores a NULL slot as a symbol.
  if (is.symbol(object)) NULL else object
}

getMinfiSlotComponents <- function(x) {
  assays <- getNestedSlot(x, "assays")
  ranges <- getNestedSlot(x, "rowRanges")
  ids <- getNestedSlot(x, "NAMES") %||% getNestedSlot(ranges, "ranges", "NAMES")
  newContainerComponents(
    # Objects saved before 2019 store their assays in a reference class.
    getNestedSlot(
      getNestedSlot(assays, "data") %||% getNestedSlot(assays, ".xData")$data,
      "listData"
    ),
    ids,
    getNestedSlot(x, "colData", "rownames"),
    phenotypes = function() {
      frame <- getNestedSlot(x, "colData")
      columns <- lapply(getNestedSlot(frame, "listData"), decodeRleSlots)
      buildAtomicFrame(columns, getNestedSlot(frame, "nrows"), getNestedSlot(frame, "rownames"))
    },
    positions = makeLazy(
      if (is.null(ranges)) {
        findMinfiPositions(getNestedSlot(x, "annotation"), ids)
      } else {
        chr <- decodeRleSlots(getNestedSlot(ranges, "seqnames"))
        newPositions(
          chr,
          getNestedSlot(ranges, "ranges", "start"),
          getNestedSlot(ranges, "seqinfo", "genome")
        )
      }
    ),
    isTrusted = TRUE
  )
}

decodeRleSlots <- function(x) {
  if (is.null(getNestedSlot(x, "lengths"))) {
    x
  } else {
    rep(getNestedSlot(x, "values"), getNestedSlot(x, "lengths"))
  }
}

# Before 2016, minfi's classes extended Biobase's, and stored their assays in `assayData`.
isLegacyRgChannelSet <- function(x) {
  isS4(x) && startsWith(class(x)[1], "RGChannelSet") && !is.null(getNestedSlot(x, "assayData"))
}
