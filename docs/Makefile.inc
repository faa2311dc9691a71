# docs/screenshot.py remakes docs/browser.svg, and says how to run it.
EXTRA_DIST += docs

examplesdir = $(docdir)/examples
dist_doc_DATA = LICENSE docs/browser.svg
dist_examples_DATA = docs/examples/count_calls.c fixtures/demo/ledger.c
dist_examples_SCRIPTS = docs/examples/perf-gate.sh
dist_pkgdata_DATA = docs/vsperf-budget.xsd docs/vsperf-report.xsd docs/vsptool-validation.xsd

# The schema of a counted or sampled run is a trace's, but requires none of the figures of a row.
nodist_pkgdata_DATA = docs/vsperf-sampled-report.xsd
CLEANFILES += docs/vsperf-sampled-report.xsd
docs/vsperf-sampled-report.xsd: docs/vsperf-report.xsd
	@$(MKDIR_P) docs
	$(AM_V_GEN)sed -E '/name="[A-Za-z0-9]*(NumCalls|clusive[A-Za-z]*)"/s/ use="required"//' \
		$(srcdir)/docs/vsperf-report.xsd >$@

nodist_man_MANS = docs/man/vsperfreport.1 docs/man/vsptool.1 docs/man/libvsp.3 docs/man/vsp.5
if COLLECTOR
nodist_man_MANS += docs/man/vsperf.1 docs/man/vsperfcmd.1 docs/man/vsinstr.1 docs/man/VSPerf.3
api_names = sed -n '/^\.SH NAME/,/^\\-/p' $(srcdir)/docs/man/VSPerf.3.in | sed '1,2d; $$d; s/,//g'
else
api_names = :
endif
if BROWSER
nodist_man_MANS += docs/man/vsperftui.1
endif
CLEANFILES += $(nodist_man_MANS)

# A program's options come from its own help, if it can run on this machine.
$(nodist_man_MANS): $(bin_PROGRAMS) FORCE
	@$(MKDIR_P) docs/man
	@help=; case $@:$(cross_compiling) in *.1:no) help=$$(./$$(basename $@ .1) --help) || exit ;; esac; \
	help=$$help docdir='$(docdir)' pkgdatadir='$(pkgdatadir)' VERSION='$(VERSION)' \
		$(AWK) -f $(srcdir)/docs/man/fill_in.awk $(srcdir)/$@.in >$@.new && $(replace_if_changed)

# Links to schemas and samples are changed to where those are installed. Others into the source become text.
install-docs:
	$(MKDIR_P) '$(DESTDIR)$(docdir)' '$(DESTDIR)$(man3dir)'
	schemas=$$(realpath -ms --relative-to='$(docdir)' '$(pkgdatadir)'); \
	for page in $(srcdir)/docs/*.md; do \
		sed -e "s|](\([a-z-]*\.xsd\))|]($$schemas/\1)|g; s|](\.\./fixtures/demo/|](examples/|g" \
			-e 's|\[\([^]]*\)](\.\./[^)]*)|\1|g' $$page | \
			$(install_text) '$(DESTDIR)$(docdir)'/$${page##*/} || exit; \
	done
	for name in $$($(api_names)); do \
		echo '.so man3/VSPerf.3' | $(install_text) '$(DESTDIR)$(man3dir)'/$$name.3 || exit; \
	done
install_text = sh -c 'cat >"$$0" && chmod 644 "$$0"'

uninstall-docs:
	for page in $(srcdir)/docs/*.md; do rm -f '$(DESTDIR)$(docdir)'/$${page##*/}; done
	for name in $$($(api_names)); do rm -f '$(DESTDIR)$(man3dir)'/$$name.3; done

.PHONY: install-docs uninstall-docs
