# Everything built goes to out/, the package itself to out/library.
export R_LIBS := $(CURDIR)/out/library$(if $(R_LIBS),:$(R_LIBS))
export CARGO_TARGET_DIR ?= $(CURDIR)/src/rust/target
export PATH := $(PATH):$(HOME)/.cargo/bin
VERSION := $(shell sed -n 's/^Version: //p' DESCRIPTION)
TARBALL := methprism_$(VERSION).tar.gz
BENCH ?= speed limits memory sweep arrays files accuracy blood statistics

.PHONY: demo test lint install tools document bench check dist clean

demo: install
	Rscript tools/demo.R

test: demo lint
	cd src/rust && cargo test --locked --package methprism-core
	NOT_CRAN=true Rscript -e 'testthat::test_local(load_package = "installed", reporter = "check")'

lint: tools install
	grep -qx 'version = "$(VERSION)"' src/rust/Cargo.toml
	cd src/rust && cargo fmt --check && cargo clippy --locked --all-targets -- -D warnings
	cd src/rust && rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
	Rscript tools/lint.R

install:
	sh tools/install-dependencies.sh run
	mkdir -p out/library
	R CMD INSTALL --library=out/library .

tools:
	sh tools/install-dependencies.sh test

document: tools
	sh tools/install-dependencies.sh release
	mkdir -p out/library
	R CMD INSTALL --library=out/library --no-docs --no-test-load .
	Rscript tools/document.R

# For one part, as in `make bench BENCH=speed ONLY=reset`.
bench: tools install
	for script in $(BENCH); do Rscript bench/$$script.R $(ONLY) || exit 1; done

# Peers such as minfi are suggested, but are not to be had everywhere.
check: dist
	cd out && _R_CHECK_FORCE_SUGGESTS_=false R CMD check --no-manual $(TARBALL)
	! grep -E '^Status:.*(WARNING|ERROR)' out/methprism.Rcheck/00check.log
	cd out && Rscript ../tools/bioccheck.R $(TARBALL)

dist: tools
	sh tools/install-dependencies.sh release
	rm -rf out/source && mkdir -p out/source/methprism
	git ls-files -z | xargs -0 tar -cf - | tar -xf - -C out/source/methprism
	cd out/source/methprism/src/rust && sh ../../tools/vendor.sh
	cd out && R CMD build source/methprism

clean:
	rm -rf out src/rust/target src/*.o src/*.so src/*.a
