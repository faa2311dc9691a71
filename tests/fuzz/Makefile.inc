EXTRA_DIST += tests/fuzz/fuzz.py tests/fuzz/command_lines.txt

fuzz_sources = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
stage_sources = $(fuzz_sources) tests/fuzz/scenery.c tests/fuzz/script.c tests/fuzz/stage.h

# The ordinary tests replay findings with this.
if COLLECTOR
check_PROGRAMS += tests/fuzz/play
endif
tests_fuzz_play_SOURCES = $(stage_sources) tests/fuzz/play.c
tests_fuzz_play_LDADD = $(monitor_libraries)

if FUZZERS
noinst_PROGRAMS += tests/fuzz/options tests/fuzz/elf tests/fuzz/ring tests/fuzz/text \
	tests/fuzz/reader tests/fuzz/assembly
endif

tests_fuzz_options_SOURCES = $(fuzz_sources) tests/fuzz/options.c
tests_fuzz_options_LDADD = libreport.la libmarkup.la $(monitor_libraries)
tests_fuzz_options_LDFLAGS = -fsanitize=fuzzer \
	-Wl,--wrap=exit,--wrap=fopen,--wrap=access,--wrap=stat,--wrap=free,--wrap=must_format \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray,--wrap=strdup,--wrap=strndup

tests_fuzz_elf_SOURCES = $(fuzz_sources) tests/fuzz/elf.c tests/fuzz/mutate.c \
	collector/instrument/rewrite.c
tests_fuzz_elf_LDADD = $(monitor_libraries)
tests_fuzz_elf_LDFLAGS = -fsanitize=fuzzer

tests_fuzz_ring_SOURCES = $(stage_sources) tests/fuzz/mutate.c tests/fuzz/ring.c
tests_fuzz_ring_LDADD = $(monitor_libraries)
tests_fuzz_ring_LDFLAGS = -fsanitize=fuzzer

tests_fuzz_text_SOURCES = $(fuzz_sources) tests/fuzz/mutate.c tests/fuzz/text.c
tests_fuzz_text_LDADD = libvsp-internal.la libcommon.la
tests_fuzz_text_LDFLAGS = -fsanitize=fuzzer

tests_fuzz_reader_SOURCES = $(fuzz_sources) tests/fuzz/mutate.c tests/fuzz/reader.c
tests_fuzz_reader_LDADD = libvsptool.la $(report_libraries)
tests_fuzz_reader_LDFLAGS = -fsanitize=fuzzer

tests_fuzz_assembly_SOURCES = $(fuzz_sources) tests/fuzz/assembly.c tests/fuzz/mutate.c
tests_fuzz_assembly_LDADD = $(monitor_libraries)
tests_fuzz_assembly_LDFLAGS = -fsanitize=fuzzer

FUZZ_SECONDS = 600

fuzz: all
	$(PYTHON) -B '$(srcdir)/tests/fuzz/fuzz.py' --seconds=$(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-quick: all
	$(PYTHON) -B '$(srcdir)/tests/fuzz/fuzz.py' $(FUZZ_TARGETS)

.PHONY: fuzz fuzz-quick
