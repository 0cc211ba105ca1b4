# The targets test, test-quick, test-viewers, lint, format and fuzz. Included by the Makefile.

UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS = $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/%.c.o $(call objects,$(UNIT_HELPERS)) $(BUILD)/tracer.a
	$(LINK) -lcmocka

.PHONY: test-programs sanitized fuzzer
test-programs: all $(UNIT_TESTS)

# Tests start this ftr thousands of times, which is a quarter quicker with the sanitizers' libraries
# linked in, as clang's always are.
STATIC_SANITIZERS = $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)

# With sanitizers, -O2 takes nearly three times as long to compile as -Og.
sanitized:
	@$(MAKE) --no-print-directory CONFIG=$(CONFIG) BUILD=$(BUILD)/sanitized WERROR= \
		CFLAGS='$(CFLAGS) -Og -g1' SANITIZE='$(SANITIZERS) $(STATIC_SANITIZERS)' test-programs

.PHONY: thread-sanitized test-threads
thread-sanitized:
	@$(MAKE) --no-print-directory CONFIG=$(CONFIG) BUILD=$(BUILD)/threads WERROR= \
		CFLAGS='$(CFLAGS) -Og -g1' SANITIZE=-fsanitize=thread all

FUZZER = tests/fuzz/fuzz_readers
FUZZ_SECONDS = 60
# These folders are linked in but never run, so the ordinary build's objects serve.
UNFUZZED = tracer/record/% tracer/patch/% tracer/values/% tracer/tui/%

$(BUILD)/$(FUZZER): $(call objects,$(wildcard tests/fuzz/*.c)) $(BUILD)/tracer.a $(PLAIN_ARCHIVE)
	$(LINK) -fsanitize=fuzzer

fuzzer: $(BUILD)/tracer.a
	@$(MAKE) --no-print-directory CONFIG=$(CONFIG) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g1' \
		TRACER_SOURCES='$(filter-out $(UNFUZZED),$(TRACER_SOURCES))' PLAIN_ARCHIVE=$< \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/$(FUZZER)

# The corpus is kept for the next run. To repeat a failure, give the fuzzer the file that it names.
fuzz: fuzzer
	@mkdir -p $(BUILD)/fuzz/corpus
	$(BUILD)/fuzz/$(FUZZER) -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -len_control=0 \
		-timeout=20 -malloc_limit_mb=256 -close_fd_mask=3 -artifact_prefix=$(BUILD)/fuzz/ \
		$(BUILD)/fuzz/corpus

# TESTS narrows it, as in: make test TESTS='-k replay'
# One more worker than CPUs fills the time in which a test waits.
test: test-programs sanitized thread-sanitized fuzzer
	FTR_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n $$(($$(nproc) + 1)) tests $(TESTS)

# All the recorder's tests under ThreadSanitizer, and not just those that are about its workers.
test-threads: all thread-sanitized
	FTR_BUILD=$(BUILD) FTR_VARIANTS=threads $(PYTHON) -m pytest -q -n auto tests/record \
		tests/runtime tests/kernel -k threads $(TESTS)

.PHONY: test-quick
test-quick: test-programs
	FTR_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n $$(($$(nproc) + 1)) tests --sample 6 $(TESTS)

# Loads the exports in their real readers, some of which are fetched.
.PHONY: test-viewers
test-viewers: all sanitized
	viewers=$$(scripts/install-viewers) && FTR_VIEWERS=$$viewers FTR_BUILD=$(BUILD) \
		$(PYTHON) -m pytest -q -n auto tests/viewers $(TESTS)

include tests/arm64/arm64.mk
include tests/systems/systems.mk

C_FILES = $(shell find include libmcount libpython-hooks tracer tests bench examples -name '*.[ch]')
SHELL_FILES = tests/arm64/run tests/systems/in-debian configure .ci/run $(wildcard scripts/install-* examples/*/run) examples/cpython/build completion/ftr.bash \
	packaging/installer tests/traces/record
PYTHON_SCRIPTS = scripts/check-layers scripts/check-cycles tracer/commands/reading/script_runner.py
TIDY = $(patsubst %,tidy/%,$(filter %.c,$(C_FILES)))

# How many states the analyser explores in each function. Its own default, 225000, takes minutes more.
TIDY_STATES = 8000

tidy/examples/extension/spelling.c tidy/tests/programs/record/python_extension.c \
	tidy/tests/programs/python/embed.c tidy/tests/programs/python/like_cython.c: \
	INCLUDES = $(shell $(PYTHON)-config --includes)
tidy/tests/programs/ranks.c: INCLUDES = $(shell mpicc --showme:compile)

.PHONY: $(TIDY)
$(TIDY): tidy/%:
	@clang-tidy --quiet $* -- $(if $(filter libmcount/%,$*),$(RUNTIME_FLAGS),$(TRACER_FLAGS)) \
		$(patsubst -I%,-isystem %,$(INCLUDES)) $(TIDY_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STATES)

BIOME = npx --yes @biomejs/biome@2.6.11

.PHONY: lint-web format-web
lint-web:
	$(BIOME) ci --error-on-warnings --no-errors-on-unmatched tracer

format-web:
	$(BIOME) check --write --no-errors-on-unmatched tracer

# No two of these objects may call each other, directly or through others.
ACYCLIC = $(call objects,$(filter tracer/record/% tracer/control/% tracer/trace/% tracer/base/%, \
	$(TRACER_SOURCES)))

lint: $(TIDY) lint-web $(ACYCLIC)
	scripts/check-layers
	@scripts/check-cycles $(ACYCLIC)
	clang-format --dry-run -Werror $(C_FILES)
	$(PYTHON) -m flake8 --max-line-length 100 tests bench examples $(PYTHON_SCRIPTS)
	$(PYTHON) -m mypy --strict --scripts-are-modules --cache-dir $(BUILD)/mypy bench examples \
		$(PYTHON_SCRIPTS)
	shellcheck $(SHELL_FILES)

format: format-web
	clang-format -i $(C_FILES)
