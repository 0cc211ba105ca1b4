# The targets that try ftr on other systems than this one. Included by tests/tests.mk.

RELEASES = trixie sid
COMPILERS = $(addprefix gcc-,11 12 13 14 15 16) $(addprefix clang-,14 15 16 17 18 19 20 21)
OLDEST_COMPILER = gcc-11
GCC_CASES = tests/support/run_cases.py --compilers gcc --levels O2

.PHONY: test-distributions test-debian-13 test-old-glibc test-compilers

# Each of the README's two commands, alone on a fresh system. One release's failure stops no other.
test-distributions:
	@failed=; for release in $(RELEASES); do for goal in demo test; do \
		tests/systems/in-debian $$release make setup $$goal || failed="$$failed $$release:$$goal"; \
	done; done; [ -z "$$failed" ] || { echo "failed:$$failed" >&2; exit 1; }

# The part of that which is quick enough for CI.
test-debian-13:
	tests/systems/in-debian trixie sh -ec 'make -s setup demo WERROR=-Werror; \
		apt-get -qq install --no-install-recommends g++ python3 >/dev/null; \
		$(GCC_CASES) build/ftr'

# build_with COMPILER: a build against glibc 2.34, with warnings as errors. It sets $$tools.
build_with = tools=$$(scripts/install-toolchain $(1)) && \
	{ test -f build/$(1)/config.mk || ./configure --build-dir=build/$(1) CC=$$tools/cc; } && \
	$(MAKE) --no-print-directory BUILD=build/$(1) WERROR=-Werror all

# A compiler or flags on the command line are for this machine.
test-old-glibc test-compilers: MAKEOVERRIDES =

# That compiler cannot call mold, and the runtime is the same in a sanitized build.
test-old-glibc:
	+$(call build_with,$(OLDEST_COMPILER)) && PATH=$$tools:$$PATH && \
		$(PYTHON) $(GCC_CASES) build/$(OLDEST_COMPILER)/ftr && \
		FTR_BUILD=build/$(OLDEST_COMPILER) $(PYTHON) -m pytest -q -n auto -m loader tests \
		-k 'not sanitized and not mold' $(TESTS)

test-compilers:
	+@set -e; $(foreach compiler,$(COMPILERS),$(call build_with,$(compiler)) || exit;)
