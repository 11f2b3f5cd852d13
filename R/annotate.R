#' Add positions and genes to the results of a study
#'
#' Tells you where each CpG lies in the genome, and which genes it is near, using the annotation for
#' your array. Use it to interpret the hits of [ewas()], and before [plotManhattan()]. It keeps
#' every row, in the same order.
#'
#' @param results A data frame with a column `cpg` of IDs, such as a result of [ewas()].
#' @param positions The annotation. Give the name of one of Illumina's annotation packages, a data
#'   frame such as `minfi::getAnnotation()` gives, a `GenomicRatioSet`, or named `GRanges`. By
#'   default, the installed annotation package that has most of your CpGs is used, and a message
#'   names it. Sequenced sites are named by their positions, so they need no annotation for those.
#' @param genome The genome build of the positions, such as `"hg19"`. Give it if the annotation does
#'   not state its build, or for sequenced sites. It labels the positions and does not convert them,
#'   so it is an error if the annotation states another build.
#' @return `results`, with these columns added after `cpg`:
#'   * `chr` and `pos`: the chromosome and the position.
#'   * `genome`: the genome build, which you need to compare positions between studies. It is read
#'     from the name of an annotation package, the `genome()` of ranges, or a table's column
#'     `genome` or `Genome_Build`. Human and mouse builds get their UCSC names, so GRCh37 is
#'     `"hg19"`. If neither the annotation nor the argument `genome` states the build, it is `NA`
#'     and a message says so.
#'   * `gene`: the genes, separated by semicolons, from a column of the annotation such as
#'     `UCSC_RefGene_Name` or `gene`. If there is none, `gene` is not added and a message says so.
#'
#'   CpGs that the annotation lacks get `NA` in these columns, and a message counts them. The three
#'   messages have the classes `methprism_message_genome`, `methprism_message_genes` and
#'   `methprism_message_absent`.
#' @seealso [plotManhattan()]
#' @examples
#' study <- simulateStudy(cpgs = 500)
#' results <- ewas(study$betas, ~disease, study$phenotypes, study$proportions)
#' # A made-up annotation, in place of a package's name.
#' annotation <- data.frame(cpg = results$cpg, chr = "chr1", pos = 1000 * (1:500), gene = "ABC1")
#' head(annotateCpgs(results, annotation, genome = "hg19"))
#' @export
annotateCpgs <- function(results, positions = NULL, genome = NULL) {
  checkRequired(results)
  checkResultColumns(results, "cpg", "`ewas()`")
  checkGenome(genome)
  cpgs <- unique(as.character(results$cpg))
  if (is.null(positions) && !hasSiteNames(cpgs)) {
    positions <- selectAnnotationPackage(cpgs)
  }
  annotation <- if (!is.null(positions)) resolvePositionTable(positions)
  rows <- if (is.null(annotation)) seq_along(cpgs) else matchAnnotationRows(annotation$ids, cpgs)
  if (all(is.na(rows))) {
    stopNoCommonCpgs("results", cpgs, "`positions`", annotation$ids)
  }
  if (anyNA(rows)) {
    informWith(
      "absent",
      sprintf(
        "The annotation has no entry for %s of the %s.",
        formatNumber(sum(is.na(rows))),
        formatCount(length(cpgs), "CpG")
      )
    )
  }
  rows <- rows[match(results$cpg, cpgs)]
  coordinates <- annotation$positions %||% parseSiteNames(cpgs)
  table <- readAnnotationTable(positions)
  # Site names encode their positions, so an existing build column in `results` remains valid.
  builds <- if (is.null(positions)) readBuildColumn(results) else readBuildColumn(table)[rows]
  addedColumns <- list(chr = as.character(coordinates$chr)[rows], pos = coordinates$pos[rows])
  addedColumns$genome <- resolveBuilds(
    builds,
    attr(coordinates, "genome"),
    genome,
    !is.na(addedColumns$pos)
  )
  addedColumns$gene <- readGenes(table, rows)
  keptColumns <- as.list(results)[!names(results) %in% names(addedColumns)]
  annotated <- append(keptColumns, addedColumns, match("cpg", names(keptColumns)))
  attributes(annotated) <- utils::modifyList(attributes(results), list(names = names(annotated)))
  annotated
}

selectAnnotationPackage <- function(cpgs) {
  installed <- Filter(isInstalled, vapply(arrayTypes, `[[`, "", "annotation"))
  if (length(installed) == 0) {
    stopWith(
      "package",
      "No annotation package is installed.",
      i = sprintf(
        "Pass `positions`, or install the annotation package for your array, as in %s.",
        formatInstallCall(annotationPackages[1])
      )
    )
  }
  # A newer array contains most probes of an older one, so select the annotation with the most
  # matching IDs, and break ties by the smallest size.
  ids <- lapply(installed, function(package) loadAnnotationPackage(package)$ids)
  selected <- installed[[order(
    -vapply(ids, function(packageIds) sum(cpgs %in% packageIds), 1L),
    lengths(ids)
  )[1]]]
  informWith("annotation", sprintf("Using the positions in %s.", selected))
  selected
}

# Returns the annotation's metadata columns, in the order of its rows, or NULL if it has none.
readAnnotationTable <- function(annotation) {
  if (rlang::is_string(annotation)) {
    getNestedSlot(loadPackageData(annotation, "Other"), "listData")
  } else if (isS3Class(annotation, "data.frame") || isS4Class(annotation, "DataFrame")) {
    asBaseDataFrame(annotation)
  } else if (isS4Class(annotation, c("GenomicRanges", "SummarizedExperiment"))) {
    asBaseDataFrame(S4Vectors::mcols(annotation, use.names = FALSE))
  }
}

# Returns the genome build of each row of `table` (NA if blank), or NULL if it has no build column.
readBuildColumn <- function(table) {
  builds <- findRoleColumn(table, "genome") %||%
    expandIlluminaBuilds(findColumnByPattern(table, "^genome_build$"))
  if (length(builds) > 0) {
    normalizeValues(trimws(builds))
  }
}

# Returns the genome build of each result row, or NA where `hasPosition` is FALSE. `rowBuilds` (one
# per row), `annotationBuild` (a scalar) and `genome` may each be NULL, and must agree.
resolveBuilds <- function(rowBuilds, annotationBuild, genome, hasPosition) {
  builds <- replace(rowBuilds %||% rep(NA_character_, length(hasPosition)), !hasPosition, NA)
  hint <- "`genome` labels the positions and does not convert them. Omit it, or use liftOver."
  for (build in c(unique(builds[!is.na(builds)]), annotationBuild)) {
    checkBuilds(build, genome, "The annotation", "`genome`", hint)
    checkBuilds(build, annotationBuild, "A row of `positions`", "the `positions` object", NULL)
  }
  isUndeclared <- is.na(builds) & hasPosition
  builds[isUndeclared] <- genome %||% annotationBuild %||% NA
  if (anyNA(builds[isUndeclared])) {
    informWith(
      "genome",
      sprintf(
        "The genome build of %s is unknown, so `genome` is NA in those rows.",
        formatCount(sum(isUndeclared), "position")
      ),
      i = "Declare it with the argument `genome`, such as `genome = \"hg19\"` or `\"hg38\"`."
    )
  }
  normalizeBuilds(builds)
}

# Returns the genes in `rows` of `table`, or NULL if it has no gene column. Emits a message if the
# column is missing or entirely blank.
readGenes <- function(table, rows) {
  genes <- findColumnByPattern(
    table,
    "^(ucsc_refgene_name|genes?(uniq|_?(symbol|name)s?)?|symbol)$"
  )
  if (all(genes %in% c("", NA))) {
    informWith(
      "genes",
      "The annotation has no genes, so none were added.",
      i = "To add them, pass a `positions` table with a column `gene` or `UCSC_RefGene_Name`."
    )
  }
  if (!is.null(genes)) deduplicateGenes(as.character(genes)[rows])
}

# Illumina annotations repeat a gene symbol once per transcript.
deduplicateGenes <- function(genes) {
  geneLists <- unique(genes[grepl(";", genes, fixed = TRUE)])
  deduplicated <- vapply(
    strsplit(geneLists, ";", fixed = TRUE),
    function(symbols) paste(unique(symbols), collapse = ";"),
    ""
  )
  indices <- match(genes, geneLists)
  replace(genes, !is.na(indices), deduplicated[indices[!is.na(indices)]])
}
