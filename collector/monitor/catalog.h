/* Turns the runtime's function ids into the file's, defining modules and functions as it goes. */
#ifndef MONITOR_CATALOG_H
#define MONITOR_CATALOG_H

#include "collector/instrument/selection.h"
#include "collector/monitor/recorder.h"
#include "collector/shared/arena.h"
#include "common/pool.h"

#define FUNCTION_EXCLUDED UINT32_MAX

struct module {
	struct vsp_module record;
	char *path;
	uint8_t *build_id;
	struct symbols *symbols; /* NULL if the file could not be read */
	bool is_program, warned;
};

struct native {
	uint32_t id; /* the file's */
	uint64_t module, address;
	char *name;
	const char *symbol;
};

struct catalog {
	struct recorder *recorder;
	struct selection *selection;
	const struct arena *arena;
	ARRAY(struct module) modules;	/* the runtime knows each by its index plus 1 */
	struct pool module_keys;	/* numbered alike */
	uint32_t *file_ids;		/* by the runtime's id; 0 until resolved, and for tokens */
	ARRAY(struct native) unlocated; /* whose source lines have not been looked up */
	uint64_t probed_modules, functions, selected;
};

void catalog_init(struct catalog *catalog, struct recorder *recorder, struct selection *selection,
		  const struct arena *arena);
void catalog_release(struct catalog *catalog);

/* The id for the runtime to use for a module that pid has loaded, or 0 if it has no file. */
uint32_t catalog_module(struct catalog *catalog, uint32_t pid, const struct message_module *loaded);

/* The file's id for a native function, or FUNCTION_EXCLUDED. */
uint32_t catalog_function(struct catalog *catalog, uint32_t id, const struct function_entry *entry);

/* Add the source lines. Reading them is slow, so this is for when no program could be held up. */
void catalog_locate(struct catalog *catalog);

/* Warn of specs that have matched nothing. */
void catalog_check_selection(struct catalog *catalog);

#endif
