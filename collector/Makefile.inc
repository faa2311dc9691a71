if COLLECTOR
lib_LTLIBRARIES += libvsperf.la
if BINARY_PROBES
smalldir = $(libdir)/vsperf/small
small_LTLIBRARIES = small/libvsperf.la
endif
noinst_LTLIBRARIES += libmonitor.la
include_HEADERS += collector/runtime/VSPerf.h collector/runtime/VSPerfWin32.h
pkgconfig_DATA += vsperf.pc
bin_PROGRAMS += vsperf vsperfcmd vsinstr
endif

protocol_sources = \
	collector/machine/aarch64/cpu.h \
	collector/machine/aarch64/registers.h \
	collector/machine/aarch64/stubs.h \
	collector/machine/guard.c \
	collector/machine/machine.h \
	collector/machine/page.c \
	collector/machine/portable/cpu.h \
	collector/machine/portable/registers.h \
	collector/machine/x86_64/cpu.h \
	collector/machine/x86_64/registers.h \
	collector/machine/x86_64/stubs.h \
	collector/protocol/arena.c \
	collector/protocol/arena.h \
	collector/protocol/attach.h \
	collector/protocol/blocks.c \
	collector/protocol/cells.h \
	collector/protocol/controls.c \
	collector/protocol/descriptor.h \
	collector/protocol/function_table.c \
	collector/protocol/managed.h \
	collector/protocol/measures.h \
	collector/protocol/needed_calls.h \
	collector/protocol/obstacle.h \
	collector/protocol/plan.h \
	collector/protocol/questions.h \
	collector/protocol/samples.h \
	collector/protocol/slots.c \
	collector/protocol/trigger.h \
	collector/protocol/waiting.c

libvsperf_la_SOURCES = \
	$(protocol_sources) \
	collector/runtime/api.c \
	collector/runtime/attach.c \
	collector/runtime/attach.h \
	collector/runtime/calibrate.c \
	collector/runtime/calibrate.h \
	collector/runtime/functions.c \
	collector/runtime/functions.h \
	collector/runtime/hooks.c \
	collector/runtime/hooks.h \
	collector/runtime/start.c \
	collector/runtime/start.h \
	collector/runtime/tokens.c \
	collector/runtime/arch/arch.h \
	collector/runtime/arch/patch.h \
	collector/runtime/core/allocations.c \
	collector/runtime/core/allocations.h \
	collector/runtime/core/builtins.c \
	collector/runtime/core/code.c \
	collector/runtime/core/code.h \
	collector/runtime/core/connection.c \
	collector/runtime/core/connection.h \
	collector/runtime/core/control.c \
	collector/runtime/core/control.h \
	collector/runtime/core/counters.c \
	collector/runtime/core/counters.h \
	collector/runtime/core/filter.c \
	collector/runtime/core/filter.h \
	collector/runtime/core/function_cache.c \
	collector/runtime/core/function_cache.h \
	collector/runtime/core/identity.c \
	collector/runtime/core/identity.h \
	collector/runtime/core/jumps.c \
	collector/runtime/core/jumps.h \
	collector/runtime/core/memory.c \
	collector/runtime/core/memory.h \
	collector/runtime/core/methods.c \
	collector/runtime/core/methods.h \
	collector/runtime/core/notes.c \
	collector/runtime/core/notes.h \
	collector/runtime/core/probe.c \
	collector/runtime/core/probe.h \
	collector/runtime/core/process.c \
	collector/runtime/core/process.h \
	collector/runtime/core/rehearsal.c \
	collector/runtime/core/rehearsal.h \
	collector/runtime/core/ring.c \
	collector/runtime/core/ring.h \
	collector/runtime/core/runtime.c \
	collector/runtime/core/runtime.h \
	collector/runtime/core/sandbox.c \
	collector/runtime/core/sandbox.h \
	collector/runtime/core/strings.h \
	collector/runtime/core/text.c \
	collector/runtime/core/text.h \
	collector/runtime/core/thread.c \
	collector/runtime/core/thread.h \
	collector/runtime/core/timer.c \
	collector/runtime/core/timer.h \
	collector/runtime/core/triggers.c \
	collector/runtime/core/triggers.h \
	collector/runtime/core/usage.c \
	collector/runtime/core/usage.h \
	collector/runtime/core/values.c \
	collector/runtime/core/values.h \
	collector/runtime/core/views.c \
	collector/runtime/core/views.h \
	collector/runtime/core/waits.c \
	collector/runtime/core/waits.h \
	collector/runtime/linking/confining.c \
	collector/runtime/linking/confining.h \
	collector/runtime/linking/dynamic.c \
	collector/runtime/linking/dynamic.h \
	collector/runtime/linking/environment.c \
	collector/runtime/linking/environment.h \
	collector/runtime/linking/imports.c \
	collector/runtime/linking/imports.h \
	collector/runtime/linking/launching.c \
	collector/runtime/linking/launching.h \
	collector/runtime/linking/loader.c \
	collector/runtime/linking/loader.h \
	collector/runtime/linking/locks.c \
	collector/runtime/linking/locks.h \
	collector/runtime/linking/module_list.h \
	collector/runtime/linking/modules.c \
	collector/runtime/linking/modules.h \
	collector/runtime/linking/patcher.c \
	collector/runtime/linking/patcher.h \
	collector/runtime/linking/scan.c \
	collector/runtime/linking/scan.h \
	collector/runtime/linking/stub_areas.c \
	collector/runtime/linking/stub_areas.h \
	collector/runtime/linking/threads.c \
	collector/runtime/linking/threads.h \
	collector/runtime/linking/withdrawal.c \
	collector/runtime/linking/withdrawal.h \
	collector/runtime/linking/wrap_calls.c \
	collector/runtime/managed/adapter.c \
	collector/runtime/managed/adapter.h \
	collector/runtime/managed/dotnet.c \
	collector/runtime/managed/dotnet.h \
	collector/runtime/managed/dotnet_api.h \
	collector/runtime/managed/dotnet_callbacks.c \
	collector/runtime/managed/managed.c \
	collector/runtime/managed/managed.h \
	collector/runtime/managed/mono.c \
	collector/runtime/managed/mono.h \
	collector/runtime/managed/python.c \
	collector/runtime/managed/python.h \
	collector/runtime/managed/python_api.c \
	collector/runtime/managed/python_api.h \
	collector/runtime/managed/python_calibration.c \
	collector/runtime/managed/python_code.c \
	collector/runtime/managed/python_code.h \
	collector/runtime/managed/python_monitoring.c \
	collector/runtime/managed/python_profile.c \
	collector/runtime/managed/variables.c \
	collector/runtime/managed/variables.h
if X86_64
libvsperf_la_SOURCES += \
	collector/runtime/arch/x86_64/binary_probe.S \
	collector/runtime/arch/x86_64/clr_hooks.S \
	collector/runtime/arch/x86_64/counter.inc \
	collector/runtime/arch/x86_64/finisher.c \
	collector/runtime/arch/x86_64/finisher.h \
	collector/runtime/arch/x86_64/jumps.c \
	collector/runtime/arch/x86_64/landings.S \
	collector/runtime/arch/x86_64/leap.inc \
	collector/runtime/arch/x86_64/modules.c \
	collector/runtime/arch/x86_64/observers.inc \
	collector/runtime/arch/x86_64/patch.c \
	collector/runtime/arch/x86_64/patcher.c \
	collector/runtime/arch/x86_64/thunk.inc \
	collector/runtime/arch/x86_64/thunks.S \
	collector/runtime/arch/x86_64/unpatcher.c \
	collector/runtime/arch/x86_64/wrap_jumps.S
endif
if AARCH64
libvsperf_la_SOURCES += \
	collector/machine/aarch64/assembly.inc \
	collector/machine/aarch64/vectors.S \
	collector/runtime/arch/aarch64/binary_probe.S \
	collector/runtime/arch/aarch64/clr_hooks.S \
	collector/runtime/arch/aarch64/counter.S \
	collector/runtime/arch/aarch64/finisher.c \
	collector/runtime/arch/aarch64/finisher.h \
	collector/runtime/arch/aarch64/frame.inc \
	collector/runtime/arch/aarch64/jumps.c \
	collector/runtime/arch/aarch64/landings.S \
	collector/runtime/arch/aarch64/modules.c \
	collector/runtime/arch/aarch64/observers.S \
	collector/runtime/arch/aarch64/patch.c \
	collector/runtime/arch/aarch64/patcher.c \
	collector/runtime/arch/aarch64/site_area.S \
	collector/runtime/arch/aarch64/thunk.inc \
	collector/runtime/arch/aarch64/thunks.S \
	collector/runtime/arch/aarch64/unpatcher.c \
	collector/runtime/arch/aarch64/wrap_jumps.S
# x18 may hold a shadow stack. Outlined atomics would need a constructor to have run.
cpu_cflags = -ffixed-x18 -mno-outline-atomics
endif
if BINARY_PROBES
libvsperf_la_SOURCES += \
	collector/runtime/arch/binary.h \
	collector/runtime/arch/captures.c \
	collector/runtime/arch/cpu.h \
	collector/runtime/arch/images.c \
	collector/runtime/arch/imports.c \
	collector/runtime/arch/jump_buffer.c \
	collector/runtime/arch/jump_buffer.h \
	collector/runtime/arch/jumps.c \
	collector/runtime/arch/lookup.c \
	collector/runtime/arch/lookup.h \
	collector/runtime/arch/pairs.c \
	collector/runtime/arch/site_area.c \
	collector/runtime/arch/sites.c \
	collector/runtime/arch/slow_paths.c \
	collector/runtime/arch/stub_frames.c \
	collector/runtime/arch/stub_lookups.c \
	collector/runtime/arch/thunks.h
# A binary probe must leave the vector registers as they are.
machine_cflags = -mgeneral-regs-only $(cpu_cflags)
wrapped = setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk \
	getcontext setcontext swapcontext vfork sigaltstack prctl syscall _Unwind_SetIP
wrap_archive = -Wl,-u,__wrap_setjmp,-u,__wrap_sigaltstack -l:libvsperf.a
else
libvsperf_la_SOURCES += collector/runtime/arch/portable/arch.c collector/runtime/arch/portable/patch.c
endif
# -ffreestanding keeps loops from becoming calls of libc. core/builtins.c takes the calls that remain.
libvsperf_la_CFLAGS = $(BASE_CFLAGS) -ffreestanding $(machine_cflags)
# These must not reach the link, where they would add a sanitizer library.
libvsperf_la_CPPFLAGS = $(AM_CPPFLAGS) $(RUNTIME_SANITIZER_CFLAGS) $(RUNTIME_CFLAGS)
libvsperf_la_LIBTOOLFLAGS =
libvsperf_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,now -Wl,-z,nodelete -Wl,--wrap=memset,--wrap=memcpy

# The same with room for fewer return sites, for programs that have little address space.
small_libvsperf_la_SOURCES = $(libvsperf_la_SOURCES)
small_libvsperf_la_CFLAGS = $(libvsperf_la_CFLAGS)
small_libvsperf_la_CPPFLAGS = $(libvsperf_la_CPPFLAGS) -DVSPERF_SMALL
small_libvsperf_la_LIBTOOLFLAGS = --tag=disable-static
small_libvsperf_la_LDFLAGS = $(libvsperf_la_LDFLAGS)

libmonitor_la_SOURCES = \
	$(protocol_sources) \
	collector/cli/bounds.c \
	collector/cli/bounds.h \
	collector/cli/client.c \
	collector/cli/client.h \
	collector/cli/daemon.c \
	collector/cli/daemon.h \
	collector/cli/measure_options.c \
	collector/cli/measure_options.h \
	collector/cli/settings.c \
	collector/cli/settings.h \
	collector/cli/targets.c \
	collector/cli/targets.h \
	collector/instrument/binary.c \
	collector/instrument/binary.h \
	collector/instrument/cache.c \
	collector/instrument/cache.h \
	collector/instrument/calls.c \
	collector/instrument/calls.h \
	collector/instrument/counting.c \
	collector/instrument/counting.h \
	collector/instrument/leaps.c \
	collector/instrument/leaps.h \
	collector/instrument/libcalls.c \
	collector/instrument/libcalls.h \
	collector/instrument/pages.c \
	collector/instrument/pages.h \
	collector/instrument/planner.c \
	collector/instrument/planner.h \
	collector/instrument/pointers.c \
	collector/instrument/pointers.h \
	collector/instrument/readers.c \
	collector/instrument/readers.h \
	collector/instrument/scan.c \
	collector/instrument/slots.c \
	collector/instrument/slots.h \
	collector/instrument/survey.c \
	collector/instrument/survey.h \
	collector/instrument/system_calls.c \
	collector/instrument/system_calls.h \
	collector/instrument/unwind.c \
	collector/instrument/arch/arch.h \
	collector/instrument/arch/image.c \
	collector/instrument/arch/image.h \
	collector/instrument/arch/leap.h \
	collector/monitor/arch/cpu.h \
	collector/monitor/arch/traits.c \
	collector/monitor/arch/traits.h \
	collector/monitor/attach/allocators.c \
	collector/monitor/attach/allocators.h \
	collector/monitor/attach/attach.c \
	collector/monitor/attach/attach.h \
	collector/monitor/attach/choice.c \
	collector/monitor/attach/choice.h \
	collector/monitor/attach/dormancy.c \
	collector/monitor/attach/dormancy.h \
	collector/monitor/attach/exceptions.c \
	collector/monitor/attach/exceptions.h \
	collector/monitor/attach/filters.c \
	collector/monitor/attach/filters.h \
	collector/monitor/attach/following.c \
	collector/monitor/attach/following.h \
	collector/monitor/attach/halt.c \
	collector/monitor/attach/halt.h \
	collector/monitor/attach/joining.c \
	collector/monitor/attach/joining.h \
	collector/monitor/attach/loading.c \
	collector/monitor/attach/loading.h \
	collector/monitor/attach/loan.c \
	collector/monitor/attach/loan.h \
	collector/monitor/attach/locks.c \
	collector/monitor/attach/locks.h \
	collector/monitor/attach/open_calls.c \
	collector/monitor/attach/open_calls.h \
	collector/monitor/attach/patches.c \
	collector/monitor/attach/patches.h \
	collector/monitor/attach/permission.c \
	collector/monitor/attach/permission.h \
	collector/monitor/attach/restarts.c \
	collector/monitor/attach/restarts.h \
	collector/monitor/attach/surgery.c \
	collector/monitor/attach/surgery.h \
	collector/monitor/attach/target.c \
	collector/monitor/attach/target.h \
	collector/monitor/attach/thread_view.c \
	collector/monitor/attach/thread_view.h \
	collector/monitor/attach/tracee.c \
	collector/monitor/attach/tracee.h \
	collector/monitor/attach/trampoline.c \
	collector/monitor/attach/trampoline.h \
	collector/monitor/attach/transfers.c \
	collector/monitor/attach/transfers.h \
	collector/monitor/catalog/captures.c \
	collector/monitor/catalog/captures.h \
	collector/monitor/catalog/catalog.c \
	collector/monitor/catalog/catalog.h \
	collector/monitor/catalog/coverage.c \
	collector/monitor/catalog/coverage.h \
	collector/monitor/catalog/exports.c \
	collector/monitor/catalog/exports.h \
	collector/monitor/catalog/fetch.c \
	collector/monitor/catalog/fetch.h \
	collector/monitor/catalog/functions.c \
	collector/monitor/catalog/functions.h \
	collector/monitor/catalog/heap_functions.c \
	collector/monitor/catalog/heap_functions.h \
	collector/monitor/catalog/leaping.c \
	collector/monitor/catalog/leaping.h \
	collector/monitor/catalog/limiter.c \
	collector/monitor/catalog/limiter.h \
	collector/monitor/catalog/places.c \
	collector/monitor/catalog/places.h \
	collector/monitor/catalog/probing.c \
	collector/monitor/catalog/probing.h \
	collector/monitor/catalog/runtimes.c \
	collector/monitor/catalog/runtimes.h \
	collector/monitor/catalog/tokens.c \
	collector/monitor/catalog/tokens.h \
	collector/monitor/drain/cells.h \
	collector/monitor/drain/messages.c \
	collector/monitor/drain/notes.c \
	collector/monitor/drain/probes.c \
	collector/monitor/drain/ring.c \
	collector/monitor/drain/ring.h \
	collector/monitor/file/bound.c \
	collector/monitor/file/bound.h \
	collector/monitor/file/bounded_writes.c \
	collector/monitor/file/bounded_writes.h \
	collector/monitor/file/deadlines.c \
	collector/monitor/file/deadlines.h \
	collector/monitor/file/escape.h \
	collector/monitor/file/output.c \
	collector/monitor/file/output.h \
	collector/monitor/file/recent_marks.c \
	collector/monitor/file/recent_marks.h \
	collector/monitor/file/recorder.c \
	collector/monitor/file/recorder.h \
	collector/monitor/file/sampled.c \
	collector/monitor/file/sampled.h \
	collector/monitor/file/timeline.c \
	collector/monitor/file/timeline.h \
	collector/monitor/flight/causes.c \
	collector/monitor/flight/flight.c \
	collector/monitor/flight/flight.h \
	collector/monitor/flight/options.h \
	collector/monitor/flight/scribe.c \
	collector/monitor/flight/snapshot.c \
	collector/monitor/flight/state.h \
	collector/monitor/flight/status.c \
	collector/monitor/managed/adapters.c \
	collector/monitor/managed/adapters.h \
	collector/monitor/managed/images.c \
	collector/monitor/managed/images.h \
	collector/monitor/managed/methods.c \
	collector/monitor/managed/origins.c \
	collector/monitor/managed/origins.h \
	collector/monitor/managed/units.c \
	collector/monitor/managed/units.h \
	collector/monitor/measures/blocks.c \
	collector/monitor/measures/blocks.h \
	collector/monitor/measures/charges.c \
	collector/monitor/measures/charges.h \
	collector/monitor/measures/counters.c \
	collector/monitor/measures/counters.h \
	collector/monitor/measures/heap.c \
	collector/monitor/measures/heap.h \
	collector/monitor/measures/holders.c \
	collector/monitor/measures/holders.h \
	collector/monitor/measures/measures.c \
	collector/monitor/measures/measures.h \
	collector/monitor/measures/subjects.c \
	collector/monitor/measures/subjects.h \
	collector/monitor/window/chunks.c \
	collector/monitor/window/queue.c \
	collector/monitor/window/records.c \
	collector/monitor/window/roster.c \
	collector/monitor/window/roster.h \
	collector/monitor/window/store.h \
	collector/monitor/window/tape.c \
	collector/monitor/window/tape.h \
	collector/monitor/window/window.h \
	collector/monitor/window/write.c \
	collector/monitor/os/clock.c \
	collector/monitor/os/clock.h \
	collector/monitor/os/descriptors.c \
	collector/monitor/os/descriptors.h \
	collector/monitor/os/launch.c \
	collector/monitor/os/launch.h \
	collector/monitor/os/loop.c \
	collector/monitor/os/loop.h \
	collector/monitor/os/mappings.c \
	collector/monitor/os/mappings.h \
	collector/monitor/os/namespaces.c \
	collector/monitor/os/namespaces.h \
	collector/monitor/os/observation.h \
	collector/monitor/os/os.c \
	collector/monitor/os/os.h \
	collector/monitor/os/perf.c \
	collector/monitor/os/perf.h \
	collector/monitor/os/perf_records.c \
	collector/monitor/os/perf_records.h \
	collector/monitor/os/procfs.c \
	collector/monitor/os/procfs.h \
	collector/monitor/os/programs.c \
	collector/monitor/os/programs.h \
	collector/monitor/os/remote.c \
	collector/monitor/os/remote.h \
	collector/monitor/os/shared_memory.c \
	collector/monitor/os/shared_memory.h \
	collector/monitor/pass/controls.c \
	collector/monitor/pass/controls.h \
	collector/monitor/pass/pass.c \
	collector/monitor/pass/pass.h \
	collector/monitor/sampling/sampler.c \
	collector/monitor/sampling/sampler.h \
	collector/monitor/sampling/samples.c \
	collector/monitor/sampling/samples.h \
	collector/monitor/session/commands.c \
	collector/monitor/session/commands.h \
	collector/monitor/session/listeners.c \
	collector/monitor/session/listeners.h \
	collector/monitor/session/outcome.c \
	collector/monitor/session/outcome.h \
	collector/monitor/session/requests.h \
	collector/monitor/session/server.c \
	collector/monitor/session/server.h \
	collector/monitor/session/session.c \
	collector/monitor/session/session.h \
	collector/monitor/stacks/fibers.c \
	collector/monitor/stacks/fibers.h \
	collector/monitor/stacks/found.c \
	collector/monitor/stacks/found.h \
	collector/monitor/stacks/frames.c \
	collector/monitor/stacks/frames.h \
	collector/monitor/stacks/ids.c \
	collector/monitor/stacks/ids.h \
	collector/monitor/stacks/nesting.c \
	collector/monitor/stacks/nesting.h \
	collector/monitor/stacks/stacks.c \
	collector/monitor/stacks/stacks.h \
	collector/monitor/tasks/activity.c \
	collector/monitor/tasks/activity.h \
	collector/monitor/tasks/attribution.c \
	collector/monitor/tasks/attribution.h \
	collector/monitor/tasks/audit.c \
	collector/monitor/tasks/audit.h \
	collector/monitor/tasks/counts.c \
	collector/monitor/tasks/counts.h \
	collector/monitor/tasks/launches.c \
	collector/monitor/tasks/launches.h \
	collector/monitor/tasks/measured.c \
	collector/monitor/tasks/measured.h \
	collector/monitor/tasks/phases.c \
	collector/monitor/tasks/phases.h \
	collector/monitor/tasks/process_notices.c \
	collector/monitor/tasks/process_notices.h \
	collector/monitor/tasks/process_table.c \
	collector/monitor/tasks/process_table.h \
	collector/monitor/tasks/processes.c \
	collector/monitor/tasks/processes.h \
	collector/monitor/tasks/pruning.c \
	collector/monitor/tasks/pruning.h \
	collector/monitor/tasks/recording.h \
	collector/monitor/tasks/slots.c \
	collector/monitor/tasks/slots.h \
	collector/monitor/tasks/tasks.h \
	collector/monitor/tasks/threads.c \
	collector/monitor/tasks/threads.h \
	collector/monitor/tasks/usage.c \
	collector/monitor/tasks/usage.h \
	collector/monitor/unwind/expression.c \
	collector/monitor/unwind/expression.h \
	collector/monitor/unwind/space.c \
	collector/monitor/unwind/space.h \
	collector/monitor/unwind/step.c \
	collector/monitor/unwind/step.h \
	collector/monitor/unwind/unwind.c \
	collector/monitor/unwind/unwind.h \
	collector/runtime/core/filter.c \
	collector/runtime/core/memory.c \
	collector/selection/names.c \
	collector/selection/captures.c \
	collector/selection/captures.h \
	collector/selection/names.h \
	collector/selection/note.c \
	collector/selection/note.h \
	collector/selection/selection.c \
	collector/selection/selection.h \
	collector/selection/trigger_options.c \
	collector/selection/trigger_options.h
# A portable build still reads binaries, for vsinstr.
if READS_AARCH64
libmonitor_la_SOURCES += \
	collector/instrument/arch/aarch64/decode.c \
	collector/instrument/arch/aarch64/emit.h \
	collector/instrument/arch/aarch64/forms.h \
	collector/instrument/arch/aarch64/leap.c \
	collector/instrument/arch/aarch64/moving.c \
	collector/instrument/arch/aarch64/operands.c \
	collector/instrument/arch/aarch64/stubs.c \
	collector/instrument/arch/aarch64/trail.c
else
libmonitor_la_SOURCES += \
	collector/instrument/arch/x86_64/decode.c \
	collector/instrument/arch/x86_64/leap.c \
	collector/instrument/arch/x86_64/operands.c \
	collector/instrument/arch/x86_64/relay.h \
	collector/instrument/arch/x86_64/stubs.c \
	collector/instrument/arch/x86_64/zydis.h
decoder_library = -lZydis
endif
if X86_64
libmonitor_la_SOURCES += \
	collector/monitor/arch/x86_64/cpu.c \
	collector/monitor/arch/x86_64/state.h \
	collector/monitor/arch/x86_64/system_calls.c \
	collector/runtime/arch/x86_64/patch.c
endif
if AARCH64
libmonitor_la_SOURCES += \
	collector/monitor/arch/aarch64/cpu.c \
	collector/monitor/arch/aarch64/history.c \
	collector/monitor/arch/aarch64/state.h \
	collector/monitor/arch/aarch64/system_calls.c \
	collector/runtime/arch/aarch64/patch.c
endif
if !BINARY_PROBES
libmonitor_la_SOURCES += collector/monitor/arch/portable/cpu.c collector/runtime/arch/portable/patch.c
endif
libmonitor_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS)
libmonitor_la_LIBADD = $(decoder_library)

monitor_libraries = libmonitor.la libsymbols.la libvsp-internal.la libcommon.la
vsperf_SOURCES = collector/cli/vsperf.c
vsperf_LDADD = $(monitor_libraries)
vsperfcmd_SOURCES = collector/cli/vsperfcmd.c
vsperfcmd_LDADD = $(monitor_libraries)
vsinstr_SOURCES = collector/instrument/rewrite.c collector/instrument/rewrite.h \
	collector/cli/attributes.c collector/cli/attributes.h collector/cli/vsinstr.c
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
	@find $(srcdir)/collector/instrument -name '*.[ch]' | LC_ALL=C sort | xargs cat | cksum | \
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

EXTRA_DIST += collector/python/vsperf.py
CLEANFILES += vsperf.py
if COLLECTOR
pythonmoduledir = $(libdir)/vsperf/python
pythonmodule_DATA = vsperf.py
endif

vsperf.py: FORCE
	@sed 's|[@]libdir@|$(libdir)|' $(srcdir)/collector/python/vsperf.py >$@.new && $(replace_if_changed)

if COLLECTOR
# On a file system that ignores case, the two names are one file already.
install-data-hook:
	cd '$(DESTDIR)$(includedir)' && { test -e vsperf.h || echo '#include "VSPerf.h"' >vsperf.h; }
endif
