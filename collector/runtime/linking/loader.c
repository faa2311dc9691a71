/*
 * Walks the loader's lists of modules, and makes sure that each new module announces itself.
 *
 * The runtime hears of a module when its start-up code calls __gmon_start__. A module in another
 * namespace cannot see the runtime's, and a program built with -pg may export one of its own. In
 * such a process, the empty function that the loader calls for debuggers is led here, and each new
 * module's import is bound to the runtime before the module's code runs.
 */
#include "collector/runtime/linking/loader.h"

#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/linking/dynamic.h"

#include <elf.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define HOOK_NAME "__gmon_start__"

/* glibc's struct r_debug_extended, which older headers lack. Only version 2 has the link. */
struct namespace
{
	struct r_debug debug;
	const struct namespace *next;
};

static void (*start_hook)(void);

static struct dl_phdr_info program(void)
{
	struct dl_phdr_info info = { .dlpi_name = "",
				     .dlpi_phdr = (const ElfW(Phdr) *)getauxval(AT_PHDR),
				     .dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM) };

	for (int i = 0; i < info.dlpi_phnum; i++)
		if (info.dlpi_phdr[i].p_type == PT_PHDR)
			info.dlpi_addr = (uintptr_t)info.dlpi_phdr - info.dlpi_phdr[i].p_vaddr;
	return info;
}

/* The symbol _r_debug may be the program's stale copy. A static program has no such list. */
static const struct namespace *first_namespace(void)
{
	static const struct namespace *first;
	struct dl_phdr_info info;
	struct dynamic dynamic;

	if (!first && getauxval(AT_BASE)) {
		info = program();
		vsperf_dynamic_read(&info, &dynamic);
		first = dynamic.debug;
	}
	return first;
}

static const struct namespace *next_namespace(const struct namespace *space)
{
	return space && space->debug.r_version >= 2 ? space->next : NULL;
}

/* A library's first segment begins with its headers. */
static bool describe(const struct link_map *map, struct dl_phdr_info *info)
{
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)map->l_addr;

	if (map == first_namespace()->debug.r_map) {
		*info = program();
		return true;
	}
	if (!header || !vsperf_is_readable(header) || !string_after((const char *)header, ELFMAG))
		return false;
	*info = (struct dl_phdr_info){ map->l_addr, map->l_name,
				       (const ElfW(Phdr) *)(map->l_addr + header->e_phoff),
				       header->e_phnum };
	return vsperf_segment_at(info, PT_DYNAMIC, (uintptr_t)map->l_ld);
}

/* All namespaces share the loader itself. */
uint32_t vsperf_loader_each(bool foreign, int (*visit)(struct dl_phdr_info *, size_t, void *),
			    void *context)
{
	const struct namespace *space =
		foreign ? next_namespace(first_namespace()) : first_namespace();
	struct dl_phdr_info info;
	uint32_t count = 0;

	for (; space; space = foreign ? next_namespace(space) : NULL) {
		for (const struct link_map *map = space->debug.r_map; map;
		     map = map->l_next, count++)
			if (visit && map->l_addr != getauxval(AT_BASE) && describe(map, &info) &&
			    visit(&info, sizeof(info), context))
				return count;
	}
	return count;
}

bool vsperf_loader_each_after(const struct link_map **last,
			      int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
	bool is_whole = *last;
	struct dl_phdr_info info;

	if (!*last && first_namespace())
		*last = first_namespace()->debug.r_map;
	while (*last && (*last)->l_next) {
		*last = (*last)->l_next;
		is_whole =
			is_whole && describe(*last, &info) && !visit(&info, sizeof(info), context);
	}
	return is_whole;
}

/* Makes the import a local symbol, which the loader does not look up. */
static void define(const struct dl_phdr_info *module, ElfW(Sym) *symbol)
{
	const ElfW(Phdr) *segment = vsperf_segment_at(module, PT_LOAD, (uintptr_t)symbol);
	uintptr_t start = page_start((uintptr_t)symbol),
		  bytes = page_end((uintptr_t)(symbol + 1)) - start;
	int protection = PROT_READ | (segment && segment->p_flags & PF_X ? PROT_EXEC : 0);

	if (!segment || system_call(SYS_mprotect, start, bytes, protection | PROT_WRITE))
		return;
	symbol->st_value = (uintptr_t)start_hook - module->dlpi_addr;
	symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
	symbol->st_other = STV_HIDDEN;
	if (!(segment->p_flags & PF_W))
		system_call(SYS_mprotect, start, bytes, protection);
}

/* Some loaders have relocated the module by now, and sealed the slot; a write by the kernel tells.
 */
static void fill(_Atomic uintptr_t *slot)
{
	uintptr_t page = page_start((uintptr_t)slot);
	bool is_sealed = system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, slot, sizeof(*slot));

	if (is_sealed &&
	    system_call(SYS_mprotect, page, machine_page_bytes(), PROT_READ | PROT_WRITE))
		return;
	*slot = (uintptr_t)start_hook;
	if (is_sealed)
		system_call(SYS_mprotect, page, machine_page_bytes(), PROT_READ);
}

static bool is_bound(void *unused, const struct import_slot *slot)
{
	(void)unused;
	return ELF64_ST_BIND(slot->symbol->st_info) == STB_LOCAL &&
	       string_equals(slot->name, HOOK_NAME);
}

static bool bind_hook(void *module, const struct import_slot *slot)
{
	if (!string_equals(slot->name, HOOK_NAME))
		return false;
	define(module, (ElfW(Sym) *)slot->symbol);
	if (slot->kind == IMPORT_BOUND)
		fill(slot->address);
	return false;
}

/* New modules come last, so this goes backwards until it meets one that it has bound. */
static void bind_new_modules(const struct link_map *map)
{
	struct dl_phdr_info info;

	while (map && map->l_next)
		map = map->l_next;
	for (; map && map != first_namespace()->debug.r_map; map = map->l_prev) {
		if (!describe(map, &info))
			continue;
		if (vsperf_each_import(&info, is_bound, NULL))
			return;
		vsperf_each_import(&info, bind_hook, &info);
	}
}

/* The loader holds its lock. */
static void on_loader_event(void)
{
	for (const struct namespace *space = first_namespace(); space && vsperf_in_session();
	     space = next_namespace(space))
		if (space->debug.r_state == RT_CONSISTENT)
			bind_new_modules(space->debug.r_map);
}

void vsperf_loader_watch(void)
{
	static bool was_tried;

	if (!was_tried && first_namespace())
		vsperf_arch_divert_empty(first_namespace()->debug.r_brk, on_loader_event);
	was_tried = true;
}

void vsperf_loader_init(void (*hook)(void))
{
	start_hook = hook;
	if (vsperf_dynamic_search(HOOK_NAME, NULL) != (uintptr_t)hook)
		vsperf_loader_watch();
}
