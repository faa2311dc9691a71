/*
 * Points modules' imports of a few library functions at the runtime. Exporting those names instead
 * would change how programs link, and would cost them time with no session.
 */
#include "collector/runtime/linking/imports.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/core/jumps.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/linking/confining.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/loader.h"
#include "collector/runtime/linking/locks.h"
#include "collector/runtime/linking/modules.h"
#include "collector/runtime/linking/scan.h"
#include "collector/runtime/linking/threads.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>

static uintptr_t real_sigaltstack, real_dlclose, real_spawn, real_spawnp, real_set_ip, real_get_cfa;
static uintptr_t empty_hook;

static int on_sigaltstack(const stack_t *stack, stack_t *old)
{
	return vsperf_sigaltstack((__typeof__(&sigaltstack))real_sigaltstack, stack, old);
}

static void scan_modules(void)
{
	struct pause pause;

	if (vsperf_pause(&pause)) {
		vsperf_scan_modules(false);
		vsperf_resume(&pause, 0, 0);
	}
}

/* A module that has come unannounced must not go so. */
static int on_dlclose(void *handle)
{
	int result;

	scan_modules();
	result = ((int (*)(void *))real_dlclose)(handle);
	scan_modules();
	return result;
}

/* The child can speak to the monitor only through a thread that has joined, so that does so first.
 */
static int spawn(uintptr_t real, pid_t *result, const char *path,
		 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
		 char *const *arguments, char *const *environment)
{
	uint64_t ticks = vsperf_path_in_child() ? vsperf_ticks() : 0;
	pid_t pid;
	int error = ((__typeof__(&posix_spawn))real)(&pid, path, actions, attributes, arguments,
						     environment);

	if (error)
		return error;
	if (result)
		*result = pid;
	vsperf_after_spawn(ticks, (uint32_t)pid);
	return 0;
}

static int on_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
		    const posix_spawnattr_t *attributes, char *const *arguments,
		    char *const *environment)
{
	return spawn(real_spawn, pid, path, actions, attributes, arguments, environment);
}

static int on_spawnp(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
		     const posix_spawnattr_t *attributes, char *const *arguments,
		     char *const *environment)
{
	return spawn(real_spawnp, pid, path, actions, attributes, arguments, environment);
}

/* Every language's personality routine calls this just before a handler or a clean-up runs. */
static void on_set_ip(void *context, uintptr_t address)
{
	vsperf_probe_hidden(HIDDEN_CATCH, ((uintptr_t(*)(void *))real_get_cfa)(context));
	((void (*)(void *, uintptr_t))real_set_ip)(context, address);
}

/* The start of glibc's struct dl_find_object, which older headers lack. */
struct found_object {
	uint64_t flags;
	void *start, *end, *link_map, *eh_frame;
};

static uintptr_t real_find_object;

static int on_find_object(void *address, struct found_object *found)
{
	void *frames;

	if (!((int (*)(void *, struct found_object *))real_find_object)(address, found))
		return 0;
	frames = vsperf_stub_frames((uintptr_t)address);
	if (frames)
		*found = (struct found_object){ .start = address,
						.end = (char *)address + 1,
						.eh_frame = frames };
	return frames ? 0 : -1;
}

enum { ENTER_HOOK, EXIT_HOOK };

static struct import imports[] = {
	[ENTER_HOOK] = { "__cyg_profile_func_enter", NULL, &empty_hook },
	[EXIT_HOOK] = { "__cyg_profile_func_exit", NULL, &empty_hook },
	{ "sigaltstack", (void (*)(void))on_sigaltstack, &real_sigaltstack },
	{ "_dl_find_object", (void (*)(void))on_find_object, &real_find_object },
	{ "dlclose", (void (*)(void))on_dlclose, &real_dlclose },
	{ "posix_spawn", (void (*)(void))on_spawn, &real_spawn },
	{ "posix_spawnp", (void (*)(void))on_spawnp, &real_spawnp },
	{ "_Unwind_SetIP", (void (*)(void))on_set_ip, &real_set_ip },
	{ 0 },
};

void vsperf_imports_init(void (*enter)(void *, void *), void (*exit)(void *, void *))
{
	imports[ENTER_HOOK].replacement = (void (*)(void))enter;
	imports[EXIT_HOOK].replacement = (void (*)(void))exit;
}

static const struct import *find_import(const char *name)
{
	const struct arena_layout *layout = &vsperf_runtime.arena.layout;
	const struct import *const tables[] = {
		imports,
		vsperf_arch_thunks,
		vsperf_confining_imports,
		layout->timer_ns ? vsperf_thread_imports : NULL,
		layout->wants & WANTS_LOCKS ? vsperf_lock_imports : NULL,
	};

	for (size_t i = 0; i < sizeof(tables) / sizeof(const void *); i++)
		for (const struct import *import = tables[i]; import && import->name; import++)
			if (string_equals(import->name, name))
				return import;
	return NULL;
}

static void store(const struct dl_phdr_info *module, _Atomic uintptr_t *slot, uintptr_t value)
{
	const Elf64_Phdr *segment = vsperf_segment_at(module, PT_LOAD, (uintptr_t)slot);
	const Elf64_Phdr *relro = vsperf_segment_at(module, PT_GNU_RELRO, (uintptr_t)slot);
	uintptr_t page = page_start((uintptr_t)slot), bytes = machine_page_bytes();
	/* The loader leaves the last, partial page of that segment writable. */
	bool sealed = relro && page + bytes <= module->dlpi_addr + relro->p_vaddr + relro->p_memsz;

	if (!segment || !(segment->p_flags & PF_W) ||
	    (sealed && system_call(SYS_mprotect, page, bytes, PROT_READ | PROT_WRITE)))
		return;
	*slot = value;
	if (sealed)
		system_call(SYS_mprotect, page, bytes, PROT_READ);
}

static int find_get_cfa(struct dl_phdr_info *module, size_t size, void *set_ip)
{
	(void)size;
	if (!vsperf_segment_at(module, PT_LOAD, (uintptr_t)set_ip))
		return 0;
	real_get_cfa = vsperf_dynamic_find(module, "_Unwind_GetCFA");
	return 1;
}

static int is_in_libc(struct dl_phdr_info *module, size_t size, void *address)
{
	(void)size;
	return vsperf_segment_at(module, PT_LOAD, (uintptr_t)address) &&
	       vsperf_dynamic_find(module, "__libc_start_main");
}

/*
 * The definition is looked up afresh for each module: an unwinder can be unloaded, and come back at
 * another address. A slot that is already bound to some other definition is left alone.
 */
static void redirect(const struct dl_phdr_info *module, const struct import *import,
		     _Atomic uintptr_t *slot, bool may_be_lazy)
{
	bool is_only = true;
	uintptr_t real =
		vsperf_dynamic_search(import->name, import->real == &real_set_ip ? &is_only : NULL);

	/* Which of two unwinders a module will be bound to depends on how each was loaded. */
	may_be_lazy &= is_only;

	if (!real || (*slot != real && !(may_be_lazy && vsperf_segment_at(module, PT_LOAD, *slot))))
		return;
	/* After vsinstr the runtime is loaded last, so libc's empty hooks are found first. */
	if (import->real == &empty_hook && !dl_iterate_phdr(is_in_libc, (void *)real))
		return;
	if (import->real == &real_set_ip) {
		dl_iterate_phdr(find_get_cfa, (void *)real);
		if (!real_get_cfa)
			return;
	}
	*import->real = real;
	store(module, slot, (uintptr_t)import->replacement);
}

static bool redirect_slot(void *module, const struct import_slot *slot)
{
	const struct import *import = find_import(slot->name);

	if (import && vsperf_lock_must_stay(import, slot))
		return false;
	if (import)
		redirect(module, import, slot->address, slot->kind == IMPORT_LAZY);
	else if (string_equals(slot->name, "dlmopen"))
		vsperf_loader_watch();
	return false;
}

/* Its namespace has a C library of its own, for which the runtime's functions cannot stand in. */
static bool redirect_foreign_slot(void *module, const struct import_slot *slot)
{
	const struct import *import = find_import(slot->name);

	if (import && import->real == &empty_hook)
		store(module, slot->address, (uintptr_t)import->replacement);
	else if (import && import->real == &real_find_object)
		redirect(module, import, slot->address, slot->kind == IMPORT_LAZY);
	return false;
}

void vsperf_redirect_imports(const struct dl_phdr_info *module, bool is_foreign)
{
	vsperf_each_import(module, is_foreign ? redirect_foreign_slot : redirect_slot,
			   (void *)module);
}

struct replacement {
	const struct dl_phdr_info *module;
	const struct import *import;
	bool is_done;
};

static bool replace_slot(void *context, const struct import_slot *slot)
{
	struct replacement *replacement = context;

	if (string_equals(slot->name, replacement->import->name)) {
		redirect(replacement->module, replacement->import, slot->address,
			 slot->kind == IMPORT_LAZY);
		replacement->is_done |=
			*slot->address == (uintptr_t)replacement->import->replacement;
	}
	return false;
}

bool vsperf_redirect_import(const struct dl_phdr_info *module, const struct import *import)
{
	struct replacement replacement = { module, import };

	vsperf_each_import(module, replace_slot, &replacement);
	return replacement.is_done;
}
