/* The state of a trace while it is being opened. */
#ifndef REPORT_TRACE_LOADER_H
#define REPORT_TRACE_LOADER_H

#include "report/trace/trace.h"

/* A function as one file defines it. Its module is an index of the loader's. */
struct loaded_function {
	struct trace_function function;
	uint32_t id;
};

struct symbol_source {
	const char *build_id, *path;
	struct symbols *symbols; /* NULL if none was found */
};

struct loader {
	struct trace *trace;
	struct filter symbol_paths;
	ARRAY(struct symbol_source) symbol_sources;
	struct pool module_keys, function_keys; /* numbered as the trace's, less function 0 */
	struct map file_of_session;		/* from 1, by the number of its id as text */
	struct map path_of_build; /* from a build id's text to a module's index plus 1 */
	bool failed;		  /* for lack of memory; what is loaded after that is dropped */

	/* The rest is about the file being read. Maps lead from its ids to an index plus 1. */
	uint32_t index;
	struct trace_file *file;
	struct map process_of_id, thread_of_id, module_of_id, function_of_id;
	ARRAY(struct trace_module) modules;
	ARRAY(struct loaded_function) functions;
	ARRAY(struct vsp_calibration) calibrations;
	ARRAY(uint32_t) path; /* of nodes, in a summary's tree */
	bool is_unsound;      /* a summary's records do not fit together */
};

/* loader.c */
const char *loader_keep(struct loader *loader, struct vsp_text text);
void loader_take(struct loader *loader, const struct vsp_record *record);
/* The index of the thread with the file's id, or NO_INDEX for lack of memory. */
uint32_t loader_thread(struct loader *loader, uint64_t id);
void loader_end_file(struct loader *loader);
/* Put all files on their time lines, and everything in order. */
void loader_finish(struct loader *loader);
void loader_release(struct loader *loader);

/* identities.c: add the file's modules and functions to the trace's; then order those. */
void identities_add(struct loader *loader);
void identities_finish(struct loader *loader);

/* naming.c: give the file's functions what the symbol paths have for them. */
void naming_apply(struct loader *loader);
void naming_release(struct loader *loader);

/* stored.c: the records of a summary. */
void stored_take(struct loader *loader, const struct vsp_record *record);

#endif
