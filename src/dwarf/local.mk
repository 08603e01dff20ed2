libpleat_a_SOURCES += src/dwarf/attributes.c src/dwarf/debug.c src/dwarf/debug.h src/dwarf/entries.c src/dwarf/entries.h
libpleat_a_SOURCES += src/dwarf/expression.c src/dwarf/line_program.c src/dwarf/line_program.h src/dwarf/lines.c
libpleat_a_SOURCES += src/dwarf/lists.c src/dwarf/locations.c src/dwarf/macros.c src/dwarf/rewriter.h
libpleat_a_SOURCES += src/dwarf/sections.c src/dwarf/shared.c src/dwarf/units.c
libpleat_a_SOURCES += src/dwarf/whereabouts/effects.c src/dwarf/whereabouts/holdings.c src/dwarf/whereabouts/parts.h
libpleat_a_SOURCES += src/dwarf/whereabouts/sketch.c src/dwarf/whereabouts/whereabouts.c
libpleat_a_SOURCES += src/dwarf/whereabouts/whereabouts.h
