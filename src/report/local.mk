libpleat_a_SOURCES += src/report/advice.c src/report/functions.c src/report/outlined.c src/report/page.c
libpleat_a_SOURCES += src/report/parts.h src/report/report.c src/report/report.h src/report/sizes.c src/report/stats.c
libpleat_a_SOURCES += src/report/text.c
EXTRA_DIST += src/report/page.html src/report/page.js
CLEANFILES += src/report/page.inc

# The page with its script inside, as a list of bytes.
src/report/page.inc: src/report/page.html src/report/page.js
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)sed -e '/^@SCRIPT@$$/ { r $(srcdir)/src/report/page.js' -e 'd; }' $(srcdir)/src/report/page.html | \
		od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' >$@

src/report/page.$(OBJEXT) lint-c/src/report/page.c: src/report/page.inc
