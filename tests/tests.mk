# The targets test, lint, format and fuzz. Included by the Makefile.

UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS = $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/%.c.o $(call objects,$(UNIT_HELPERS)) $(BUILD)/tracer.a
	$(LINK) -lcmocka

.PHONY: test-programs sanitized
test-programs: all $(UNIT_TESTS)

sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)' test-programs

# TESTS narrows it, as in: make test TESTS='-k replay'
test: test-programs sanitized
	FTR_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n auto tests $(TESTS)

C_FILES = $(shell find include libmcount tracer tests bench examples -name '*.[ch]')
SHELL_FILES = configure .ci/run $(wildcard scripts/* examples/*/run) examples/cpython/build
TIDY = $(patsubst %,tidy/%,$(filter %.c,$(C_FILES)))

.PHONY: $(TIDY)
$(TIDY): tidy/%:
	@clang-tidy --quiet $* -- $(if $(filter libmcount/%,$*),$(RUNTIME_FLAGS),$(TRACER_FLAGS)) \
		$(TIDY_FLAGS) -fno-caret-diagnostics

lint: $(TIDY)
	clang-format --dry-run -Werror $(C_FILES)
	$(PYTHON) -m flake8 --max-line-length 100 tests bench
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy bench
	shellcheck $(SHELL_FILES)

format:
	clang-format -i $(C_FILES)
