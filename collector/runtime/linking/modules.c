/*
 * Keeps the list of loaded modules, and has the monitor open each while its file still exists.
 * Changes are made under the loader's own lock, by working inside dl_iterate_phdr. Probes read the
 * list without it: an entry is valid while its end is not 0.
 */
#include "collector/runtime/linking/modules.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/core/ring.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/imports.h"
#include "collector/runtime/linking/patcher.h"

#include <elf.h>
#include <sys/auxv.h>

enum { MAX_MODULES = 4096, NOTE_RUNTIME = 1 };

struct module {
	uintptr_t start, bias;
	_Atomic uintptr_t end;
	uint64_t fingerprint;
	struct mapping stubs;
	const struct plan *plan;
	uint32_t id;
	bool seen, redirected;
	bool has_writable_code, cannot_be_thinned;
};

static struct {
	struct module items[MAX_MODULES];
	_Atomic uint32_t used;
	uint64_t changes; /* the loader's count of loads and unloads, at the last scan */
	uint64_t unloads; /* its count of unloads that we have accounted for */
	bool redirected;
	void (*forget)(void);
} modules;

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
	for (uint32_t i = 0, used = modules.used; i < used; i++) {
		const struct module *module = &modules.items[i];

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
	for (uint32_t i = 0, used = modules.used; i < used; i++) {
		const struct module *module = &modules.items[i];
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

	for (struct module *module = modules.items; module < modules.items + modules.used;
	     module++) {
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

static const uint8_t *find_note(const struct dl_phdr_info *info, const char *name, uint32_t type,
				uint64_t *size)
{
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t at = info->dlpi_addr + segment->p_vaddr, end = at + segment->p_memsz;
		/* mold mixes notes of both alignments. GNU's that are aligned to 8 need no padding.
		 */
		const uintptr_t round = 3;

		while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) < end) {
			const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
			uintptr_t data = (at + sizeof(*note) + note->n_namesz + round) & ~round;

			at = (data + note->n_descsz + round) & ~round;
			if (at <= end && note->n_type == type && note->n_namesz &&
			    vsperf_same_text((const char *)(note + 1), name)) {
				*size = note->n_descsz;
				return (const uint8_t *)data;
			}
		}
	}
	return NULL;
}

static int find_first_copy(struct dl_phdr_info *info, size_t size, void *result)
{
	uint64_t bytes;
	const void *version = find_note(info, "vsperf", NOTE_RUNTIME, &bytes);

	(void)size;
	*(const void **)result = version;
	return version != NULL;
}

bool vsperf_is_second_copy(void)
{
	const void *first = NULL;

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
	const uint8_t *id = find_note(info, "GNU", NT_GNU_BUILD_ID, &message->build_id_bytes);
	uintptr_t end = 0;

	module->start = UINTPTR_MAX;
	module->bias = info->dlpi_addr;
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && start < module->start)
			module->start = start;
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
	for (const struct module *other = modules.items; other < modules.items + modules.used;
	     other++)
		if (other->stubs.size)
			vsperf_clear_caches(other->stubs, other->plan);
	modules.forget();
}

/* Returns the entry that matches, or else a free one, after dropping any that it has replaced. */
static struct module *find_entry(const struct module *wanted)
{
	struct module *vacant = NULL;

	for (struct module *module = modules.items; module < modules.items + modules.used;
	     module++) {
		if (module->start == wanted->start && module->end == wanted->end &&
		    module->fingerprint == wanted->fingerprint)
			return module;
		if (module->start < wanted->end && wanted->start < module->end)
			drop(module);
		if (!module->end)
			vacant = module;
	}
	return vacant || modules.used == MAX_MODULES ? vacant : &modules.items[modules.used++];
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

static int visit(struct dl_phdr_info *info, size_t size, void *redirect)
{
	struct message_module message = { 0 };
	struct module found = { 0 }, *module;

	(void)size;
	describe(info, &found, &message);
	module = found.end ? find_entry(&found) : NULL;
	if (!module)
		return 0;
	if (!module->end) {
		module->id = vsperf_ring_ask(MESSAGE_MODULE, &message, sizeof(message));
		module->start = found.start;
		module->bias = found.bias;
		module->fingerprint = found.fingerprint;
		module->has_writable_code = found.has_writable_code;
		module->redirected = module->cannot_be_thinned = false;
		module->end = found.end;
		if (vsperf_runtime.arena.layout.timer_ns)
			send_mapping(module);
	}
	if (*(bool *)redirect && !module->redirected) {
		vsperf_redirect_imports(info);
		if (module->id)
			put_probes(info, module);
		module->redirected = true;
	}
	module->seen = true;
	return 0;
}

static int scan_locked(struct dl_phdr_info *info, size_t size, void *redirect)
{
	uint64_t changes = info->dlpi_adds + info->dlpi_subs + 1;

	(void)size;
	if (changes == modules.changes && (modules.redirected || !*(bool *)redirect))
		return 1;
	modules.changes = changes;
	modules.redirected = *(bool *)redirect;
	for (uint32_t i = 0; i < modules.used; i++)
		modules.items[i].seen = false;
	/* A plan may depend on the other modules, so the monitor hears of them all first. */
	dl_iterate_phdr(visit, &(bool){ false });
	for (uint32_t i = 0; i < modules.used; i++)
		if (modules.items[i].end && !modules.items[i].seen)
			drop(&modules.items[i]);
	/* A module that came back to the same place unseen looks unchanged, but is fresh. */
	for (uint32_t i = 0; modules.unloads < info->dlpi_subs && i < modules.used; i++)
		modules.items[i].redirected = false;
	modules.unloads = info->dlpi_subs;
	if (modules.redirected)
		dl_iterate_phdr(visit, redirect);
	return 1;
}

void vsperf_modules_scan(bool redirect)
{
	dl_iterate_phdr(scan_locked, &redirect);
}
