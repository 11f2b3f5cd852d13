idats <- localIdatStudy(simulateIdatBetas(5), teardown_env())
colour <- idats$probes$Color_Channel

computeReferenceBetas <- function(signals) signals[[1]] / (signals[[1]] + signals[[2]])

test_that("raw betas and detection p-values equal their definitions", {
  signals <- computeReferenceSignals(idats)
  expect_identical(preprocessUnmasked(idats$arrays, "raw"), computeReferenceBetas(signals))
  computeBackground <- function(statistic) {
    estimates <- lapply(idats[c("Green", "Red")], \(x) {
      apply(x[findControlAddresses(idats, "NEGATIVE"), ], 2, statistic)
    })
    unname(rbind(estimates$Green + estimates$Red, 2 * estimates$Green, 2 * estimates$Red))[
      match(colour, c("", "Grn", "Red")),
    ]
  }
  pValues <- pnorm(
    signals[[1]] + signals[[2]],
    computeBackground(median),
    computeBackground(mad),
    FALSE
  )
  expectClose(detectionPValues(idats$arrays), pValues, 1e-12)
  for (threshold in c(0.01, 0.3)) {
    betas <- as.matrix(preprocessArrays(idats$arrays, detection = threshold))
    expect_identical(betas, replace(preprocessUnmasked(idats$arrays), pValues > threshold, NA))
    expect_gt(sum(is.na(betas)), 50)
  }
})

test_that("noob equals MASS::huber() and limma's normexp, and processes arrays independently", {
  skip_if_not_installed("MASS")
  getAddresses <- function(channel) unlist(idats$probes[colour == channel, 2:3])
  correctBackground <- function(values, channel, otherChannel) {
    apply(values, 2, function(x) {
      background <- MASS::huber(x[getAddresses(otherChannel)])
      inBand <- x[c(getAddresses(channel), idats$probes$AddressA_ID[colour == ""])]
      signal <- max(MASS::huber(inBand)$mu - background$mu, 10)
      limma::normexp.signal(c(background$mu, log(background$s), log(signal)), x) + 15
    })
  }
  green <- correctBackground(idats$Green, "Grn", "Red")
  red <- correctBackground(idats$Red, "Red", "Grn")
  ratio <- colMeans(green[findControlAddresses(idats, "NORM_[CG]"), ]) /
    colMeans(red[findControlAddresses(idats, "NORM_[AT]"), ])
  betas <- preprocessUnmasked(idats$arrays)
  expectClose(
    betas,
    computeReferenceBetas(computeReferenceSignals(idats, green, t(t(red) * ratio))),
    1e-12
  )
  cpgs <- rownames(betas)[c(9, 200)]
  expect_identical(preprocessUnmasked(idats$arrays[, 4:3], cpgs = cpgs), betas[cpgs, 4:3])
})

test_that("quantile normalisation equals its definition, also if one sex has a single sample", {
  mapToTarget <- function(x, target) (target[floor(rank(x))] + target[ceiling(rank(x))]) / 2
  normalizeSignals <- function(x, sex) {
    x <- apply(x, 2, \(x) pmax(x, 2^(median(log2(x + 0.5)) - 3 * mad(log2(x + 0.5)))))
    autosomal <- idats$probes$CHR == "1"
    for (rows in split(
      seq_len(nrow(x)),
      paste(autosomal, idats$probes$Relation_to_UCSC_CpG_Island)
    )) {
      typeIIRows <- rows[colour[rows] == ""]
      typeIRows <- setdiff(rows, typeIIRows)
      groups <- if (autosomal[rows[1]]) list(seq_along(sex)) else split(seq_along(sex), sex)
      for (j in Filter(function(j) length(j) > 1, groups)) {
        x[typeIIRows, j] <- apply(
          x[typeIIRows, j],
          2,
          mapToTarget,
          rowMeans(apply(x[typeIIRows, j], 2, sort))
        )
        x[typeIRows, j] <- apply(
          x[typeIRows, j],
          2,
          mapToTarget,
          approx(sort(x[typeIIRows, j[1]]), n = length(typeIRows))$y
        )
      }
    }
    x
  }
  for (columns in list(1:5, c(2, 1, 3))) {
    signals <- computeReferenceSignals(idats, idats$Green[, columns], idats$Red[, columns])
    expected <- computeReferenceBetas(lapply(
      signals,
      normalizeSignals,
      idats$arrays$phenotypes$Sex[columns]
    ))
    expectClose(preprocessUnmasked(idats$arrays[, columns], "quantile"), expected, 1e-10)
  }
})

test_that("real arrays give minfi's betas and p-values, from files and from an RGChannelSet", {
  withr::local_options(methprism.manifest = getSharedPath("data", "arrays", "manifest_450k.csv.gz"))
  for (name in c("blood", "full")) {
    expected <- readPeerValues("arrays")[[name]]
    files <- readIdats(getSharedPath("data", "arrays", name), sheet = FALSE)
    # In these IDAT files, the mean intensities follow the addresses and the standard deviations.
    channels <- lapply(c(Green = "green", Red = "red"), function(channel) {
      sapply(setNames(files$files[[channel]], colnames(files)), function(path) {
        connection <- withr::local_connection(gzfile(path, "rb"))
        readBin(connection, "raw", 12)
        readBin(connection, "raw", 10 * readBin(connection, "integer"))
        addressCount <- readBin(connection, "integer")
        addresses <- readBin(connection, "integer", addressCount)
        setNames(
          readBin(connection, "integer", 2 * addressCount, 2, FALSE)[addressCount + 1:addressCount],
          addresses
        )
      })
    })
    for (x in list(files, buildChannelSet(channels))) {
      rows <- rownames(expected$noobMeth)
      expectClose(preprocessUnmasked(x)[rows, ], computeReferenceBetas(expected[1:2])[rows, ])
      expectClose(detectionPValues(x)[rows, ], expected$detectionP[rows, ])
      if (name == "blood") {
        expectClose(preprocessUnmasked(x, "quantile")[rows, ], expected$quantileBeta[rows, ])
      }
    }
  }
  expect_error(
    readIdats(getSharedPath("data", "arrays", "27k")),
    "55,300",
    class = "methprism_error"
  )
  expect_snapshot(error = TRUE, transform = \(text) sub("/.*/", "", text), {
    readIdats(getSharedPath("data", "arrays", "other"))
  })
})
