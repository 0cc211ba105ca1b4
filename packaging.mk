# The targets man, install, uninstall, deb and dist. Included by the Makefile; see docs/install.md.
.PHONY: man install uninstall deb dist

# Manual pages take their options from --help, so a cross build needs an ftr that runs here.
ifeq ($(CROSS),)
NATIVE_FTR = $(BUILD)/ftr
all: man
else
NATIVE_FTR = $(BUILD)/native/ftr
CC_FOR_BUILD = cc
NATIVE_SETTINGS = CC='$(CC_FOR_BUILD)' CFLAGS=-O0 CPPFLAGS= LDFLAGS=

$(BUILD)/native/config.mk:
	./configure --build-dir=$(@D) $(NATIVE_SETTINGS)

$(BUILD)/native/ftr: $(BUILD)/ftr | $(BUILD)/native/config.mk
	$(MAKE) --no-print-directory BUILD=$(@D) $(NATIVE_SETTINGS) $@
endif

PAGES = $(patsubst %.in,$(BUILD)/%,$(wildcard man/*.in))
man: $(PAGES) $(BUILD)/ftr.pc

$(BUILD)/man/%: man/%.in man/make-page.awk $(wildcard man/shared/*) $(NATIVE_FTR)
	@mkdir -p $(@D)
	@$(NATIVE_FTR) $(patsubst ftr-%.1,%,$(filter ftr-%,$*)) --help >$@.new
	@awk -f man/make-page.awk -v page=$* -v version=$(VERSION) $< <$@.new >$@
	@rm $@.new

.DELETE_ON_ERROR:

$(BUILD)/ftr.pc: packaging/ftr.pc.in Makefile
	sed 's/@VERSION@/$(VERSION)/' $< >$@

ifeq ($(origin PREFIX),command line)
prefix = $(PREFIX)
endif
# Through the environment, any character in it is safe.
install uninstall: export FTR_PREFIX = $(prefix)

# Each is SOURCE:DESTINATION. ftr finds lib/ftr from its own place, so the layout is fixed.
into = $(foreach file,$(2),$(file):$(1)/$(notdir $(file)))
DOCUMENTS = README.md CHANGELOG.md CONTRIBUTING.md LICENSE $(wildcard docs/*.md docs/*.png examples/*/README.md \
	examples/*/*.c examples/*/*.py)
INSTALLED = $(call into,bin,$(BUILD)/ftr) \
	$(foreach file,$(LIBRARIES),$(file):$(file:$(BUILD)/%=lib/ftr/%)) \
	$(call into,include,include/ftr.h) \
	$(call into,share/pkgconfig,$(BUILD)/ftr.pc) \
	$(call into,share/man/man1,$(filter %.1,$(PAGES))) \
	$(call into,share/man/man3,$(filter %.3,$(PAGES))) \
	completion/ftr.bash:share/bash-completion/completions/ftr \
	$(call into,share/zsh/site-functions,completion/_ftr) \
	$(call into,share/fish/vendor_completions.d,completion/ftr.fish) \
	$(foreach file,$(DOCUMENTS),$(file):share/doc/ftr/$(file))

install: all man
	@packaging/installer install $(INSTALLED)

uninstall:
	@packaging/installer uninstall

# Whoever hands the package out names themselves, as for any of Debian's tools.
DEBFULLNAME ?= The ftr authors
DEBEMAIL ?= nobody@example.org
deb: export MAINTAINER = $(DEBFULLNAME) <$(DEBEMAIL)>
DEB_FOLDER = $(BUILD)/deb

deb: all
	$(if $(CROSS),$(error the package takes its dependencies from this system, so it cannot be cross-built))
	rm -rf $(DEB_FOLDER)
	mkdir -p $(DEB_FOLDER)
	cp -R packaging/debian $(DEB_FOLDER)
	{ printf 'Source: ftr\nMaintainer: %s\n' "$$MAINTAINER" && cat packaging/debian/control; } \
		>$(DEB_FOLDER)/debian/control
	printf 'ftr (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' $(VERSION) $(VERSION) \
		"$$MAINTAINER" "$$(date -Rur Makefile)" >$(DEB_FOLDER)/debian/changelog
	@DESTDIR=$(DEB_FOLDER)/staged FTR_PREFIX=/usr packaging/installer install $(INSTALLED)
	cd $(DEB_FOLDER) && MAKEFLAGS= debian/rules binary

TARBALL = $(BUILD)/ftr-$(VERSION).tar

dist:
	@test -e .git || { echo 'make dist packs the latest commit, so it needs a git checkout' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'warning: changes that are not committed are left out' >&2
	git -c tar.umask=022 -c core.autocrlf=false archive --prefix=ftr-$(VERSION)/ -o $(TARBALL) HEAD
	GZIP= gzip -9nf $(TARBALL)
