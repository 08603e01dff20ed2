# make lint: the linters, over every file that git knows. Each C file is a goal of its own, so that -j helps.
CLANG_FORMAT = clang-format-22
CLANG_TIDY = clang-tidy-22

tracked = $(shell cd $(srcdir) && git ls-files $(1))

lint:
	@$(MAKE) $(AM_MAKEFLAGS) lint-format lint-layers lint-shell lint-python lint-page lint-manual $(addprefix lint-c/,$(call tracked,'*.c' '*.cc' ':!bench/workloads'))

lint-format:
	@cd $(srcdir) && $(CLANG_FORMAT) --dry-run -Werror $(call tracked,'*.[ch]' '*.cc')

lint-layers:
	@cd $(srcdir) && tests/lint-layers

# To read common.sh again for each test would take minutes. Its "set -eu" catches what shellcheck then cannot judge: an
# unset variable, and a cd that fails.
lint-shell:
	@cd $(srcdir) && git grep -lE '^(#!/bin/(ba)?sh|# shellcheck shell)' -- ':!*.md' ':!*.mk' ':!tests/*/*.sh' | xargs shellcheck
	@cd $(srcdir) && shellcheck --norc --exclude=SC1091,SC2154,SC2164 tests/*/*.sh

lint-python:
	@cd $(srcdir)/bench && mypy --strict --no-error-summary --cache-dir=$(abs_builddir)/.mypy_cache run *.py
	@cd $(srcdir)/tests/long && MYPYPATH=../../bench mypy --strict --no-error-summary \
		--cache-dir=$(abs_builddir)/.mypy_cache/long run *.py

lint-page:
	@cd $(srcdir) && npm install --silent --engine-strict --no-package-lock --no-audit --no-fund && \
		npx tsc --allowJs --checkJs --noEmit --strict --target esnext src/report/page.js

# Below warnings, the result depends on which other manuals are installed.
lint-manual:
	@mandoc -Tlint -Wwarning $(srcdir)/man/*.1

# A test program whose name starts with a CPU is read as code for that CPU.
lint_target = $(patsubst %,--target=%-linux-gnu,$(subst ppc,powerpc,$(filter-out power once,$(call prefix_of,$(1)))))

lint-c/%:
	@$(CLANG_TIDY) --quiet $(srcdir)/$* -- -I. $(AM_CPPFLAGS) $(CHECK_CFLAGS) -I$(srcdir)/tests/cases \
		$(call lint_target,$(filter tests/cases/% tests/programs/%,$*)) -std=$(if $(filter %.cc,$*),gnu++23,gnu23) -Wall -Wextra -fno-caret-diagnostics

.PHONY: lint lint-format lint-layers lint-shell lint-python lint-page lint-manual
