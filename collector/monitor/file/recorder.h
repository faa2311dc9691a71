/*
 * Writes the session's file, whose descriptor and ids it owns, or fills a flight recorder's window
 * in its place. After the first failure it takes everything and writes nothing. Once the file has
 * reached its bound, it writes only what ends and explains the things that are in it.
 */
#ifndef COLLECTOR_MONITOR_FILE_RECORDER_H
#define COLLECTOR_MONITOR_FILE_RECORDER_H

#include "collector/monitor/file/bound.h"
#include "collector/monitor/file/deadlines.h"
#include "collector/monitor/file/escape.h"
#include "collector/monitor/file/recent_marks.h"
#include "collector/monitor/os/clock.h"
#include "common/array.h"
#include "common/program.h"
#include "libvsp/properties.h"
#include "libvsp/run.h"

#include <string.h>

struct recorder {
	int fd;
	const struct session_clock *clock;
	struct vsp_writer *writer; /* NULL if there is a window, and once the file is finished */
	struct window *window;
	struct bound bound;
	struct deadlines deadlines;
	/* Is shown each record that the window has taken. It may be NULL. */
	void (*observe)(void *observer, const struct vsp_record *record);
	void *observer;
	struct vsp_error failure;
	uint32_t last_ids[VSP_RECORD_SUBJECT + 1]; /* by the type of record */
	struct recent_marks recent_marks;
	uint64_t calls; /* that are entries in the file */
	uint64_t counted_calls, samples, controls, lost_marks;
	struct escape escape;	/* room for whoever builds one */
	uint64_t file_bytes;	/* known once it is finished */
	ARRAY(char *) messages; /* the first few warnings, for whoever ends the session */
};

/* recorder_put(recorder, MARK, mark, .marker = 1) writes a record. */
#define recorder_put(recorder, TYPE, member, ...)                                  \
	recorder_record(recorder, &(struct vsp_record){ .type = VSP_RECORD_##TYPE, \
							.as.member = { __VA_ARGS__ } })

/* NULL is the empty text. A text too long for the format is cut. */
struct vsp_text text_of(const char *string);

void recorder_init(struct recorder *recorder, int fd, const struct session_clock *clock);
/* The same with a window of this size. Nothing is written to fd. */
void recorder_init_keeping(struct recorder *recorder, int fd, const struct session_clock *clock,
			   uint64_t keep_bytes);
/* Each has a session id of its own. */
struct vsp_header recorder_new_header(const struct session_clock *clock);
/* As bound_init. */
void recorder_set_bound(struct recorder *recorder, uint64_t size_bytes, bool watches_disk);
void recorder_release(struct recorder *recorder);
/* The id for a new process, thread, module or function, whose record must be written next. */
uint32_t recorder_new_id(struct recorder *recorder, enum vsp_record_type type);
void recorder_record(struct recorder *recorder, const struct vsp_record *record);
void recorder_events(struct recorder *recorder, uint32_t thread, const struct vsp_event *events,
		     size_t count);
void recorder_escape(struct recorder *recorder, uint32_t thread, uint64_t time_ns,
		     const uint8_t *bytes, size_t size);
/*
 * So much of the off-CPU event just written, at this time, was spent waiting for a core. A trace
 * says so even of 0, which tells its reader that the time was measured.
 */
void recorder_ready(struct recorder *recorder, uint32_t thread, uint64_t time_ns,
		    uint64_t ready_ns);
void recorder_run(struct recorder *recorder, uint32_t thread, const struct event_run *run);
void recorder_property(struct recorder *recorder, const char *key, const char *value);
void recorder_clock(struct recorder *recorder);
void recorder_control(struct recorder *recorder, uint64_t time_ns, uint32_t process,
		      uint32_t thread, bool on);
void recorder_notice(struct recorder *recorder, enum vsp_notice_kind kind, uint32_t process,
		     uint64_t count, const char *format, ...) PRINTF(5, 6);
/* A warning that does not go in the file. Takes over text. */
void recorder_tell(struct recorder *recorder, char *text);
void recorder_hurry(struct recorder *recorder, bool hurry);
void recorder_flush(struct recorder *recorder, uint32_t thread);
/* Complete the file and close it. */
void recorder_finish(struct recorder *recorder);

#endif
