libpleat_a_SOURCES += src/options.h
libpleat_a_SOURCES += src/jobs.c src/jobs.h src/output.c src/output.h
libpleat_a_SOURCES += src/support/file.c src/support/file.h src/support/progress.c src/support/progress.h
libpleat_a_SOURCES += src/elf/archive.c src/elf/archive.h src/elf/strip.c src/elf/strip.h
libpleat_a_SOURCES += src/support/base.h src/support/bitset.h src/support/bytes.c src/support/bytes.h
libpleat_a_SOURCES += src/support/diag.c src/support/diag.h src/support/intern.c src/support/intern.h
libpleat_a_SOURCES += src/support/memory.c src/support/memory.h src/support/suffix_tree.c src/support/suffix_tree.h
libpleat_a_SOURCES += src/support/parallel.c src/support/parallel.h src/support/vec.c src/support/vec.h
libpleat_a_SOURCES += src/ir/slices.c src/ir/slices.h
libpleat_a_SOURCES += arch/semantics.h src/ir/rename.c src/ir/rename.h
libpleat_a_SOURCES += src/analysis/dominators.c src/analysis/flow.c src/analysis/flow.h src/analysis/loops.c
libpleat_a_SOURCES += src/elf/file.h src/elf/gaps.c src/elf/movable.c src/elf/query.c src/elf/read.c
libpleat_a_SOURCES += src/ir/edit.c src/ir/field.c src/ir/field.h src/ir/form.h src/ir/ir.c src/ir/ir.h src/ir/regset.h
libpleat_a_SOURCES += src/unwind/cfi.h src/unwind/read.h src/unwind/read_frames.c src/unwind/read_regions.c
libpleat_a_SOURCES += src/unwind/read_rows.c src/unwind/row.c src/unwind/unwind.h src/unwind/write.h
libpleat_a_SOURCES += src/unwind/write_frames.c src/unwind/write_regions.c src/unwind/write_rows.c
include src/unwind/local.mk
libpleat_a_SOURCES += src/lift/decode.c src/lift/descriptors.c src/lift/dynamic.c src/lift/flow.c src/lift/lift.c src/lift/lift.h
libpleat_a_SOURCES += src/lift/lifter.c src/lift/lifter.h src/lift/noreturn.c src/lift/pieces.c
libpleat_a_SOURCES += src/lift/distances.c src/lift/references.c src/lift/symbols.c
libpleat_a_SOURCES += src/analysis/graph.h src/analysis/liveness.h
libpleat_a_SOURCES += src/passes/pass.h src/passes/passes.c src/passes/relax.c src/passes/tidy.c src/passes/tidy.h
libpleat_a_SOURCES += src/analysis/backward.c src/analysis/backward.h src/analysis/graph.c src/analysis/liveness.c
libpleat_a_SOURCES += src/analysis/reachable.c src/analysis/reachable.h
libpleat_a_SOURCES += src/analysis/red_zone.c src/analysis/red_zone.h src/layout/jumps.c
libpleat_a_SOURCES += src/lift/data.c src/lift/functions.c src/lift/rigid.c src/lift/switch.c src/lift/trace.c
libpleat_a_SOURCES += src/ir/print.c src/ir/print.h src/ir/verify.c src/elf/write.c arch/arch.c arch/arch.h
libpleat_a_SOURCES += src/layout/code.c src/layout/encode.c src/layout/layout.c src/layout/layout.h src/layout/plan.h
libpleat_a_SOURCES += src/layout/reach.c src/layout/segments.c src/layout/symbols.c src/layout/symbols.h
libpleat_a_SOURCES += src/layout/map.c src/layout/map.h src/layout/map_build.c src/layout/map_text.c
libpleat_a_SOURCES += src/ir/history.c src/ir/history.h src/elf/debug_sections.c src/elf/debug_sections.h
libpleat_a_SOURCES += src/elf/unlinked.c src/elf/unlinked.h src/lift/unlinked.c src/layout/unlinked.c
libpleat_a_SOURCES += src/object/groups.c src/object/groups.h src/object/members.c src/object/members.h
libpleat_a_SOURCES += src/object/relocations.c src/object/relocations.h src/object/words.c src/object/words.h
libpleat_a_SOURCES += src/unwind/write_debug_frames.c
include src/dwarf/local.mk
libpleat_a_SOURCES += src/report/report.c src/report/report.h
include src/check/local.mk
include src/passes/fold/local.mk
include src/passes/merge/local.mk
include src/passes/prune/local.mk

bin_PROGRAMS = pleat
pleat_SOURCES = src/main.c src/options.c src/shrink.c src/shrink.h
