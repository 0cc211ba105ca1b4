# Targets: all (the default), setup, demo and clean. packaging.mk has those that install, and
# CONTRIBUTING.md lists the rest.
VERSION = 0.2.0
BUILD = build
PYTHON = /usr/bin/python3

ifneq ($(filter setup clean,$(MAKECMDGOALS)),)
# These must finish before the configuration is read, so the other goals get a make of their own.
.NOTPARALLEL:
.PHONY: $(MAKECMDGOALS)
# Only what the other goals need; with none, everything.
OTHER_GOALS = $(filter-out setup clean,$(MAKECMDGOALS))
BUILDING_GOALS = all demo man install uninstall dist
TESTING_GOALS = test test-quick
purpose_of = $(if $(filter $(BUILDING_GOALS),$(1)),build,$(if $(filter $(TESTING_GOALS),$(1)),test,$(if $(filter deb,$(1)),deb,develop)))
setup:
	scripts/install-packages $(or $(sort $(foreach goal,$(OTHER_GOALS),$(call purpose_of,$(goal)))),develop)
clean:
	rm -rf build
$(OTHER_GOALS):
	@$(MAKE) --no-print-directory -j$(shell nproc) $@
else

.PHONY: all demo test test-cpython test-pythons lint format fuzz bench
LIBRARIES = $(addprefix $(BUILD)/,libmcount.so small/libmcount.so libmcount.a libftr-python.so)
all: $(BUILD)/ftr $(LIBRARIES)

# Variants of a build, such as the sanitized one, share its configuration.
CONFIG := $(firstword $(wildcard $(BUILD)/config.mk) build/config.mk)

# A changed configure runs again, with the settings that it was last given.
$(CONFIG): configure
	./configure $(CONFIGURED)
include $(CONFIG)

WARNINGS = -Wall -Wextra -Wno-unused-parameter -Wstrict-prototypes -Wmissing-prototypes -Wshadow
COMMON_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude $(CPPFLAGS) $(WARNINGS) $(WERROR)
TRACER_FLAGS = $(COMMON_FLAGS) -Itracer -pthread -DFTR_VERSION='"$(VERSION)"'
# gcc fuses multiplies with adds where the CPU can, and a trace's figures would round otherwise.
TRACER_FLAGS += $(if $(filter aarch64,$(ARCH)),-ffp-contract=off)
RUNTIME_FLAGS = $(COMMON_FLAGS) -Ilibmcount -Ilibmcount/arch/$(ARCH)
GUEST_CODE = $(filter-out -pg -finstrument-functions -fsanitize% -flto%,$(CFLAGS)) -O2 -fPIC \
	-fvisibility=hidden
# Hooks keep vector registers and call nothing behind our back, whatever CFLAGS asks for.
RUNTIME_CODE = $(GUEST_CODE) -mgeneral-regs-only -ffreestanding -fno-stack-protector \
	-fcf-protection=none -fasynchronous-unwind-tables -U_FORTIFY_SOURCE $(RUNTIME_CODE_$(ARCH))
# libgcc's atomics are calls; x18 may be a shadow call stack; returns.c follows the frame records.
RUNTIME_CODE_aarch64 = -mno-outline-atomics -mbranch-protection=bti -ffixed-x18 -fno-omit-frame-pointer

objects = $(patsubst %,$(BUILD)/%.o,$(1))
TRACER_SOURCES = $(wildcard tracer/*/*.c tracer/*/*/*.c)
# Constructors run in this order.
RUNTIME_SOURCES = $(wildcard $(addprefix libmcount/,*.c site/*.c session/*.c system/*.c wrap/*.c \
	plan/*.c attach/*.c arch/$(ARCH)/*.[cS]))
# A static program has no loader, and no second definition for a wrapper to call.
STATIC_SOURCES = $(filter-out libmcount/wrap/% libmcount/plan/% libmcount/attach/% %/loader.S, \
	$(RUNTIME_SOURCES))

$(BUILD)/libmcount/%.o: libmcount/% $(CONFIG) Makefile
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_FLAGS) $(RUNTIME_CODE) -MMD -MP -c $< -o $@

# The same with less room for sites, for programs under a low limit on address space.
$(BUILD)/small/libmcount/%.o: libmcount/% $(CONFIG) Makefile
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_FLAGS) $(RUNTIME_CODE) -DLOCAL_SITE_BITS=16 -MMD -MP -c $< -o $@

$(BUILD)/libpython-hooks/%.o: libpython-hooks/% $(CONFIG) Makefile
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(GUEST_CODE) -fno-plt -MMD -MP -c $< -o $@

# Merging neighbouring fields into vectors makes loads stall on the narrower stores before them.
# Only the sanitized builds run the assertions.
$(BUILD)/%.o: % $(CONFIG) Makefile
	@mkdir -p $(@D)
	$(CC) $(TRACER_FLAGS) $(CFLAGS) -fno-tree-slp-vectorize $(or $(SANITIZE),-DNDEBUG) -MMD -MP -c $< -o $@

# The compiler does not list the files that the assembler includes.
WEB_FILES = $(shell find tracer -name '*.js' -o -name '*.css' -o -name '*.html' -o -name '*.py')
$(call objects,$(shell grep -l '^EMBED' $(TRACER_SOURCES))): $(WEB_FILES)

LINK_GUEST = $(CC) -shared $(filter-out -fsanitize%,$(LDFLAGS)) -Wl,-z,now,-z,defs,-soname,$(@F) \
	$(filter-out %.map,$^) -o $@

# An address of their own gives the tables a segment of their own; see libmcount/system/table.h.
$(BUILD)/libmcount.so $(BUILD)/small/libmcount.so: %/libmcount.so: \
		$(addprefix %/,$(RUNTIME_SOURCES:=.o)) libmcount/versions.map
	$(LINK_GUEST) -Wl,--version-script=libmcount/versions.map,--section-start=.ftr_tables=0x100000

$(BUILD)/libftr-python.so: $(call objects,$(wildcard libpython-hooks/*.c)) $(BUILD)/libmcount.so
	$(LINK_GUEST)

# One member, so that a reference to any hook brings in the constructor too.
$(BUILD)/libmcount.a: $(call objects,$(STATIC_SOURCES))
	$(CC) -r -nostdlib $^ -o $(BUILD)/libmcount.o
	$(OBJCOPY) --localize-hidden --rename-section .text=ftr_runtime \
		--rename-section .ftr_tables=.bss.ftr_tables,alloc $(BUILD)/libmcount.o
	$(AR) rcs $@ $(BUILD)/libmcount.o

$(BUILD)/tracer.a: $(call objects,$(TRACER_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -pthread $^ -o $@ $(LIBS)

$(BUILD)/ftr: $(call objects,tracer/main.c) $(BUILD)/tracer.a
	$(LINK)

# The compiler's warnings alone, in a fraction of a build's time: make check-syntax CC=clang-19
.PHONY: check-syntax check-syntax-tracer check-syntax-guests
check-syntax: check-syntax-tracer check-syntax-guests
check-syntax-tracer:
	$(CC) -fsyntax-only $(TRACER_FLAGS) $(CFLAGS) tracer/main.c $(TRACER_SOURCES)
check-syntax-guests:
	$(CC) -fsyntax-only $(RUNTIME_FLAGS) $(RUNTIME_CODE) $(filter %.c,$(RUNTIME_SOURCES))
	$(CC) -fsyntax-only $(COMMON_FLAGS) $(GUEST_CODE) $(wildcard libpython-hooks/*.c)

demo: all
	examples/demo/run $(BUILD)/ftr

# Apart from the rest, because it builds CPython twice.
test-cpython: all
	FTR_BUILD=$(BUILD) $(PYTHON) -m pytest -q tests/python/cpython.py $(TESTS)

# Also on the other versions of CPython, which micromamba fetches.
test-pythons: all sanitized
	pythons=$$(scripts/install-pythons) && FTR_PYTHONS=$$pythons FTR_BUILD=$(BUILD) \
		$(PYTHON) -m pytest -q -n auto tests/python $(TESTS)

bench: all
	$(PYTHON) bench/run.py $(BUILD)/ftr $(ROWS)

include packaging.mk
-include tests/tests.mk
-include $(wildcard $(foreach top,tracer libmcount small/libmcount libpython-hooks tests, \
	$(addprefix $(BUILD)/$(top)/,*.d */*.d */*/*.d)))
endif
