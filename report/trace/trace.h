/*
 * A trace is one or more open files as one: their definitions, their marks and the list of their
 * event chunks.
 *
 * Things are referred to by index here, not by a file's ids, and every index is valid whatever the
 * files hold: what is used but not defined gets a stand-in. Files from one boot of one host share a
 * time line. All times here lie on it, except those of chunks and events, which count from their
 * file's start. Like all of the analysis, this never prints or exits.
 */
#ifndef REPORT_TRACE_TRACE_H
#define REPORT_TRACE_TRACE_H

#include "common/pool.h"
#include "common/query/spans.h"
#include "libvsp/sources.h"
#include "libvsp/vsp.h"
#include "report/trace/faults.h"
#include "report/trace/query.h"

/* How a run was recorded. In the last two, times come from samples. */
enum recording_mode { RECORDED_TRACE, RECORDED_COUNT, RECORDED_SAMPLE };

/* As /mode spells them. The list ends in NULL. */
extern const char *const recording_words[];

struct trace_process {
	const char *path, *command, *name; /* name is from NameProfile, or empty */
	uint64_t pid, begin_ns, end_ns, ending, code;
	uint64_t cpu_ns, peak_bytes; /* its own; 0 if unknown */
	uint32_t file;
	uint32_t parent; /* an earlier index, or NO_INDEX */
};

struct trace_thread {
	const char *kernel_name, *name;
	uint32_t process, file;
	uint64_t tid, begin_ns, end_ns, unwound;
};

struct trace_module {
	const char *path;
	const char *build_id;	 /* in hexadecimal, or empty */
	const char *symbol_file; /* where its missing names or lines were found, or NULL */
	uint64_t source, functions, selected;
	uint32_t ordinal; /* from 1; modules with one path share it */
	bool has_sources; /* some of its functions were recorded with a source file */
	bool lacks_names; /* some of its functions are known only by address */
};

/* An address in a report has its module's ordinal above so many bits. */
enum { ADDRESS_BITS = 48 };

/* Another name for a function's code, as when a linker has folded identical functions into one. */
struct trace_alias {
	uint32_t function;
	const char *name;
};

struct trace_function {
	const char *name, *file, *module_path;
	uint64_t line, link_address;
	uint64_t address;	 /* as reports show it, with its module's ordinal */
	uint32_t module, source; /* module may be NO_INDEX */
	const struct trace_alias *aliases;
	uint32_t alias_count;
	uint64_t removed_ns; /* when its probes were removed, by its file's clock; else 0 */
	bool skipped;	     /* it could not be given a probe */
	bool is_foreign;     /* a system module's, or the standard library's */
	bool is_partial;     /* it lost its counter with its probes, so some calls are missing */
	bool is_sampled;     /* it is seen only in samples */
	bool is_inlined;     /* so is this, and its code is part of the frame before it */
	/* What tells it from others of its name, such as its file; or NULL. */
	const char *distinction;
};

/* Under /justmycode, it has the time of stacks on which no function is the program's own. */
#define SYSTEM_CODE_NAME "[system code]"

/* Where the code at an offset from a function's address comes from. */
struct trace_line {
	uint32_t function;
	int64_t offset;
	const char *file, *inlined; /* inlined is the function that the line is in, or empty */
	const char *own_file;	    /* the function's own text, which calls any inlined code */
	uint64_t line, own_line;
};

/* A lock or a counter. */
struct trace_subject {
	const char *name, *file;
	uint64_t kind, line;
	uint32_t meter; /* of a counter that every file has; else NO_INDEX */
};

/* A measure with a call path of its own. Its time, its subject and its frames are its file's. */
struct trace_charge {
	uint64_t time_ns, count, amount;
	size_t first_frame;
	uint32_t thread, measure, subject, depth;
};

/* What a recording has only if it was asked for it, or is new enough. */
enum recorded {
	RECORDS_ALLOCS = 1,
	RECORDS_LOCKS = 2,
	RECORDS_COUNTERS = 4,
	RECORDS_CAPTURES = 8,
	RECORDS_USAGE = 16, /* the CPU time and the peak memory of processes */
	RECORDS_MEASURES = RECORDS_ALLOCS | RECORDS_LOCKS | RECORDS_COUNTERS,
};

struct trace_mark {
	const char *text;
	uint64_t time_ns, sequence;
	int64_t marker, external;
	uint32_t origin, file;
	uint32_t thread; /* NO_INDEX if no program set it */
};

struct trace_notice {
	const char *text;
	uint64_t kind;
	uint32_t file;
};

struct trace_property {
	const char *key, *value;
	uint32_t file;
};

/* What one call's probes cost: inside the call, in its caller, and how unsure the sum is. */
struct probe_cost {
	uint64_t inner_ps, outer_ps, error_ps;
};

struct vsps_sums;

struct trace_file {
	const char *path;
	const char *name;	   /* of the run, or empty */
	struct vsp_reader *reader; /* NULL if there are too many files to keep them open */
	struct vsp_header header;
	uint32_t timeline;
	uint64_t offset_ns; /* of its start on that time line */
	uint64_t duration_ns, start_realtime_ns;
	uint32_t first_process, first_thread, processes, threads;
	size_t first_chunk, chunks, first_property, properties;
	uint64_t bytes;
	ARRAY(uint32_t) function_of_id;
	struct map subject_of_id;
	size_t first_charge, charges;
	struct probe_cost costs[SOURCES];
	ARRAY(struct vsps_sums *) sums; /* what a .vsps holds in place of events */
	bool is_vsps;
};

struct trace {
	struct pool strings;
	ARRAY(struct trace_file) files;
	ARRAY(uint64_t) timeline_ends;
	ARRAY(struct trace_process) processes;
	ARRAY(struct trace_thread) threads;
	ARRAY(struct trace_module) modules;
	/* One for each function, however many ids it has. Ordered by module and name. */
	ARRAY(struct trace_function) functions;
	uint32_t system_code;		   /* the last function, if any is foreign; else 0 */
	ARRAY(struct trace_alias) aliases; /* by function and name */
	ARRAY(struct trace_line) lines;	   /* by function and offset */
	ARRAY(struct trace_mark) marks;	   /* by time */
	ARRAY(struct trace_subject)
	subjects;		      /* index 0 stands for none, if there are any measures */
	ARRAY(const char *) counters; /* the names of those that every file has */
	ARRAY(struct trace_charge) charges;
	ARRAY(uint32_t) charge_frames;
	ARRAY(struct trace_notice) notices;
	ARRAY(struct trace_property) properties;
	ARRAY(struct vsp_chunk) chunks; /* by thread and ordinal; thread is an index */
	uint64_t end_ns;		/* of the longest time line */
	struct faults faults;
	const char *fetch_problem; /* why the debuginfod servers could not be asked, or NULL */
	size_t removed;		   /* functions whose probes were removed */
	size_t partial;		   /* those of them that lost their counters too */
	size_t recordings;	   /* one for each file, or more for a .vsps of several */
	enum recording_mode mode;  /* of all its files */
	bool has_samples; /* it was recorded with a sampler, as a trace under /maxoverhead is too */
	bool has_vsps;
	unsigned recorded; /* of enum recorded. A measure counts only if every file has it. */
};

struct trace_source {
	struct filter paths;
	struct filter symbol_paths; /* files and directories in which to look for missing names */
	struct progress progress;
	int input_fd; /* what a path of "-" reads */
};

/* Damage is no error: it is passed over, and listed in faults. The paths must outlive the trace. */
enum vsp_status trace_open(struct trace **out, const struct trace_source *source,
			   struct fault *failure);
void trace_close(struct trace *trace);

/* The last value of a property in a file, or the empty string. */
const char *trace_property(const struct trace *trace, uint32_t file, const char *key);

/* Whether "perf", or "timer", took any of its samples. */
bool trace_has_sampler(const struct trace *trace, const char *sampler);

/* NULL if that is not known. */
const struct trace_line *trace_line_at(const struct trace *trace, uint32_t function,
				       int64_t offset);

/* The index of the function with a file's id. Index 0 stands for those that are not defined. */
static inline uint32_t file_function(const struct trace_file *file, uint64_t id)
{
	return id < file->function_of_id.count ? file->function_of_id.items[id] : 0;
}

#endif
