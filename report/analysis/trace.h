/*
 * An open .vsp: its definitions, its marks and the list of its event chunks.
 *
 * Things are referred to by index here, not by the file's ids, and every index is valid whatever
 * the file holds: what is used but not defined gets a stand-in. Like all of the analysis, this
 * never prints or exits.
 */
#ifndef ANALYSIS_TRACE_H
#define ANALYSIS_TRACE_H

#include "common/pool.h"
#include "libvsp/vsp.h"

#define NO_INDEX UINT32_MAX

enum { SOURCES = VSP_SOURCE_BINARY + 1, MAX_FAULTS_KEPT = 5 };

struct trace_process {
	const char *path, *command, *name; /* name is from NameProfile, or empty */
	uint64_t pid, begin_ns, end_ns, ending, code;
};

struct trace_thread {
	const char *kernel_name, *name;
	uint32_t process;
	uint64_t tid, begin_ns, end_ns, unwound;
};

struct trace_module {
	const char *path;
	uint64_t source, functions, selected;
	uint32_t ordinal; /* from 1; modules with one path share it */
};

struct trace_function {
	const char *name, *file, *module_path;
	uint64_t line, address;
	uint32_t module, source; /* module may be NO_INDEX */
	uint32_t id;		 /* the file's */
	bool skipped;		 /* it could not be given a probe */
};

struct trace_mark {
	const char *text;
	uint64_t time_ns, sequence;
	int64_t marker;
	uint32_t origin;
};

struct trace_notice {
	const char *text;
	uint64_t kind;
};

struct trace_property {
	const char *key, *value;
};

/* What one call's probes cost: inside the call, in its caller, and how unsure the sum is. */
struct probe_cost {
	uint64_t inner_ps, outer_ps, error_ps;
};

/* Parts of a file that could not be read. Start from zeroes. */
struct faults {
	uint64_t count;
	struct vsp_error first[MAX_FAULTS_KEPT]; /* by offset */
};

struct trace {
	struct vsp_reader *reader;
	struct pool strings;
	ARRAY(struct trace_process) processes;
	ARRAY(struct trace_thread) threads;
	ARRAY(struct trace_module) modules;
	/* One for each function, however many ids it has. Ordered by module and name. */
	ARRAY(struct trace_function) functions;
	ARRAY(struct trace_mark) marks; /* by time */
	ARRAY(struct trace_notice) notices;
	ARRAY(struct trace_property) properties;
	ARRAY(struct vsp_chunk) chunks; /* by thread and ordinal; thread is an index */
	struct map function_of_id;	/* to an index plus 1 */
	struct probe_cost costs[SOURCES];
	const char *name; /* of the run */
	uint64_t end_ns, start_realtime_ns, skipped_functions;
	struct faults faults;
};

/* Damage is no error: it is passed over, and listed in faults. */
enum vsp_status trace_open(struct trace **out, const char *path, struct vsp_error *error);
void trace_close(struct trace *trace);

/* The last value of a property, or the empty string. */
const char *trace_property(const struct trace *trace, const char *key);

/* The index of the function with the file's id. Index 0 stands for those that are not defined. */
static inline uint32_t trace_function(const struct trace *trace, uint32_t id)
{
	uint32_t number = map_get(&trace->function_of_id, id);

	return number ? number - 1 : 0;
}

void faults_add(struct faults *faults, const struct vsp_error *fault);
void faults_merge(struct faults *into, const struct faults *from);

/* Sets error and returns VSP_NO_MEMORY. */
enum vsp_status no_memory(struct vsp_error *error);

#endif
