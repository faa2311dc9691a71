/*
 * The session's modules and functions. Turns the runtime's function ids into the file's, and
 * defines modules and functions there as they are met.
 */
#ifndef COLLECTOR_MONITOR_CATALOG_CATALOG_H
#define COLLECTOR_MONITOR_CATALOG_CATALOG_H

#include "collector/monitor/catalog/exports.h"
#include "collector/monitor/file/recorder.h"
#include "collector/monitor/os/os.h"
#include "collector/monitor/stacks/ids.h"
#include "collector/protocol/plan.h"
#include "collector/selection/selection.h"
#include "common/pool.h"

struct module {
	struct vsp_module record;
	char *path;
	uint8_t *build_id;
	struct symbols *symbols; /* NULL if the file could not be read */
	const char *refusal;	 /* why it has no binary probes, though it was to get them */
	uint32_t plan;
	struct plan *plan_copy; /* the monitor's own, since the arena's could be damaged */
	struct map probed;	/* the addresses of its functions that have probes or counters */
	struct map loose_calls; /* as counting.h describes */
	uint32_t begins_off;	/* the levels that the triggers it carries start */
	struct probe_choices choices;
	struct exports exports;
	enum call_source runs;	 /* the managed code that it is the runtime of, or 0 */
	enum call_source starts; /* the same, if it is a program that only starts that runtime */
	bool is_named;		 /* by the user, as the program or with /module */
	bool is_announced;	 /* by the runtime */
	bool is_wanted;		 /* a process that has left was to have probes in it */
	bool went_unannounced;	 /* in some process */
	bool is_program, is_instrumented, planned, warned;
	bool has_leaps_planned;	      /* and no other probes */
	bool has_allocator_planned;   /* likewise */
	bool has_unwatched_allocator; /* and that has been said */
};

/* A function with machine code, as opposed to a token. */
struct native {
	uint32_t id; /* the file's */
	uint64_t module, address;
	char *name;
	const char *symbol;
	uint32_t source;
	enum vsp_function_state state;
	uint64_t state_ns;
};

/* What is known of managed runtimes. The sets have a bit for each one's source. */
struct runtimes {
	uint32_t seen;
	uint32_t answered; /* its adapter has said something */
	uint32_t traced;
	uint64_t open_offers; /* of an adapter, that a runtime has yet to take */
	struct pool troubles; /* the notices that have been given */
	bool has_own_code;    /* some module is a runtime, or starts one */
};

struct catalog {
	struct recorder *recorder;
	struct selection *selection;
	const struct os *os;
	const struct arena *arena;
	ARRAY(struct module) modules; /* the runtime knows each by its index plus 1 */
	struct pool module_keys;      /* numbered alike */
	struct function_ids ids;
	struct map origins; /* from a module's number and an address to the file's id */
	uint64_t plan_bytes;
	ARRAY(struct native) natives; /* by id */
	size_t located;		      /* how many of them have had their source lines looked up */
	uint64_t probed_modules, functions, selected;
	uint64_t removed; /* functions that have lost their probes */
	/* The programs that the user launched or attached to, probed wherever they lie. */
	ARRAY(char *) launched;
	uint32_t vdso;		/* its number, once it has one */
	struct pool generators; /* the names of programs that have made code as they ran */
	struct runtimes runtimes;
	ARRAY(struct signature) signatures; /* of the functions that are captured */
	struct map signature_numbers;	    /* from the runtime's id to an index plus 1 */
	bool watches_allocator;
	bool has_tokens;
	bool attaches; /* plans are to suit code that is running already */
};

void catalog_init(struct catalog *catalog, struct recorder *recorder, struct selection *selection,
		  const struct os *os);
void catalog_release(struct catalog *catalog);

/* NULL for a number that is none of the catalog's. */
static inline struct module *catalog_module_numbered(const struct catalog *catalog, uint64_t number)
{
	return number - 1 < catalog->modules.count ? &catalog->modules.items[number - 1] : NULL;
}

/* module may be NULL. */
void module_names(const struct module *module, uint64_t address, struct names *names);

/* The id for the runtime to use for a module that a thread has loaded, or 0 if it has no file. */
uint32_t catalog_module(struct catalog *catalog, uint32_t tid, const struct message_module *loaded,
			const char *own_path);

/* Make ready to probe a module that a thread has, before its runtime asks. */
void catalog_announce(struct catalog *catalog, uint32_t number, uint32_t tid, bool is_program);

/* The same as catalog_module for a file that is open, or with fd -1, one that is not. Takes over
 * path and fd. */
uint32_t catalog_module_file(struct catalog *catalog, char *path, int fd,
			     const struct message_module *loaded);
/* The same for the code that the kernel maps into every process. */
uint32_t catalog_vdso(struct catalog *catalog);

/* Whether it is libvsperf. */
bool module_is_runtime(const struct module *module);
bool module_is_libc(const struct module *module);
bool module_is_loader(const struct module *module);
/* Any of those three, or libpthread: the modules on which probes rest. */
bool module_is_foundation(const struct module *module);
/* The system's debug information is large, and is read only for modules that were asked for. */
bool module_has_sources(const struct module *module);

/* Show the runtime the triggers in the rules from first on. Add the levels that they start. */
void catalog_publish_triggers(struct catalog *catalog, size_t first, uint32_t *begins_off);

/* For a module's planner. */
uint32_t catalog_triggers(struct catalog *catalog, const struct module *module, uint64_t address);
bool catalog_selects(struct catalog *catalog, const struct module *module, uint64_t address);
void catalog_note_probes(struct catalog *catalog, struct module *module, enum vsp_source source);
void catalog_note_hooks(struct catalog *catalog, struct module *module);

/* Warn of specs that have matched nothing. */
void catalog_warn(struct catalog *catalog);

#endif
