# pleat-strip is a link to pleat, and so are its manual and its completion.
completiondir = $(datadir)/bash-completion/completions
installed_name = `echo $(1) | sed '$(transform)'`

manual_pages = docs/architecture.md docs/benchmarks.md docs/build-systems.md docs/debugging.md docs/objects.md \
    docs/ppc64.md docs/profiles.md docs/report.png docs/reports.md docs/testing.md docs/x86_64.md

dist_man_MANS = man/pleat.1
nobase_dist_doc_DATA = README.md $(manual_pages)
dist_pkgdata_DATA = contrib/qemu-profile.c
noinst_DATA = pleat-strip
CLEANFILES += pleat-strip
EXTRA_DIST += contrib/pleat.bash

pleat-strip: | pleat
	$(AM_V_GEN)ln -sf pleat $@

install-exec-hook:
	ln -sf $(call installed_name,pleat) "$(DESTDIR)$(bindir)/$(call installed_name,pleat-strip)"

install-data-hook:
	ln -sf $(call installed_name,pleat).1 "$(DESTDIR)$(mandir)/man1/$(call installed_name,pleat-strip).1"
	$(MKDIR_P) "$(DESTDIR)$(completiondir)"
	$(INSTALL_DATA) $(srcdir)/contrib/pleat.bash "$(DESTDIR)$(completiondir)/$(call installed_name,pleat)"
	ln -sf $(call installed_name,pleat) "$(DESTDIR)$(completiondir)/$(call installed_name,pleat-strip)"

uninstall-hook:
	rm -f "$(DESTDIR)$(bindir)/$(call installed_name,pleat-strip)" \
		"$(DESTDIR)$(mandir)/man1/$(call installed_name,pleat-strip).1" \
		"$(DESTDIR)$(completiondir)/$(call installed_name,pleat)" \
		"$(DESTDIR)$(completiondir)/$(call installed_name,pleat-strip)"
