/*
 * Keeps the list of loaded modules, and has the monitor open each while its file still exists.
 * Changes are made under the loader's own lock, by working inside dl_iterate_phdr. Probes read the
 * list without it: an entry is valid while its end is not 0.
 */
#include "collector/runtime/linking/modules.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/ring.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/imports.h"
#include "collector/runtime/linking/loader.h"
#include "collector/runtime/linking/patcher.h"

#include <elf.h>
#include <sys/auxv.h>

enum { NOTE_RUNTIME = 1 };

struct module {
	uintptr_t start, bias;
	_Atomic uintptr_t end;
	const ElfW(Phdr) *segments;
	uint16_t segment_count;
	uint64_t fingerprint;
	struct mapping stubs;
	const struct plan *plan;
	uint32_t id;
	bool seen, redirected;
	bool is_foreign; /* in a namespace that dlmopen has made */
	bool has_writable_code, cannot_be_thinned;
};

static struct {
	GROWING(struct module) all; /* mostly in the loader's order */
	uint64_t changes;	    /* the loader's count of loads and unloads, at the last scan */
	uint64_t unloads;	    /* its count of unloads that we have accounted for */
	uint64_t unloads_at_scan;
	const struct link_map *last; /* the end of its list then, or NULL */
	uint32_t first_fresh;	     /* no earlier entry waits for its imports to be redirected */
	void (*forget)(void);
} modules;

/* The count first, since an array that has been replaced is shorter. */
/* NOLINTBEGIN(bugprone-macro-parentheses): each is declared. */
#define each_module(each) \
	for (struct module *each = NULL, *last = modules_end(&each); each < last; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct module *modules_end(struct module **first)
{
	uint32_t count = modules.all.count;

	*first = modules.all.items;
	return count ? *first + count : *first;
}

/* Marks the module that holds a copy of the runtime, for other copies and for the tools. */
__attribute__((section(".note.vsperf"), used, aligned(4))) static const struct {
	ElfW(Nhdr) header;
	char name[8];
	uint32_t version;
} runtime_note = { { sizeof("vsperf"), sizeof(uint32_t), NOTE_RUNTIME },
		   "vsperf",
		   PROTOCOL_VERSION };

void vsperf_modules_init(void (*forget)(void))
{
	modules.forget = forget;
}

bool vsperf_module_find(uintptr_t address, uint32_t *id, uintptr_t *bias)
{
	each_module(module) {
		if (address < module->end && address >= module->start) {
			*id = module->id;
			*bias = module->id ? module->bias : 0;
			return true;
		}
	}
	return false;
}

void *vsperf_stub_frames(uintptr_t address)
{
	each_module(module) {
		uintptr_t offset = address - module->stubs.start;
		uint8_t origin;

		if (offset >= module->stubs.size)
			continue;
		origin = plan_origins(module->plan)[offset];
		return vsperf_arch_stub_frames(address, origin_stack_words(origin),
					       module->bias +
						       plan_origin_address(module->plan, offset));
	}
	return NULL;
}

/* The module that holds a probe, unless it is loaded twice. */
static struct module *module_with_probe(uint32_t id)
{
	struct module *found = NULL;

	each_module(module) {
		const struct plan *plan = module->end && module->stubs.size ? module->plan : NULL;

		if (!plan || id < plan_patches(plan)->id ||
		    id > plan_patches(plan)[plan->patches - 1].id)
			continue;
		if (found)
			return NULL;
		found = module;
	}
	return found;
}

/*
 * This cannot wait for the loader's lock, and has no need of it: the module that this thread is
 * about to run in stays loaded. If another thread is at work here, a later probe tries again.
 */
void vsperf_modules_thin(uint32_t id)
{
	struct module *module = module_with_probe(id);
	const struct patch *patches;

	if (!module || atomic_exchange(&vsperf_unforked.thinning_lock, 1))
		return;
	patches = plan_patches(module->plan);
	for (uint64_t i = 0; i < module->plan->patches && !module->cannot_be_thinned; i++) {
		uint32_t other = patches[i].id;

		if (other < arena_functions_used(&vsperf_runtime.arena) &&
		    vsperf_runtime.arena.functions[other].wish)
			module->cannot_be_thinned =
				!vsperf_arch_unpatch(&patches[i], module->bias, module->stubs.start,
						     module->has_writable_code,
						     vsperf_runtime.arena.functions[other].wish);
	}
	vsperf_unforked.thinning_lock = 0;
}

static int find_first_copy(struct dl_phdr_info *info, size_t size, void *result)
{
	uint64_t bytes;
	const void *version = vsperf_find_note(info, "vsperf", NOTE_RUNTIME, &bytes);

	(void)size;
	*(const void **)result = version;
	return version != NULL;
}

bool vsperf_is_second_copy(void)
{
	const void *first = NULL;

	/* This copy may be in another namespace, which is all that dl_iterate_phdr shows it. */
	vsperf_loader_each(false, find_first_copy, &first);
	if (!first)
		dl_iterate_phdr(find_first_copy, &first);
	return first && first != &runtime_note.version;
}

static uint64_t mix(uint64_t hash, uint8_t byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static void describe(const struct dl_phdr_info *info, struct module *module,
		     struct message_module *message)
{
	const uint8_t *id =
		vsperf_find_note(info, "GNU", NT_GNU_BUILD_ID, &message->build_id_bytes);
	uintptr_t end = 0;

	module->start = UINTPTR_MAX;
	module->bias = info->dlpi_addr;
	module->segments = info->dlpi_phdr;
	module->segment_count = info->dlpi_phnum;
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && start < module->start) {
			module->start = start;
			message->first_mapping_bytes = page_end(start + segment->p_filesz) - start;
		}
		if (segment->p_type == PT_LOAD && start + segment->p_memsz > end)
			end = start + segment->p_memsz;
		module->has_writable_code |=
			segment->p_type == PT_LOAD && !(~segment->p_flags & (PF_W | PF_X));
	}
	module->end = end;
	message->address = module->start;

	if (!id || message->build_id_bytes > BUILD_ID_MAX_BYTES)
		message->build_id_bytes = 0;
	for (uint64_t i = 0; i < message->build_id_bytes; i++)
		module->fingerprint = mix(module->fingerprint, message->build_id[i] = id[i]);
	for (const char *name = info->dlpi_name; name && *name; name++)
		module->fingerprint = mix(module->fingerprint, (uint8_t)*name);
}

static void drop(struct module *module)
{
	vsperf_arch_forget_callers(module->start, module->end);
	module->end = 0;
	modules.unloads++;
	if (module->stubs.size)
		vsperf_unmap_stubs(module->stubs, module->plan);
	module->stubs.size = 0;
	if (module->plan)
		vsperf_view_close(module->plan, plan_bytes(module->plan));
	module->plan = NULL;
	each_module(other)
		if (other->stubs.size)
			vsperf_clear_caches(other->stubs, other->plan);
	modules.forget();
}

/* One pass over the loader's lists. */
struct scan {
	uint32_t next; /* the entry that the next module most likely has */
	bool is_foreign, has_unloads;
	bool sees_only_new;
};

static struct module *find_entry(const struct scan *scan, const struct module *wanted)
{
	for (uint32_t i = 0, count = modules.all.count; i < count; i++) {
		uint32_t at = scan->next + i;
		struct module *module = &modules.all.items[at < count ? at : at - count];

		if (module->start == wanted->start && module->end == wanted->end &&
		    module->fingerprint == wanted->fingerprint)
			return module;
	}
	return NULL;
}

/* A free entry, after dropping any that the module has replaced. NULL for lack of memory. */
static struct module *make_room(const struct scan *scan, const struct module *wanted)
{
	struct module *vacant = NULL;

	for (uint32_t i = 0; !scan->sees_only_new && i < modules.all.count; i++) {
		struct module *module = &modules.all.items[i];

		if (module->start < wanted->end && wanted->start < module->end)
			drop(module);
		if (!module->end)
			vacant = module;
	}
	if (vacant && (modules.all.count == modules.all.capacity ||
		       vacant == &modules.all.items[modules.all.count - 1]))
		return vacant;
	return growing_reserve(modules.all) ? &modules.all.items[modules.all.count++] : NULL;
}

/* NULL if the module is to have no probes, or they cannot be mapped. */
static const struct plan *fetch_plan(uint32_t id)
{
	const struct arena *arena = &vsperf_runtime.arena;
	uint32_t offset = vsperf_ring_ask(MESSAGE_PLAN, &id, sizeof(id));
	uint32_t functions =
		at_most(FIRST_FUNCTION + arena->header->functions_used, arena->layout.functions);
	const struct plan *head =
		offset ? vsperf_view_open(PART_PLANS, offset, sizeof(*head)) : NULL;
	const struct plan *plan =
		head && arena_reach(arena, TABLE_FUNCTIONS, functions) == functions ?
			vsperf_view_open(PART_PLANS, offset, plan_bytes(head)) :
			NULL;

	if (offset && !plan)
		arena->header->omissions[OMITTED_LOST_PROBES] += head ? head->patches : 1;
	vsperf_view_close(head, sizeof(*head));
	return plan;
}

static bool is_unpatched(const struct module *module)
{
	const struct patch *first = plan_patches(module->plan);
	const uint8_t *code = (const uint8_t *)(module->bias + first->address);

	for (int i = 0; i < first->size; i++)
		if (code[i] != first->original[i])
			return false;
	return true;
}

static void put_probes(const struct dl_phdr_info *info, struct module *module)
{
	if (!module->plan)
		module->plan = fetch_plan(module->id);
	if (module->plan && (!module->stubs.size || is_unpatched(module)))
		module->stubs = vsperf_apply_plan(
			info, (struct mapping){ module->start, module->end - module->start },
			module->plan, module->id);
}

/* With perf events, the kernel tells the monitor this. */
static void send_mapping(const struct module *module)
{
	const struct message_mapping mapping = {
		module->start, module->end - module->start, module->bias, module->id,
		module->start == getauxval(AT_SYSINFO_EHDR) ? MAPPING_VDSO : MAPPING_MODULE
	};

	vsperf_ring_send(MESSAGE_MAPPING, &mapping, sizeof(mapping));
}

/* For a monitor that may not look into this process. */
static const char *path_of(const struct dl_phdr_info *info)
{
	static char path[MESSAGE_MAX_BYTES];
	const char *name = *info->dlpi_name ? info->dlpi_name : (const char *)getauxval(AT_EXECFN);
	long length = name && *name != '/' ? system_call(SYS_getcwd, path, sizeof(path)) : 0;

	if (length <= 0 || (size_t)length + string_length(name) >= sizeof(path))
		return name;
	path[length - 1] = '/';
	string_put(path + length, name);
	return path;
}

static struct module *add(const struct scan *scan, const struct dl_phdr_info *info,
			  struct module found, const struct message_module *message)
{
	struct module *module = make_room(scan, &found);
	uintptr_t end = found.end;

	if (!module)
		return NULL;
	found.id = vsperf_ring_ask_with(MESSAGE_MODULE, message, sizeof(*message), path_of(info));
	found.end = 0;
	*module = found;
	module->end = end;
	if (vsperf_runtime.arena.layout.timer_ns)
		send_mapping(module);
	return module;
}

static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
	struct scan *scan = context;
	struct module *module =
		scan->next < modules.all.count ? &modules.all.items[scan->next] : NULL;

	(void)size;
	if (scan->has_unloads || !module || !module->end || module->segments != info->dlpi_phdr) {
		struct message_module message = { 0 };
		struct module found = { .is_foreign = scan->is_foreign };

		describe(info, &found, &message);
		module = found.end && !scan->sees_only_new ? find_entry(scan, &found) : NULL;
		if (found.end && !module)
			module = add(scan, info, found, &message);
		if (!module)
			return 0;
		module->segments = info->dlpi_phdr;
	}
	module->seen = !scan->sees_only_new;
	scan->next = (uint32_t)(module - modules.all.items) + 1;
	return 0;
}

static bool lists_modules(void *unused, const struct import_slot *slot)
{
	(void)unused;
	return string_equals(slot->name, "dl_iterate_phdr");
}

/* An unwinder that looks only in its own namespace would not find the return sites. */
static int find_blind_unwinder(struct dl_phdr_info *info, size_t size, void *found)
{
	(void)size;
	return *(bool *)found = vsperf_each_import(info, lists_modules, NULL);
}

static void redirect_new(void)
{
	while (modules.first_fresh < modules.all.count) {
		struct module *module = &modules.all.items[modules.first_fresh++];
		struct dl_phdr_info info;
		bool is_unsafe = false;

		if (!module->end || module->redirected)
			continue;
		info = (struct dl_phdr_info){ module->bias, "", module->segments,
					      module->segment_count };
		vsperf_redirect_imports(&info, module->is_foreign);
		if (module->is_foreign)
			vsperf_loader_each(true, find_blind_unwinder, &is_unsafe);
		if (module->id && !is_unsafe)
			put_probes(&info, module);
		module->redirected = true;
	}
}

static void scan_all(uint64_t unloads)
{
	struct scan scan = { .has_unloads = unloads != modules.unloads_at_scan };

	dl_iterate_phdr(visit, &scan);
	scan.is_foreign = true;
	vsperf_loader_each(true, visit, &scan);
	each_module(module) {
		if (module->end && !module->seen)
			drop(module);
		module->seen = false;
	}
	/* A module that came back to the same place unseen looks unchanged, but is fresh. */
	if (modules.unloads < unloads)
		each_module(module)
			module->redirected = false;
	modules.unloads = modules.unloads_at_scan = unloads;
	modules.first_fresh = 0;
	modules.last = NULL;
	vsperf_loader_each_after(&modules.last, NULL, NULL);
}

/* The loader's count of unloads is wrong once there is a second namespace. */
static int scan_locked(struct dl_phdr_info *info, size_t size, void *redirect)
{
	uint32_t foreign = vsperf_loader_each(true, NULL, NULL);
	uint64_t unloads =
		foreign ? info->dlpi_adds - foreign - vsperf_loader_each(false, NULL, NULL) :
			  info->dlpi_subs;
	uint64_t changes = info->dlpi_adds + unloads + 1;
	struct scan only_new = { modules.all.count, .sees_only_new = true };

	(void)size;
	/* A plan may depend on the other modules, so the monitor hears of them all first. */
	if (changes != modules.changes &&
	    (foreign || unloads != modules.unloads_at_scan ||
	     !vsperf_loader_each_after(&modules.last, visit, &only_new)))
		scan_all(unloads);
	modules.changes = changes;
	if (*(bool *)redirect)
		redirect_new();
	return 1;
}

void vsperf_modules_scan(bool redirect)
{
	dl_iterate_phdr(scan_locked, &redirect);
}
