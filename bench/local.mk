EXTRA_DIST += bench/run bench/debian.py bench/generate.py bench/measure.py bench/programs.py bench/savings.py \
    bench/speed.py bench/table.py bench/count-instructions.c bench/workloads

# BENCH chooses tables and inputs; see bench/run --help.
bench: pleat$(EXEEXT)
	PYTHONDONTWRITEBYTECODE=1 $(srcdir)/bench/run --pleat=$(abs_builddir)/pleat$(EXEEXT) --targets='$(TARGETS)' $(BENCH)

.PHONY: bench
