#!/bin/sh
# Installs whichever R packages are missing for one purpose: run, test or release. It uses Debian's
# builds where there is apt, and otherwise CRAN and Bioconductor.
set -e
case $1 in
  run)
    system="r-base-dev"
    cran="base64enc cli data.table ggplot2 htmltools rlang withr"
    bioc="limma qvalue"
    ;;
  test)
    system="r-base-dev"
    cran="batchtools bit64 clubSandwich e1071 lintr lpSolve MASS openxlsx quadprog R.utils RcppML readxl statmod testthat tibble"
    bioc="Biobase BiocParallel bsseq HDF5Array SummarizedExperiment"
    ;;
  release)
    system="pandoc xz-utils qpdf"
    cran="knitr rmarkdown roxygen2"
    bioc="BiocCheck BiocStyle sva"
    ;;
esac

list_missing() {
  if command -v Rscript >/dev/null; then
    Rscript -e 'cat(Filter(function(p) !nzchar(system.file(package = p)), commandArgs(TRUE)))' "$@"
  else
    echo "$@"
  fi
}
cran=$(list_missing $cran)
bioc=$(list_missing $bioc)

if command -v apt-get >/dev/null; then
  missing=$(
    for name in $system; do dpkg -s "$name" 2>/dev/null | grep -q 'ok installed' || echo "$name"; done
    for name in $cran; do echo "r-cran-$name"; done
    for name in $bioc; do echo "r-bioc-$name"; done
  )
  [ -n "$missing" ] || exit 0
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(echo "$missing" | tr A-Z a-z)
elif [ -n "$cran$bioc" ]; then
  Rscript -e 'if (!nzchar(system.file(package = "BiocManager"))) install.packages("BiocManager", repos = "https://cloud.r-project.org")' \
    -e 'BiocManager::install(commandArgs(TRUE), update = FALSE)' $cran $bioc
fi
