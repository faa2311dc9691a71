if COLLECTOR
lib_LTLIBRARIES += libvsperf.la
noinst_LTLIBRARIES += libmonitor.la
include_HEADERS += collector/runtime/VSPerf.h collector/runtime/VSPerfWin32.h
pkgconfig_DATA += vsperf.pc
bin_PROGRAMS += vsperf vsperfcmd vsinstr
endif

shared_sources = \
	collector/shared/arena.c \
	collector/shared/arena.h \
	collector/shared/cells.h \
	collector/shared/function_table.c \
	collector/shared/plan.h \
	collector/shared/system.h \
	collector/shared/trigger.h \
	collector/runtime/portable/machine.h \
	collector/runtime/x86_64/machine.h

libvsperf_la_SOURCES = \
	$(shared_sources) \
	collector/runtime/calibrate.c \
	collector/runtime/control.c \
	collector/runtime/dynamic.c \
	collector/runtime/functions.c \
	collector/runtime/hooks.c \
	collector/runtime/hooks.h \
	collector/runtime/modules.c \
	collector/runtime/probe.c \
	collector/runtime/probe.h \
	collector/runtime/process.c \
	collector/runtime/ring.c \
	collector/runtime/runtime.h \
	collector/runtime/session.c \
	collector/runtime/text.c \
	collector/runtime/text.h \
	collector/runtime/thread.c \
	collector/runtime/tokens.c \
	collector/runtime/triggers.c
if X86_64
libvsperf_la_SOURCES += \
	collector/runtime/x86_64/binary.h \
	collector/runtime/x86_64/binary_probe.S \
	collector/runtime/x86_64/imports.c \
	collector/runtime/x86_64/patcher.c \
	collector/runtime/x86_64/sites.c \
	collector/runtime/x86_64/stub_frames.c \
	collector/runtime/x86_64/jumps.c \
	collector/runtime/x86_64/thunks.S \
	collector/runtime/x86_64/thunks.h \
	collector/runtime/x86_64/unpatcher.c \
	collector/runtime/x86_64/wrap_jumps.S \
	collector/runtime/x86_64/wrap_calls.c
# A binary probe must leave the vector registers as they are.
machine_cflags = -mgeneral-regs-only
wrapped = setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk \
	getcontext setcontext swapcontext vfork sigaltstack _Unwind_SetIP
wrap_archive = -Wl,-u,__wrap_setjmp,-u,__wrap_sigaltstack -l:libvsperf.a
else
libvsperf_la_SOURCES += collector/runtime/portable/machine.c
endif
# -ffreestanding keeps the compiler from calling memcpy, which the program may have replaced.
libvsperf_la_CFLAGS = $(BASE_CFLAGS) -ffreestanding $(machine_cflags)
# These must not reach the link, where they would add a sanitizer library.
libvsperf_la_CPPFLAGS = $(AM_CPPFLAGS) $(RUNTIME_SANITIZER_CFLAGS)
libvsperf_la_LIBTOOLFLAGS =
libvsperf_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,now -Wl,-z,nodelete

libmonitor_la_SOURCES = \
	$(shared_sources) \
	collector/instrument/binary.c \
	collector/instrument/binary.h \
	collector/instrument/cache.c \
	collector/instrument/cache.h \
	collector/instrument/planner.c \
	collector/instrument/planner.h \
	collector/instrument/scan.c \
	collector/instrument/survey.c \
	collector/instrument/survey.h \
	collector/instrument/unwind.c \
	collector/instrument/carried.c \
	collector/instrument/carried.h \
	collector/instrument/libcalls.c \
	collector/instrument/libcalls.h \
	collector/instrument/names.c \
	collector/instrument/names.h \
	collector/instrument/selection.c \
	collector/instrument/selection.h \
	collector/instrument/triggers.c \
	collector/instrument/triggers.h \
	collector/monitor/catalog.c \
	collector/monitor/catalog.h \
	collector/monitor/client.c \
	collector/monitor/client.h \
	collector/monitor/clock.c \
	collector/monitor/clock.h \
	collector/monitor/commands.c \
	collector/monitor/controls.c \
	collector/monitor/daemon.c \
	collector/monitor/daemon.h \
	collector/monitor/drain.c \
	collector/monitor/fibers.c \
	collector/monitor/launch.c \
	collector/monitor/launch.h \
	collector/monitor/limiter.c \
	collector/monitor/limiter.h \
	collector/monitor/messages.c \
	collector/monitor/nesting.c \
	collector/monitor/output.c \
	collector/monitor/output.h \
	collector/monitor/probing.c \
	collector/monitor/probing.h \
	collector/monitor/processes.c \
	collector/monitor/procfs.c \
	collector/monitor/procfs.h \
	collector/monitor/recorder.c \
	collector/monitor/recorder.h \
	collector/monitor/requests.h \
	collector/monitor/server.c \
	collector/monitor/server.h \
	collector/monitor/session.c \
	collector/monitor/session.h \
	collector/monitor/settings.c \
	collector/monitor/settings.h \
	collector/monitor/space.c \
	collector/monitor/stacks.c \
	collector/monitor/stacks.h \
	collector/monitor/threads.c \
	collector/monitor/timeline.c \
	collector/monitor/timeline.h \
	collector/monitor/tokens.c \
	collector/monitor/tokens.h \
	collector/monitor/words.c \
	collector/monitor/words.h
libmonitor_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS)
libmonitor_la_LIBADD = -lZydis

monitor_libraries = libmonitor.la libsymbols.la libvsp-internal.la libcommon.la
vsperf_SOURCES = collector/monitor/vsperf.c
vsperf_LDADD = $(monitor_libraries)
vsperfcmd_SOURCES = collector/monitor/vsperfcmd.c
vsperfcmd_LDADD = $(monitor_libraries)
vsinstr_SOURCES = collector/instrument/rewrite.c collector/instrument/rewrite.h \
	collector/instrument/vsinstr.c
vsinstr_LDADD = $(monitor_libraries)

# These hold installation paths and a checksum, so they are rewritten whenever those change.
BUILT_SOURCES += paths.h survey_rules.h
CLEANFILES += paths.h survey_rules.h vsperf.pc
EXTRA_DIST += collector/runtime/vsperf.pc.in

paths.h: FORCE
	@printf '#define LIBDIR "%s"\n#define LIBDIR_FROM_BINDIR "%s"\n' '$(libdir)' \
		"$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')" >$@.new && $(replace_if_changed)

vsperf.pc: collector/runtime/vsperf.pc.in FORCE
	@wraps=; for name in $(wrapped); do wraps="$$wraps,--wrap=$$name"; done; \
	$(fill_in_pc) -e "s|[@]wraps@|$${wraps:+ -Wl$$wraps $(wrap_archive)}|" \
		$(srcdir)/collector/runtime/vsperf.pc.in >$@.new && $(replace_if_changed)

# A cached plan is good only for the code that made it.
survey_rules.h: FORCE
	@cat $(srcdir)/collector/instrument/*.[ch] | cksum | \
		sed 's/ .*/U/; s/^/#define SURVEY_RULES_CHECKSUM /' >$@.new && $(replace_if_changed)

dotnet_sources = \
	$(srcdir)/collector/dotnet/DataCollection.cs \
	$(srcdir)/collector/dotnet/Native.cs \
	$(srcdir)/collector/dotnet/ProfileScope.cs \
	$(srcdir)/collector/dotnet/Results.cs \
	$(srcdir)/collector/dotnet/Tokens.cs
EXTRA_DIST += $(dotnet_sources) collector/dotnet/Microsoft.VisualStudio.Profiler.csproj
CLEANFILES += AssemblyInfo.cs Microsoft.VisualStudio.Profiler.dll
if HAVE_MCS
assemblydir = $(libdir)/vsperf
assembly_DATA = Microsoft.VisualStudio.Profiler.dll
endif

AssemblyInfo.cs: FORCE
	@printf '[assembly: System.Reflection.%s]\n' 'AssemblyVersion("1.0.0.0")' \
		'AssemblyMetadata("VSPerfLibDir", @"$(libdir)")' >$@.new && $(replace_if_changed)

Microsoft.VisualStudio.Profiler.dll: $(dotnet_sources) AssemblyInfo.cs
	$(AM_V_GEN)$(MCS) -target:library -optimize -warn:4 -warnaserror -out:$@ \
		$(dotnet_sources) AssemblyInfo.cs

if COLLECTOR
# On a file system that ignores case, the two names are one file already.
install-data-hook:
	cd '$(DESTDIR)$(includedir)' && { test -e vsperf.h || echo '#include "VSPerf.h"' >vsperf.h; }
endif
