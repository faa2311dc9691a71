noinst_LTLIBRARIES += libcommon.la libsymbols.la libmarkup.la

libcommon_la_SOURCES = \
	common/array.c \
	common/array.h \
	common/cache_directory.c \
	common/cache_directory.h \
	common/map.c \
	common/map.h \
	common/memory.c \
	common/memory.h \
	common/module_names.c \
	common/options.c \
	common/options.h \
	common/outfile.c \
	common/outfile.h \
	common/pool.c \
	common/pool.h \
	common/program.c \
	common/program.h \
	common/progress.c \
	common/progress.h \
	common/query/cut.c \
	common/query/cut.h \
	common/query/cut_options.c \
	common/query/cut_options.h \
	common/query/funcspec.c \
	common/query/funcspec.h \
	common/query/funcspec_set.c \
	common/query/funcspec_set.h \
	common/query/function_name.c \
	common/query/function_name.h \
	common/query/nearest.c \
	common/query/nearest.h \
	common/query/pairing.c \
	common/query/pairing.h \
	common/query/patterns.c \
	common/query/patterns.h \
	common/query/spans.c \
	common/query/spans.h \
	common/signals.c \
	common/signals.h \
	common/text.c \
	common/text.h \
	common/textfile.c \
	common/textfile.h \
	common/units.c \
	common/units.h \
	common/utf16.c \
	common/utf16.h \
	common/words.c \
	common/words.h
libcommon_la_LIBADD = $(ICONV_LIBS)

libsymbols_la_SOURCES = \
	common/symbols/callee.c \
	common/symbols/callee.h \
	common/symbols/convention.h \
	common/symbols/convention_aarch64.c \
	common/symbols/convention_x86_64.c \
	common/symbols/copying.c \
	common/symbols/copying.h \
	common/symbols/debugfile.c \
	common/symbols/debugfile.h \
	common/symbols/debuginfo.c \
	common/symbols/debuginfo.h \
	common/symbols/demangle.c \
	common/symbols/demangle.h \
	common/symbols/dies.c \
	common/symbols/dies.h \
	common/symbols/dwarffile.c \
	common/symbols/dwarffile.h \
	common/symbols/indirect.c \
	common/symbols/indirect.h \
	common/symbols/layout.c \
	common/symbols/layout.h \
	common/symbols/parameters.c \
	common/symbols/parameters.h \
	common/symbols/respell.c \
	common/symbols/respell.h \
	common/symbols/respell_expressions.c \
	common/symbols/respell_types.c \
	common/symbols/search.c \
	common/symbols/search.h \
	common/symbols/servers.c \
	common/symbols/servers.h \
	common/symbols/signature.c \
	common/symbols/signature.h \
	common/symbols/source.c \
	common/symbols/source.h \
	common/symbols/speller.c \
	common/symbols/speller.h \
	common/symbols/statics.c \
	common/symbols/statics.h \
	common/symbols/symbols.c \
	common/symbols/symbols.h \
	common/symbols/symbols_clones.c \
	common/symbols/symbols_dwarf.c \
	common/symbols/symbols_state.h \
	common/symbols/symbols_table.c \
	common/symbols/value.c \
	common/symbols/value.h \
	common/symbols/variable.c
libsymbols_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS) $(ZSTD_CFLAGS)
libsymbols_la_LIBADD = $(LIBDW_LIBS) $(ZSTD_LIBS) $(FTS_LIBS) -liberty -ldl -lpthread

libmarkup_la_SOURCES = common/xml.c common/xml.h
libmarkup_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBXML_CFLAGS)
libmarkup_la_LIBADD = $(LIBXML_LIBS)
