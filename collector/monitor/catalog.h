/* Turns the runtime's function ids into the file's, defining modules and functions as it goes. */
#ifndef MONITOR_CATALOG_H
#define MONITOR_CATALOG_H

#include "collector/instrument/selection.h"
#include "collector/monitor/recorder.h"
#include "collector/shared/arena.h"
#include "common/pool.h"

#define FUNCTION_EXCLUDED UINT32_MAX
/* Added to the id of a function whose later part this is, which the compiler has split off. */
#define FUNCTION_PART (UINT32_C(1) << 31)

struct module {
	struct vsp_module record;
	char *path;
	uint8_t *build_id;
	struct symbols *symbols; /* NULL if the file could not be read */
	const char *refusal;	 /* why it has no binary probes, though it was to get them */
	uint32_t plan;
	uint32_t begins_off; /* the levels that the triggers it carries start */
	struct probe_choices choices;
	struct pool exports; /* the names of its global functions, once they have been needed */
	ARRAY(uint64_t) export_addresses;
	bool is_program, is_instrumented, planned, warned;
};

struct native {
	uint32_t id; /* the file's */
	uint64_t module, address;
	char *name;
	const char *symbol;
	uint32_t source;
	uint64_t removed_ns; /* 0 while it has its probes */
};

struct catalog {
	struct recorder *recorder;
	struct selection *selection;
	const struct arena *arena;
	ARRAY(struct module) modules; /* the runtime knows each by its index plus 1 */
	struct pool module_keys;      /* numbered alike */
	/* By the runtime's id. The file's id is 0 until resolved, for tokens, and for another
	 * source. */
	uint32_t *hook_ids, *binary_ids;
	uint8_t *sources;
	struct map origins; /* from a module's number and an address to the file's id */
	uint64_t plan_bytes;
	ARRAY(struct native) natives; /* by id */
	size_t located;		      /* how many of them have had their source lines looked up */
	uint64_t probed_modules, functions, selected, removed;
	bool has_tokens;
};

void catalog_init(struct catalog *catalog, struct recorder *recorder, struct selection *selection,
		  const struct arena *arena);
void catalog_release(struct catalog *catalog);

/* The id for the runtime to use for a module that pid has loaded, or 0 if it has no file. */
uint32_t catalog_module(struct catalog *catalog, uint32_t pid, const struct message_module *loaded);

/* The file's id for a native function, or FUNCTION_EXCLUDED. */
uint32_t catalog_function(struct catalog *catalog, uint32_t id, const struct function_entry *entry);

/* Show the runtime the triggers among the rules from first on, and add the levels that they start.
 */
void catalog_publish_triggers(struct catalog *catalog, size_t first, uint32_t *begins_off);

/* For a module's planner. */
uint32_t catalog_triggers(struct catalog *catalog, const struct module *module, uint64_t address);
bool catalog_selects(struct catalog *catalog, const struct module *module, uint64_t address);
void catalog_skipped(struct catalog *catalog, const struct function_entry *entry,
		     const char *reason);
void catalog_note_probes(struct catalog *catalog, struct module *module, enum vsp_source source);

/* A native function, by the file's id, has no probes from this time on. */
void catalog_note_removed(struct catalog *catalog, uint32_t id, uint64_t time_ns);

/* Add the source lines. Reading them is slow, so this is for when no program could be held up. */
void catalog_locate(struct catalog *catalog);

/* Warn of modules that could not be probed, and of specs that have matched nothing. */
void catalog_warn(struct catalog *catalog);

#endif
