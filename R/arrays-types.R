# The supported Illumina array types, with their package names and address counts.

# An IDAT file does not record its array type. The address count suggests a type, which the manifest
# must confirm.
arrayTypes <- local({
  newArrayType <- function(
    name,
    annotation,
    minCount,
    maxCount,
    prefix = "IlluminaHumanMethylation"
  ) {
    name <- paste0(prefix, name)
    list(
      name = name,
      annotation = paste0(name, "anno.", annotation),
      counts = c(minCount, maxCount)
    )
  }
  list(
    `450K` = newArrayType("450k", "ilmn12.hg19", 622000, 623000),
    EPIC = newArrayType("EPIC", "ilm10b4.hg19", 1032000, 1053000),
    EPICv2 = newArrayType("EPICv2", "20a1.hg38", 1100000, 1108000),
    MSA = newArrayType("MSA", "ilm10a1.hg38", 384400, 384600),
    `27K` = newArrayType("27k", "ilmn12.hg19", 55200, 55400),
    mouse = newArrayType("", "12.v1.mm10", 315000, 362000, "IlluminaMouseMethylation")
  )
})

arrayNames <- vapply(arrayTypes, `[[`, "", "name")

# Maps minfi's array name to a label, such as "IlluminaHumanMethylation450k" to "450K". An unknown
# `name` is returned unchanged.
getArrayLabel <- function(name) {
  if (!is.null(name)) c(names(which(arrayNames == name)), name)[1]
}

# Returns minfi's name for the array type with `count` addresses, or NULL.
inferArrayName <- function(count) {
  Find(function(type) findInterval(count, type$counts, TRUE) == 1, arrayTypes)$name
}
