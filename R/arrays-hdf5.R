# Writes preprocessed betas to an HDF5 file, one block of arrays at a time.

checkHdf5OutputPath <- function(file) {
  if (is.null(file)) {
    return(invisible())
  }
  requirePackage("HDF5Array", "to write an HDF5 file")
  if (!rlang::is_string(file) || file.exists(file) || !dir.exists(dirname(file))) {
    stopInvalidArgument("file", "the path of a new file in an existing directory", file)
  }
}

# Writes to a temporary file and renames it, so that `file` is never incomplete.
writeHdf5Betas <- function(plan, rows, file, BPPARAM) {
  size <- c(length(rows), plan$set$count)
  temporaryPath <- withr::local_tempfile(tmpdir = dirname(file), fileext = ".h5")
  withWriteErrors <- function(code) {
    withCallingHandlers(code, error = function(error) {
      stopWith(
        "file",
        sprintf("Could not write %s.", formatNames(file)),
        x = conditionMessage(error)
      )
    })
  }
  # Betas compress poorly, hence `level = 0`. This chunk size is fast to read by CpG and by sample.
  chunkSize <- pmin(size, c(2048, 16))
  sink <- withWriteErrors(HDF5Array::HDF5RealizationSink(
    size,
    list(plan$set$ids[rows], plan$set$samples),
    filepath = temporaryPath,
    name = "Beta",
    chunkdim = chunkSize,
    level = 0
  ))
  for (columns in splitIntoChunks(seq_len(size[2]), computeBlockExtent(chunkSize[2], size[1]))) {
    betas <- readArrayMatrix(plan, rows, BPPARAM, columns = columns)
    viewport <- DelayedArray::ArrayViewport(
      size,
      IRanges::IRanges(c(1, columns[1]), width = dim(betas))
    )
    withWriteErrors(DelayedArray::write_block(sink, viewport, betas))
  }
  withWriteErrors(stopifnot(file.rename(temporaryPath, file)))
  HDF5Array::HDF5Array(file, "Beta")
}
