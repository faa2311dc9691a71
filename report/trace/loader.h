/* The state of a trace while it is being opened. */
#ifndef REPORT_TRACE_LOADER_H
#define REPORT_TRACE_LOADER_H

#include "common/memory.h"
#include "common/symbols/search.h"
#include "report/trace/trace.h"

/* A function as one file defines it. Its module is an index of the loader's. */
struct loaded_function {
	struct trace_function function;
	uint32_t id;
};

struct loaded_subject {
	struct trace_subject subject;
	uint32_t id;
};

struct loader {
	struct trace *trace;
	struct symbol_search symbol_search;
	struct pool module_keys, function_keys; /* numbered as the trace's, less function 0 */
	struct pool subject_keys;		/* numbered as the trace's subjects */
	struct map file_of_session;		/* from 1, by the number of its id as text */
	struct map path_of_build; /* from a build id's text to a module's index plus 1 */
	bool failed;		  /* for lack of memory; what is loaded after that is dropped */
	struct memory_room room;
	uint64_t sums; /* records of .vsps files */
	bool is_too_large;

	/* The rest is about the file being read. Maps lead from its ids to an index plus 1. */
	uint32_t index;
	struct trace_file *file;
	struct map process_of_id, thread_of_id, module_of_id, function_of_id;
	ARRAY(struct trace_module) modules;
	ARRAY(struct loaded_function) functions;
	ARRAY(struct vsp_calibration) calibrations;
	struct map subject_of_id;
	ARRAY(struct loaded_subject) subjects;
	size_t first_line;  /* of the trace's; from there on, they have ids for functions */
	size_t first_alias; /* likewise */
	size_t vsps_depth;  /* in a .vsps: the deepest level at which the next node may lie */
	bool is_unsound;    /* the records of a .vsps do not fit together */
};

/* The trace's own copy of a text. Equal texts are one string. */
const char *loader_keep(struct loader *loader, struct vsp_text text);
/* Drop what is about the file that has been read. */
void loader_forget_file(struct loader *loader);
/* Whether there is memory for a report on what has been loaded. Sets is_too_large if not. */
bool loader_has_room(struct loader *loader);
void loader_release(struct loader *loader);

#endif
