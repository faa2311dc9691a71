EXTRA_DIST += pyproject.toml tests/bench tests/conftest.py $(srcdir)/tests/support/*.py \
	tests/ordering tests/system tests/unit/test_units.py tests/unit/test_symbols.py \
	tests/unit/test_signatures.py tests/unit/test_aarch64_decoder.py

unit_tests = tests/unit/chart tests/unit/container tests/unit/damage tests/unit/failing_reports \
	tests/unit/failing_container tests/unit/funcspec tests/unit/sorting tests/unit/text
if COLLECTOR
unit_tests += tests/unit/bound tests/unit/descriptor tests/unit/filter tests/unit/sampled tests/unit/stacks \
	tests/unit/stacks_methods tests/unit/stacks_model
endif
if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
endif
unit_libraries = libsymbols.la libvsp-internal.la libcommon.la $(CMOCKA_LIBS)
tests_unit_container_SOURCES = tests/unit/container.c tests/unit/unit.h
tests_unit_container_LDADD = $(unit_libraries)
tests_unit_damage_LDADD = libreport.la $(vsptool_libraries) $(CMOCKA_LIBS)
fault_sources = tests/support/faults.c tests/support/faults.h tests/support/sample_trace.c \
	tests/support/sample_trace.h tests/support/trials.c tests/support/trials.h
fault_wraps = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=free \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=getline,--wrap=__getdelim,--wrap=pthread_create \
	-Wl,--wrap=open,--wrap=fstat,--wrap=pread,--wrap=read,--wrap=write,--wrap=writev
tests_unit_failing_container_SOURCES = tests/unit/failing_container.c $(fault_sources)
tests_unit_failing_container_LDADD = $(unit_libraries)
tests_unit_failing_container_LDFLAGS = $(fault_wraps)
tests_unit_failing_reports_SOURCES = tests/unit/failing_reports.c $(fault_sources)
tests_unit_failing_reports_LDFLAGS = $(fault_wraps)
tests_unit_failing_reports_LDADD = libreport.la $(unit_libraries)
tests_unit_chart_LDADD = libreport.la $(unit_libraries)
tests_unit_bound_LDADD = $(monitor_libraries) $(CMOCKA_LIBS)
tests_unit_descriptor_LDADD = $(CMOCKA_LIBS)
tests_unit_filter_SOURCES = tests/unit/filter.c collector/machine/guard.c \
	collector/runtime/core/filter.c collector/runtime/core/memory.c
tests_unit_filter_LDADD = $(CMOCKA_LIBS)
tests_unit_funcspec_LDADD = $(unit_libraries)
tests_unit_sampled_SOURCES = tests/unit/sampled.c collector/monitor/file/sampled.c
tests_unit_sampled_LDADD = $(unit_libraries)
rig_sources = tests/support/stack_rig.c tests/support/stack_rig.h
tests_unit_stacks_SOURCES = tests/unit/stacks.c $(rig_sources)
tests_unit_stacks_LDADD = $(monitor_libraries) $(CMOCKA_LIBS)
tests_unit_stacks_methods_SOURCES = tests/unit/stacks_methods.c $(rig_sources)
tests_unit_stacks_methods_LDADD = $(monitor_libraries) $(CMOCKA_LIBS)
tests_unit_stacks_model_SOURCES = tests/unit/stacks_model.c $(rig_sources)
tests_unit_stacks_model_LDADD = $(monitor_libraries) $(CMOCKA_LIBS)
tests_unit_sorting_LDADD = $(unit_libraries)
tests_unit_text_LDADD = $(unit_libraries)

check_PROGRAMS += tests/support/signatures tests/support/symbolize
tests_support_signatures_LDADD = libsymbols.la libcommon.la
tests_support_symbolize_LDADD = libsymbols.la libcommon.la

if COLLECTOR
check_PROGRAMS += tests/support/list_methods
endif
tests_support_list_methods_LDADD = $(monitor_libraries)
if COLLECTOR
if AARCH64
check_PROGRAMS += tests/support/decode_aarch64
endif
endif
tests_support_decode_aarch64_LDADD = $(monitor_libraries)

# The tests use the programs as they are installed, under stage/. PYTEST_FLAGS goes to pytest.
# TEST_PATHS are folders or files under tests/.
TEST_PATHS = system unit
# Many tests mostly wait, so there are two workers to a core.
on_all_cores = $$($(PYTHON) -c 'import xdist' 2>/dev/null && \
	echo --numprocesses $$((2 * $$(nproc))) --maxprocesses 8 --dist loadfile)
check-local: $(check_PROGRAMS)
	@rm -rf stage && $(MAKE) -s install DESTDIR='$(abs_builddir)/stage' >stage.log 2>&1 || \
		{ cat stage.log; exit 1; }
	VSPERF_TEST_BUILD='$(abs_builddir)' VSPERF_TEST_BINDIR='$(bindir)' \
	VSPERF_TEST_LIBDIR='$(libdir)' VSPERF_TEST_MACHINE=$(MACHINE) VSPERF_TEST_LEFT_OUT='$(LEFT_OUT)' \
	VSPERF_TEST_SANITIZERS='$(SANITIZER_CFLAGS)' VSPERF_TEST_UNITS='$(unit_tests)' \
	PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest $$(printf '$(srcdir)/tests/%s ' $(TEST_PATHS)) \
		-k '$(TEST_SELECTION)' $(on_all_cores) $(PYTEST_FLAGS)

# For make -j. With make -j check, the compilers that tests run would see make's job server.
check-programs: all
	$(MAKE) $(check_PROGRAMS)

# A -k in PYTEST_FLAGS takes the place of this selection.
AM_DISTCHECK_CONFIGURE_FLAGS = TEST_SELECTION='test_library or test_released_files or test_manual or test_tutorial'

# The installed programs must need nothing from the environment.
installcheck-local:
	env -i '$(bindir)/vsperfreport' $(srcdir)/fixtures/released/version1.vsp /functions | \
		grep '36,000 .* write_line'
if COLLECTOR
	env -i '$(bindir)/vsperf' /output:installcheck.vsp ./wordindex
	env -i '$(bindir)/vsperfreport' installcheck.vsp /functions | grep '36,000 .* write_line'
	$(CC) $(srcdir)/fixtures/demo/wordindex.c -o installcheck-app \
		$$(PKG_CONFIG_PATH='$(pkgconfigdir)' $(PKG_CONFIG) --cflags --libs vsperf)
	env -i ./installcheck-app
	rm installcheck.vsp installcheck-app
endif

# The tests that read files, in a build with --enable-coverage. Each directory must have 95% of its lines run.
COVERED_TESTS = system/browser system/container system/report unit
analysis_places = report/trace/ report/aggregate/ report/profile/ report/compare/ \
	common/query/pairing.c common/query/spans.c common/symbols/search.c
coverage:
	find . -name '*.gcda' -delete
	$(MAKE) check TEST_PATHS='$(COVERED_TESTS)' PYTEST_FLAGS="-m 'not ci_skip_coverage' $(PYTEST_FLAGS)"
	for places in 'libvsp/' '$(analysis_places)'; do \
		gcovr --root '$(abs_top_srcdir)' \
			--filter '$(abs_top_srcdir)'"/($$(echo $$places | tr ' ' '|'))" \
			--gcov-ignore-parse-errors --fail-under-line 95 common libvsp report || exit; \
	done

# Between them, these two run every test. The second has what takes long, and the same hazards as
# clang or -O0 compiles them.
unhurried = lengthy or O0 or clang
check-quick:
	$(MAKE) check TEST_SELECTION='not ($(unhurried))'
check-rest:
	$(MAKE) check TEST_SELECTION='$(unhurried)'

# The tests that take their rounds from support.seeds, with ten times as many.
check-long:
	VSPERF_TEST_ROUNDS=10 $(MAKE) check PYTEST_FLAGS="-m seeded $(PYTEST_FLAGS)"

# Adds what is new in the interfaces to the lists in fixtures/released/next.
promises:
	VSPERF_TEST_APPEND=1 $(MAKE) check TEST_PATHS=system/promises/test_interfaces.py on_all_cores=

bench: all
	$(PYTHON) -B '$(srcdir)/tests/bench/bench.py' '$(abs_builddir)' $(BENCH_FLAGS)

clean-tests:
	rm -rf stage stage.log bench-work fuzz-work go-cache test-cache

.PHONY: bench check-long check-programs check-quick check-rest clean-tests coverage promises
