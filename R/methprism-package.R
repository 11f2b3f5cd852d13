#' methprism: cell-type deconvolution of DNA methylation data
#'
#' A sample of blood or tissue is a mixture of cell types, and each type has its own pattern of DNA
#' methylation. Two groups of people can therefore differ in methylation only because their samples
#' hold different cells. methprism estimates the proportion of each cell type in each sample, which
#' is called *deconvolution*, and allows for those proportions when you test CpGs for an association
#' with a disease or an exposure.
#'
#' @section A usual analysis:
#' 1. Open your data with [readIdats()] or [readMethylation()], or use a matrix or Bioconductor
#'    object that you already have. For raw arrays, check [arrayQuality()].
#' 2. Choose a library for your tissue from [listLibraries()]. If you have measured sorted cells
#'    yourself, make your own with [selectOptimal()] or [selectReset()].
#' 3. Estimate the proportions with [deconvolve()], and check them with [assessFit()]. If your
#'    tissue has no library, use [factorize()], which learns patterns from the samples themselves.
#' 4. Compare the proportions between groups with [compositionEffects()], and test each CpG with
#'    [ewas()].
#'
#' `vignette("methprism")` is the place to start.
#'
#' @section Words used in these pages:
#' * A **CpG** is a site in the genome where a C is followed by a G, and where the C may be
#'   methylated. On an array, each is measured by a **probe** with an ID such as `cg00000029`.
#' * A **beta value**, or beta, is the fraction of the DNA in a sample that is methylated at a CpG.
#'   It runs from 0 to 1.
#' * An **M-value** is the same measurement on a scale without limits: `log2(beta / (1 - beta))`.
#' * A **methylome** is one cell type's beta values over many CpGs.
#' * **Sorted cells** are samples that have been purified to hold a single cell type.
#' * A **library**, or **reference**, is a table of each cell type's mean beta value at CpGs that
#'   tell the types apart. It has nothing to do with a sequencing library. A **selector** is a
#'   function that chooses those CpGs.
#' * A **component** is a pattern that [factorize()] finds without a library. It may be one cell
#'   type or a blend of several. **K** is the number of components.
#' * **Phenotypes** are whatever you know about the samples, such as disease, age and batch.
#' * An **EWAS**, or epigenome-wide association study, tests every CpG against a phenotype.
#' * A **drop-in** has the name and arguments of another package's function, so that an existing
#'   script can use methprism instead. See `vignette("migrating", "methprism")`.
#'
#' @section Options:
#' Set these with [options()], as in `options(methprism.threads = 4)`.
#'
#' * `methprism.threads` is the number of processor cores to use. By default, methprism uses every
#'   core that is available to R. It never changes a result.
#' * `methprism.blockSize` is the number of values read at a time from data on disk. The default is
#'   `2e7`, which takes 160 MB. Lower it to save memory. It never changes a result.
#' * `methprism.manifest` is the description of the array to use for IDAT files when you give none;
#'   see [readIdats()].
#'
#' Random choices come from R's generator, so call `set.seed()` first to make an analysis
#' repeatable. You can stop a long run with Ctrl-C. If it was in the middle of a large matrix
#' decomposition, one core stays busy until that step ends.
#'
#' @section Limits:
#' A request beyond these sizes is refused at once, with an error of class `methprism_error_limit`.
#'
#' | What | At most |
#' |---|---|
#' | Cell types in a library | 200 |
#' | Components in a factorization | 100 |
#' | Columns in a design | 500 |
#' | Samples in a drop-in's clustering or singular value decomposition | 20,000 |
#' | Bootstraps, permutations, starts or splits | 100,000 |
#' | Values in a matrix that a function must build | 2e9 (16 GB) |
#' | Size of an IDAT file, unpacked | 128 MB |
#'
#' @section Catching errors in a script:
#' Errors have classes that you can name in [tryCatch()]. Every error has the class
#' `methprism_error`, and a second class that names its cause: `methprism_error_` followed by
#' `argument`, `scale`, `assay`, `match`, `reference`, `cellType`, `design`, `file`, `genome`,
#' `package`, `limit`, `memory`, `stopped` or `core`. The cause `stopped` means that R itself ended
#' a computation, because it reached a limit on time or memory such as [setTimeLimit()] sets.
#' A phenotype or label that cannot be used as it was typed gives the cause `variable`.
#'
#' Warnings and messages have the classes `methprism_warning` and `methprism_message`. A message
#' that says how a phenotype was read also has the class `methprism_message_variable`, and one that
#' lists redundant columns of a design has `methprism_message_redundant`.
#'
#' @section Saving results:
#' Save a library, a fit or a calibration with [saveRDS()], and it will open in every later release.
#' Each is a plain list whose element `formatVersion`, now 2, records its layout.
#' @seealso [methprism-inputs] for the data that every function takes.
#' @useDynLib methprism, .registration = TRUE
#' @importFrom methods coerce
#' @importFrom rlang %||% .data
#' @importFrom stats deviance predict
#' @keywords internal
"_PACKAGE"

#' Data that methprism takes
#'
#' You rarely need to convert your data. Every argument that holds methylation data (`x`,
#' `purified`, `mixtures`) takes any of the forms below, and the data are never modified. From each
#' form, methprism works out *beta values*: the fraction of the DNA that is methylated at each CpG,
#' from 0 to 1. The sections after the table explain how samples and CpGs are matched between your
#' tables.
#'
#' | Input | What is used |
#' |---|---|
#' | Matrix, or named vector for one sample | Beta values, CpGs in rows |
#' | Data frame or tibble | The same, with CpG IDs as row names or in a column, or with positions |
#' | `RatioSet`, `GenomicRatioSet` | The `Beta` assay, or else betas from `M` |
#' | `MethylSet`, `GenomicMethylSet` | Methylated over total signal, as `minfi::getBeta()` |
#' | A directory of IDAT files, [readIdats()], `RGChannelSet` | What [preprocessArrays()] gives |
#' | `SummarizedExperiment`, `ExpressionSet` | One or two of its assays; see below |
#' | `DelayedMatrix`, HDF5-backed assays | Read in blocks that follow the file's chunks |
#' | `BSseq` | Methylated reads over coverage; see below |
#' | `GRanges` with a column for each sample | Betas, or counts of reads, by position |
#' | methylKit's and methrix's objects | Their reads |
#' | Paths of tables, or the result of [readMethylation()] | The files' values |
#' | The path of an `.rds` or `.RData` file | The one object that it holds |
#'
#' @section Which sample is which:
#' A sample sheet in the wrong order would give every sample another's phenotypes, and nothing in
#' the results would show it. So methprism matches by sample name whenever it can. The same rules
#' apply to every table or vector that describes your samples, whether it holds phenotypes, labels,
#' proportions or cell counts.
#'
#' * **If the table has sample names, they are used,** and the order of its rows does not matter.
#'   The table may also describe samples that the data lack.
#' * **If it has names in several places, those must agree.**
#' * **If it has nothing like names, its rows are taken to be in the order of the samples,** but
#'   only if it shows no sign of having been sorted, such as row numbers that are out of order.
#'
#' The names may be row names, a vector's names, any column, or an array's slide and position in two
#' columns. They may differ from those of the data in letter case, in spaces, in a directory
#' prefix, or in the way that `read.csv()` and [make.names()] change names.
#'
#' Raw arrays and their preprocessed betas carry their sample sheet. If your table does not hold the
#' arrays' own names, it may hold those in the sheet's column `Sample_Name`, `Sample_ID` or `Sample`
#' instead, provided that each array has a different one. The same is true of any other data that
#' carry phenotypes. A plain matrix or a table of estimated proportions carries no sheet.
#'
#' Where there is any doubt, you get an error instead of a guess. That happens when the names match
#' only in part, when the table has identifiers that are not those of the data, and when two columns
#' hold the names in different orders, as a column of matched controls does. You can always settle
#' it by making the right names the row names, as in
#' `rownames(sheet) <- as.character(sheet$sample)`.
#'
#' @section Variables in a design:
#' A table that was typed by hand rarely says exactly what a model needs. So the variables that a
#' formula uses are checked first, whether they come from `data` or from elsewhere. The rules for
#' labels also apply to `block`, `strata`, `group` and cell-type labels. Samples with a missing
#' value are left out, and a message counts them.
#'
#' **Identifiers are groups, even when they are numbers.** Plate 4 is not twice plate 2. Whole
#' numbers become a factor, with a message, if the column is named for a plate, slide, chip, array,
#' batch, well, lane or run, as `Sample_Plate` and `Sentrix_ID` are. So do barcodes of nine digits
#' or more that several samples share, whatever the column's name. With more than two values, the
#' same holds for a subject, donor, patient, family, pair, site or centre, and for a name whose last
#' word is `ID`. Write `I(run)` or `as.numeric(run)` to fit a slope, and `factor(ward)` for groups
#' that are not recognised by name.
#'
#' **Labels are tidied.** Spaces around a label are ignored. An empty label is missing, and so are
#' `NA`, `n/a`, `.`, `?` and `-`, though `-` is kept beside `+`. A word such as `unknown` is a group
#' like any other. Labels that differ only by letter case, such as `Case` and `case`, give an error.
#' To keep such labels as they are, as for the genotypes `Aa` and `aa`, write `I(genotype)`. A
#' factor keeps the order of its levels, and its contrasts.
#'
#' **Numbers that were read as text become numbers,** with a message. Among numbers, words such as
#' `unknown` and `missing` are missing values too, in any letter case. Any other text, such as
#' `90+`, `<LOD` or `1,5`, gives an error that shows it, because only you know what it should be.
#' Write `factor(stage)` if the values are categories. Codes with a leading zero, such as `007`,
#' stay labels. A factor stays a factor, unless it has over ten levels that are numbers but for some
#' text, which is how `stringsAsFactors = TRUE` reads a column of ages with one `unknown`.
#'
#' **Codes for missing values give an error.** This applies to -9, -99, -999 and -9999 where the
#' other values are not negative, or lie far above the code. Set the code to `NA`. If it is a real
#' value, write `I(change)`. In `factor(status)`, the code is a group of its own.
#'
#' **Redundant adjustments are dropped,** with a message. If every slide lies on one plate, then
#' `~ disease + plate + slide` gives the result of `~ disease + slide`. It is an error only if the
#' term that you test cannot be told apart from the others, as when cases and controls are on
#' separate plates.
#'
#' **A tested term that is also in an interaction has no single effect.** In `~ disease * age`, the
#' effect of `disease` is given at the mean age of the samples that are analysed, and the result's
#' `contrast` reads, for example, `diseasecase at mean age (52.3)`. This holds for any number, even
#' one that is coded 0 and 1. For `log(age)`, it is the mean of the logarithms. In an interaction
#' with a factor, the effect is that at the factor's first level, as in `diseasecase at sex = F`.
#' To test whether the effect changes with age, set `coef = "disease:age"`.
#'
#' In a formula, `.` stands for every column of `data` except the one that names the samples.
#'
#' @section Objects with several assays:
#' A Bioconductor container such as a `SummarizedExperiment` can hold several matrices, called
#' *assays*. methprism recognises them by their names, in any letter case, and uses the first row of
#' this table that fits. If there is only one assay and it has some other name, it is taken to hold
#' beta values.
#'
#' | Names | They are read as | To say so yourself, set `assay` to |
#' |---|---|---|
#' | `Beta`, with `Cov` or `coverage` | Betas and their reads | `c(betas = "a", coverage = "b")` |
#' | `Beta` or `betas` | Betas | `"name"` |
#' | `M` or `Meth`, with `Cov` or `coverage` | Reads | `c(methylated = "a", coverage = "b")` |
#' | `M` or `Meth`, with `U` or `Unmeth` | Signals | `c(methylated = "a", unmethylated = "b")` |
#' | `M`, if it has negative values | M-values | `c(mValues = "name")` |
#'
#' *Reads* are counts from sequencing, and *coverage* is the number of reads at a CpG. *Signals* are
#' an array's intensities. *M-values* are `log2(beta / (1 - beta))`.
#'
#' If no row fits, the error lists your assays, and you choose among them with the `assay` argument.
#' The drop-in replacements for other packages' functions have no such argument, so pass them the
#' matrix that you mean.
#'
#' @section CpG names:
#' The CpGs in your data are matched to those of a library by name. If one side has no names but
#' both have the same number of CpGs, they are matched in order. A table with samples in its rows is
#' recognised by the CpG IDs in its column names, so you need not transpose it.
#'
#' The EPICv2 array adds a suffix to each ID, as in `cg00000029_TC21`, and measures some CpGs with
#' several probes. Such IDs match the plain ones, and probes for the same CpG are averaged, as are
#' rows with the same name. [ewas()] and [factorize()] have no library to match, so they keep each
#' probe under its own ID.
#'
#' @section Missing and unusual values:
#' You need not remove or impute missing values: each sample is analysed with the values that it
#' has.
#'
#' Batch correction can leave beta values a little below 0 or above 1, so values from -0.5 to 1.5
#' are accepted as they are. Anything beyond that is an error, which says whether the data look like
#' M-values, percentages or intensities, and how to convert them. Values stored as beta - 0.5, as
#' UCSC Xena has them, are an error too. Functions that read only a library's CpGs check only those.
#'
#' @section Probes on the sex chromosomes, and genotyping probes:
#' Probes on X and Y differ between women and men, and genotyping probes (whose IDs start with `rs`)
#' differ between people. A function that learns cell types from data could mistake either
#' difference for a cell type. So [factorize()], [chooseK()] and every selector except
#' [selectLegacy()] leave these probes out, unless you set `allProbes = TRUE`. X and Y probes are
#' recognised by their positions or, for the 450K, EPIC and EPICv2 arrays, by their IDs.
#'
#' @section Sequencing data:
#' Sequenced sites have no probe IDs, so they are matched to a library by their position in the
#' genome. The reads from both strands of a CpG are merged, and CpGs with more reads get more
#' weight. Beta values that have positions but no probe IDs are matched by position too. If the
#' library's rows are regions, the reads are added up over each region; see [sumRegions()].
#'
#' The library's positions are taken from the `positions` argument if you give it, otherwise from
#' the library itself, and otherwise from an installed Illumina annotation package. Your data must
#' be on the same genome build. If even one sample is on another, you get an error.
#'
#' Functions that use no library name each site `chr:position`. Bismark's coverage files do not say
#' which strand a row is on, so these functions take two neighbouring bases to be the C and the G of
#' one CpG, and merge them. They keep the two apart if their reads disagree, or if they lie in a
#' longer run, such as CGCG, that could be paired in two ways.
#'
#' @section Using several machines:
#' On one computer you need to do nothing, because all its cores are used by default. To run on a
#' cluster, pass a BiocParallel backend as `BPPARAM`. Its workers then divide among them the IDAT
#' files, blocks of data on disk, bootstraps and restarts. Each worker reads its own blocks, and the
#' option `methprism.threads` is divided among them. Blocks of data that are already in memory stay
#' in your R session, where using threads is faster than sending the data elsewhere.
#' @name methprism-inputs
#' @return This page describes arguments; it is not a function.
#' @examples
#' # The same two profiles of whole blood in three forms, which give the same answer.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' deconvolve(path, "blood")
#'
#' table <- read.csv(path) # CpG IDs in a column
#' deconvolve(table, "blood")
#'
#' betas <- as.matrix(readMethylation(path))
#' deconvolve(t(betas), "blood") # samples in rows
NULL
