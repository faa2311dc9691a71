/* Brings the list of modules up to date, and has the monitor open each while its file still exists.
 */
#include "collector/runtime/linking/scan.h"

#include "collector/runtime/core/ring.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/imports.h"
#include "collector/runtime/linking/loader.h"
#include "collector/runtime/linking/withdrawal.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

static struct {
	uint64_t changes, unloads_at_scan; /* the loader's counts, at the last scan */
	uint64_t unloads;		   /* those that have been accounted for */
	const struct link_map *last;	   /* the end of the loader's list then, or NULL */
	uint32_t first_fresh; /* no earlier entry waits for its imports to be redirected */
	void (*forget)(void);
	void (*meet)(const struct dl_phdr_info *module, bool is_first_scan);
	bool has_redirected;
} scans;

/* One pass over the loader's lists. */
struct scan {
	uint32_t next; /* the entry that the next module most likely has */
	bool is_foreign, has_unloads;
	bool sees_only_new;
};

static void drop(struct module *module)
{
	vsperf_module_drop(module);
	scans.unloads++;
	scans.forget();
}

void vsperf_scan_init(void (*forget)(void), void (*meet)(const struct dl_phdr_info *, bool))
{
	scans = (__typeof__(scans)){ .forget = forget, .meet = meet };
}

static uint64_t mix(uint64_t hash, uint8_t byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static void describe(const struct dl_phdr_info *info, struct module *module,
		     struct message_module *message)
{
	uint64_t id_bytes = 0;
	const uint8_t *id = vsperf_find_note(info, "GNU", NT_GNU_BUILD_ID, &id_bytes);
	uintptr_t end = 0;

	message->build_id_bytes = (uint32_t)id_bytes;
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
	message->bytes = end - module->start;

	if (!id || message->build_id_bytes > BUILD_ID_MAX_BYTES)
		message->build_id_bytes = 0;
	for (uint64_t i = 0; i < message->build_id_bytes; i++)
		module->fingerprint = mix(module->fingerprint, message->build_id[i] = id[i]);
	for (const char *name = info->dlpi_name; name && *name; name++)
		module->fingerprint = mix(module->fingerprint, (uint8_t)*name);
}

static struct module *find_entry(const struct scan *scan, const struct module *wanted)
{
	for (uint32_t i = 0, count = vsperf_modules.all.count; i < count; i++) {
		uint32_t at = scan->next + i;
		struct module *module = &vsperf_modules.all.items[at < count ? at : at - count];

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

	for (uint32_t i = 0; !scan->sees_only_new && i < vsperf_modules.all.count; i++) {
		struct module *module = &vsperf_modules.all.items[i];

		if (module->start < wanted->end && wanted->start < module->end)
			drop(module);
		if (!module->end)
			vacant = module;
	}
	if (vacant && (vsperf_modules.all.count == vsperf_modules.all.capacity ||
		       vacant == &vsperf_modules.all.items[vsperf_modules.all.count - 1]))
		return vacant;
	return growing_reserve(vsperf_modules.all) ?
		       &vsperf_modules.all.items[vsperf_modules.all.count++] :
		       NULL;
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
	struct module *module = scan->next < vsperf_modules.all.count ?
					&vsperf_modules.all.items[scan->next] :
					NULL;

	(void)size;
	if (scan->has_unloads || !module || !module->end || module->segments != info->dlpi_phdr) {
		struct message_module message = { .is_program = (uintptr_t)info->dlpi_phdr ==
								getauxval(AT_PHDR) };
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
	scan->next = (uint32_t)(module - vsperf_modules.all.items) + 1;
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
	while (scans.first_fresh < vsperf_modules.all.count) {
		struct module *module = &vsperf_modules.all.items[scans.first_fresh++];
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
			vsperf_module_put_probes(&info, module);
		if (!module->is_foreign && !module->is_met)
			scans.meet(&info, !scans.has_redirected);
		module->redirected = module->is_met = true;
	}
	scans.has_redirected = true;
}

static void scan_all(uint64_t unloads)
{
	struct scan scan = { .has_unloads = unloads != scans.unloads_at_scan };

	dl_iterate_phdr(visit, &scan);
	scan.is_foreign = true;
	vsperf_loader_each(true, visit, &scan);
	each_module(module) {
		if (module->end && !module->seen)
			drop(module);
		module->seen = false;
	}
	/* A module that came back to the same place unseen looks unchanged, but is fresh. */
	if (scans.unloads < unloads)
		each_module(module)
			module->redirected = false;
	scans.unloads = scans.unloads_at_scan = unloads;
	scans.first_fresh = 0;
	scans.last = NULL;
	vsperf_loader_each_after(&scans.last, NULL, NULL);
}

/* The loader's count of unloads is wrong once there is a second namespace. */
static int scan_locked(struct dl_phdr_info *info, size_t size, void *redirect)
{
	uint32_t foreign = vsperf_loader_each(true, NULL, NULL);
	uint64_t unloads =
		foreign ? info->dlpi_adds - foreign - vsperf_loader_each(false, NULL, NULL) :
			  info->dlpi_subs;
	uint64_t changes = info->dlpi_adds + unloads + 1;
	struct scan only_new = { vsperf_modules.all.count, .sees_only_new = true };

	(void)size;
	if (!scans.changes)
		scans.unloads = unloads;
	/* A plan may depend on the other modules, so the monitor hears of them all first. */
	if (changes != scans.changes && (foreign || unloads != scans.unloads_at_scan ||
					 !vsperf_loader_each_after(&scans.last, visit, &only_new)))
		scan_all(unloads);
	scans.changes = changes;
	if (*(bool *)redirect)
		redirect_new();
	return 1;
}

void vsperf_scan_modules(bool redirect)
{
	dl_iterate_phdr(scan_locked, &redirect);
}

/* Scans only if no module has been added since *loads was read, and reads that again. */
static int scan_if_settled(struct dl_phdr_info *info, size_t size, void *loads)
{
	bool is_settled = info->dlpi_adds == *(uint64_t *)loads;

	*(uint64_t *)loads = info->dlpi_adds;
	return is_settled ? scan_locked(info, size, &(bool){ true }) : -1;
}

/* dladdr waits for any dlopen that has begun, whose modules may not be relocated yet. */
void vsperf_scan_running_modules(void)
{
	__typeof__(&dladdr) look_up = (__typeof__(&dladdr))vsperf_dynamic_search("dladdr", NULL);
	uint64_t loads = UINT64_MAX;
	Dl_info unused;

	while (dl_iterate_phdr(scan_if_settled, &loads) < 0)
		if (look_up)
			look_up(NULL, &unused);
}

static int withdraw_from(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct module found = { 0 }, *module;

	(void)size;
	(void)unused;
	describe(info, &found, &(struct message_module){ 0 });
	module = found.end ? find_entry(&(struct scan){ 0 }, &found) : NULL;
	if (module) {
		module->segments = info->dlpi_phdr;
		vsperf_module_withdraw(module);
	}
	return 0;
}

static int withdraw_locked(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)info;
	(void)size;
	dl_iterate_phdr(withdraw_from, unused);
	vsperf_loader_each(true, withdraw_from, unused);
	return 1;
}

void vsperf_scan_withdraw(void)
{
	dl_iterate_phdr(withdraw_locked, NULL);
}
