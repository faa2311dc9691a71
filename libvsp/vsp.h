/*
 * libvsp: writes, reads and validates .vsp trace files. docs/format.md specifies the bytes.
 *
 * The library keeps no global state, never prints and never exits. Every call that can fail
 * returns a status and, unless error is NULL, describes the failure there. One thread at a time
 * may use an object; several decoders may share a reader. Closing or freeing NULL does nothing.
 * Times are nanoseconds from the start of the session.
 */
#ifndef VSP_H
#define VSP_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VSP_API __attribute__((visibility("default")))

enum vsp_status {
	VSP_OK,
	VSP_END,	 /* nothing more to read; not an error */
	VSP_NOT_VSP,	 /* some other kind of file */
	VSP_UNSUPPORTED, /* needs a newer reader */
	VSP_TRUNCATED,
	VSP_CORRUPT, /* the file, or what was given to a writer, breaks a rule */
	VSP_OVER_LIMIT,
	VSP_IO_ERROR,
	VSP_NO_MEMORY
};

/* Whether the fault lies in one part of a file, so that reading can go on after it. */
static inline int vsp_status_is_damage(enum vsp_status status)
{
	return status == VSP_TRUNCATED || status == VSP_CORRUPT || status == VSP_OVER_LIMIT;
}

struct vsp_error {
	enum vsp_status status;
	uint64_t offset;  /* in the file; for vsp_assemble, the line number */
	const char *rule; /* the rule of the specification that is broken, or NULL */
	char message[232];
};

/* Borrowed bytes. They need not be UTF-8 and are not terminated. */
struct vsp_text {
	const char *data;
	size_t size;
};

/* The file header. Start from zeroes: later versions give a meaning to room. */
struct vsp_header {
	uint32_t version; /* of the format that its writer knew; to a writer, 0 is its own */
	uint32_t content; /* 0 for a trace, 1 for a summary of one */
	uint8_t session_id[16];
	uint8_t boot_id[16];
	uint64_t origin_ns; /* CLOCK_MONOTONIC when the session began */
	uint64_t room[4];
};

/*
 * Records: everything but events. Processes, threads, modules, functions and subjects are each
 * numbered from 1 without gaps, and 0 stands for none. A second record with one id replaces the
 * first.
 */

enum vsp_record_type {
	VSP_RECORD_PROPERTY = 1,
	VSP_RECORD_CLOCK,
	VSP_RECORD_CALIBRATION,
	VSP_RECORD_PROCESS,
	VSP_RECORD_PROCESS_END,
	VSP_RECORD_THREAD,
	VSP_RECORD_THREAD_END,
	VSP_RECORD_MODULE,
	VSP_RECORD_FUNCTION,
	VSP_RECORD_ALIAS,
	VSP_RECORD_MARK,
	VSP_RECORD_NAME,
	VSP_RECORD_CONTROL,
	VSP_RECORD_NOTICE,
	VSP_RECORD_LINE = 21,
	VSP_RECORD_SUBJECT = 23,
	VSP_RECORD_CHARGE
};

enum vsp_source {
	VSP_SOURCE_NONE,
	VSP_SOURCE_HOOKS,
	VSP_SOURCE_TOKENS,
	VSP_SOURCE_BINARY,
	VSP_SOURCE_DOTNET,
	VSP_SOURCE_MONO,
	VSP_SOURCE_PYTHON,
};
enum vsp_ending { VSP_ENDING_UNKNOWN, VSP_ENDING_EXITED, VSP_ENDING_KILLED, VSP_ENDING_RUNNING };
enum vsp_mark_origin { VSP_MARK_PROGRAM, VSP_MARK_PROGRAM_AT, VSP_MARK_COMMAND, VSP_MARK_TIMER };

enum vsp_function_state {
	VSP_FUNCTION_PROBED,
	VSP_FUNCTION_SKIPPED,
	VSP_FUNCTION_UNPROBED,
	VSP_FUNCTION_COUNTED, /* from state_ns on, its calls are only counted */
	VSP_FUNCTION_SAMPLED, /* it is seen only in samples, so its calls are unknown */
	VSP_FUNCTION_INLINED  /* the same, and its code is part of the frame before it */
};

enum vsp_notice_kind {
	VSP_NOTICE_WARNING,
	VSP_NOTICE_LOSS,
	VSP_NOTICE_MARKS_RESERVED,
	VSP_NOTICE_MARKS_OFF
};

/* What a call can carry beside its time. Each is a count and an amount. */
enum vsp_measure {
	VSP_MEASURE_NONE,
	VSP_MEASURE_ALLOCATED, /* blocks and bytes */
	VSP_MEASURE_PEAK,      /* those of them that were live when their process had the most */
	VSP_MEASURE_LEAKED,    /* and those that were never freed */
	VSP_MEASURE_LOCK_WAIT, /* waits for a lock, and nanoseconds */
	VSP_MEASURE_LOCK_HELD, /* holds of a lock that others waited for, and their nanoseconds */
	VSP_MEASURE_IDLE_WAIT, /* waits for work, and nanoseconds */
	VSP_MEASURE_COUNTED    /* no count, and a counter's events */
};

enum vsp_subject_kind {
	VSP_SUBJECT_MUTEX,
	VSP_SUBJECT_RWLOCK,
	VSP_SUBJECT_SEMAPHORE,
	VSP_SUBJECT_CONDITION,
	VSP_SUBJECT_COUNTER
};

struct vsp_property {
	struct vsp_text key, value;
};

struct vsp_clock {
	uint64_t time_ns, monotonic_ns, realtime_ns;
};

struct vsp_calibration {
	uint64_t time_ns, source, inner_ps, outer_ps, error_ps;
};

struct vsp_process {
	uint64_t id, time_ns, pid, parent;
	struct vsp_text path, command;
};

struct vsp_process_end {
	uint64_t process, time_ns, ending, code;
	uint64_t cpu_ns, peak_bytes; /* its own, without its children's; 0 if unknown */
};

struct vsp_thread {
	uint64_t id, time_ns, process, tid;
	struct vsp_text kernel_name;
};

struct vsp_thread_end {
	uint64_t thread, time_ns, unwound;
};

struct vsp_module {
	uint64_t id;
	struct vsp_text path, build_id;
	uint64_t source, functions, selected;
};

struct vsp_function {
	uint64_t id, module, address, source;
	struct vsp_text name, symbol, file;
	uint64_t line, state, state_ns;
	struct vsp_text reason;
};

struct vsp_alias {
	uint64_t function;
	struct vsp_text name;
};

struct vsp_mark {
	uint64_t time_ns;
	int64_t marker;
	struct vsp_text text;
	uint64_t thread, origin;
	int64_t external;
};

/* A name or a control change is a thread's, else a process's, else the run's. */
struct vsp_name {
	uint64_t process, thread;
	struct vsp_text text;
};

struct vsp_control {
	uint64_t time_ns, process, thread, on;
};

struct vsp_notice {
	uint64_t time_ns, kind, process, count;
	struct vsp_text text;
};

/* The source of an address that has been sampled. */
struct vsp_line {
	uint64_t function, address;
	struct vsp_text file;
	uint64_t line;
	struct vsp_text inlined;  /* the innermost inlined function that the line is in, if any */
	struct vsp_text own_file; /* then, where the function's own text calls the outermost */
	uint64_t own_line;
};

/* A lock or a counter, which a measure is about. */
struct vsp_subject {
	uint64_t id, kind;
	struct vsp_text name, file;
	uint64_t line;
};

/* A measure that is known only later: it belongs to a call path that a thread had at a time. */
struct vsp_charge {
	uint64_t time_ns, thread, measure, subject, count, amount;
	struct vsp_text frames; /* functions' ids as varints, outermost first */
};

/* Start from zeroes: later versions add fields within room. */
struct vsp_record {
	uint64_t type;
	struct vsp_text extra; /* fields, or a whole record, that this version does not know */
	union {
		uint64_t room[32];
		struct vsp_property property;
		struct vsp_clock clock;
		struct vsp_calibration calibration;
		struct vsp_process process;
		struct vsp_process_end process_end;
		struct vsp_thread thread;
		struct vsp_thread_end thread_end;
		struct vsp_module module;
		struct vsp_function function;
		struct vsp_alias alias;
		struct vsp_mark mark;
		struct vsp_name name;
		struct vsp_control control;
		struct vsp_notice notice;
		struct vsp_line line;
		struct vsp_subject subject;
		struct vsp_charge charge;
	} as;
};

/* Events: what one thread did, in order of time. */

enum vsp_event_kind {
	VSP_EVENT_EXIT,	   /* the innermost call ends */
	VSP_EVENT_ENTER,   /* a call of function value begins */
	VSP_EVENT_LEAVE,   /* the innermost frame closes, though its call has not ended */
	VSP_EVENT_RESUME,  /* a frame of function value opens, and no call is counted */
	VSP_EVENT_OFF_CPU, /* value ns since the previous event were spent off the CPU */
	VSP_EVENT_STALL,   /* value ns since the previous event were spent on recording */
	VSP_EVENT_ESCAPE   /* size bytes at data, for later versions */
};

struct vsp_event {
	uint64_t time_ns;
	union {
		uint64_t value;
		const char *data;
	} as;
	uint32_t kind;
	uint32_t size;
};

/* Reading. */

enum vsp_chunk_type {
	VSP_CHUNK_RECORDS = 1,
	VSP_CHUNK_EVENTS,
	VSP_CHUNK_RECORDS_COPY,
	VSP_CHUNK_INDEX,
	VSP_CHUNK_END
};

enum vsp_chunk_flag { VSP_CHUNK_CRITICAL = 1, VSP_CHUNK_SAFE_TO_COPY = 2 };

/* What a chunk's header says. Fields that do not apply to its type are 0. */
struct vsp_chunk {
	uint64_t offset, size, sequence;
	uint32_t type, flags;
	uint64_t ordinal; /* of the first record in the file, or of this chunk in its thread */
	uint64_t count;	  /* records, events or index entries */
	uint64_t start_ns, end_ns, calls, cpu_ns;
	uint32_t thread, depth; /* depth: frames open at start_ns */
	uint32_t key;		/* 1 if the chunk lists those frames */
	uint32_t room;
};

struct vsp_reader;
struct vsp_decoder;

VSP_API enum vsp_status vsp_reader_open(struct vsp_reader **out, const char *path,
					struct vsp_error *error);
/*
 * fd stays the caller's. A pipe is read to its end, into a nameless file in TMPDIR. One that seems
 * to have no end gives VSP_OVER_LIMIT.
 */
VSP_API enum vsp_status vsp_reader_open_fd(struct vsp_reader **out, int fd,
					   struct vsp_error *error);
/* The bytes must outlive the reader. */
VSP_API enum vsp_status vsp_reader_open_memory(struct vsp_reader **out, const void *data,
					       size_t size, struct vsp_error *error);
VSP_API void vsp_reader_close(struct vsp_reader *reader);
VSP_API const struct vsp_header *vsp_reader_header(const struct vsp_reader *reader);

/*
 * Step to the next chunk, without reading its payload. Returns VSP_END after the last one.
 * Damage reports a part of the file that was passed over: call again for what follows it. After
 * any other error, stop.
 */
VSP_API enum vsp_status vsp_reader_next(struct vsp_reader *reader, struct vsp_chunk *chunk,
					struct vsp_error *error);

VSP_API enum vsp_status vsp_decoder_new(struct vsp_decoder **out, const struct vsp_reader *reader,
					struct vsp_error *error);
VSP_API void vsp_decoder_free(struct vsp_decoder *decoder);

/* Read, check and inflate a chunk. What the calls below return is valid until the next load. */
VSP_API enum vsp_status vsp_decoder_load(struct vsp_decoder *decoder, const struct vsp_chunk *chunk,
					 struct vsp_error *error);

/* The next record of the loaded chunk, or VSP_END. */
VSP_API enum vsp_status vsp_decoder_record(struct vsp_decoder *decoder, struct vsp_record *record,
					   struct vsp_error *error);

/* The functions open at the start of the loaded key chunk, outermost first. */
VSP_API const uint32_t *vsp_decoder_stack(const struct vsp_decoder *decoder);

/*
 * The next batch of events of the loaded chunk, or VSP_END. The batch is valid until the next
 * call. Its times lie within the chunk's and never fall, and it closes no frame that is not open.
 */
VSP_API enum vsp_status vsp_decoder_events(struct vsp_decoder *decoder,
					   const struct vsp_event **events, size_t *count,
					   struct vsp_error *error);

/* These two, and vsp_dump, read the whole file, wherever the reader stands, and leave it there. */

/*
 * Call chunk for each chunk, and then record for each record, with copies standing in for those
 * that are damaged. Events are not decoded. Damage goes to report, and is passed over. Any of the
 * three may be NULL. A status other than VSP_OK from chunk or record ends the scan, and is
 * returned.
 */
VSP_API enum vsp_status
vsp_scan(const struct vsp_reader *reader,
	 enum vsp_status (*chunk)(void *context, const struct vsp_chunk *chunk),
	 enum vsp_status (*record)(void *context, const struct vsp_record *record),
	 void (*report)(void *context, const struct vsp_error *fault), void *context,
	 struct vsp_error *error);

/*
 * Check a file against every rule, calling report for each fault. Returns VSP_OK if the whole
 * file could be checked, faults or not.
 */
VSP_API enum vsp_status vsp_validate(const struct vsp_reader *reader,
				     void (*report)(void *context, const struct vsp_error *fault),
				     void *context, struct vsp_error *error);

/* Writing. A writer refuses what breaks a rule. Once a write has failed, every call fails. */

struct vsp_writer;

enum vsp_writer_setting {
	VSP_WRITER_TIME_STEP_NS, /* times are multiples of this, which makes the file smaller */
	VSP_WRITER_HURRY,	 /* 1: spend less time on compression */
	VSP_WRITER_THOROUGH	 /* 1: spend much more */
};

/* fd is positioned at the start of an empty file, and stays the caller's. */
VSP_API enum vsp_status vsp_writer_new(struct vsp_writer **out, int fd,
				       const struct vsp_header *header, struct vsp_error *error);
VSP_API void vsp_writer_free(struct vsp_writer *writer);
VSP_API void vsp_writer_set(struct vsp_writer *writer, enum vsp_writer_setting setting,
			    uint32_t value);
VSP_API enum vsp_status vsp_writer_record(struct vsp_writer *writer,
					  const struct vsp_record *record, struct vsp_error *error);
VSP_API enum vsp_status vsp_writer_events(struct vsp_writer *writer, uint32_t thread,
					  const struct vsp_event *events, size_t count,
					  struct vsp_error *error);

/* Write the loaded chunk, which is of a type that this version does not know, as it is. */
VSP_API enum vsp_status vsp_writer_copy(struct vsp_writer *writer,
					const struct vsp_decoder *decoder, struct vsp_error *error);

/* Write out the records held, and the events held for thread unless it is 0. */
VSP_API enum vsp_status vsp_writer_flush(struct vsp_writer *writer, uint32_t thread,
					 struct vsp_error *error);

/* Complete the file. The session ends at end_ns, or at the latest time written if that is later. */
VSP_API enum vsp_status vsp_writer_finish(struct vsp_writer *writer, uint64_t end_ns,
					  struct vsp_error *error);

/* The text form. */

/* Damage is noted in comments and passed over; the first is returned at the end. */
VSP_API enum vsp_status vsp_dump(const struct vsp_reader *reader, FILE *text,
				 struct vsp_error *error);
VSP_API enum vsp_status vsp_assemble(FILE *text, int fd, struct vsp_error *error);

#ifdef __cplusplus
}
#endif

#endif
