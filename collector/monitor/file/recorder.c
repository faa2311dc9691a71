/* Writes the session's file through libvsp, and keeps the first failure and the first warnings. */
#include "collector/monitor/file/recorder.h"

#include "collector/monitor/file/bounded_writes.h"
#include "collector/monitor/os/procfs.h"
#include "collector/monitor/window/window.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
	MAX_MESSAGES = 10,
	MAX_TEXT_BYTES = 1 << 20,
	/* Events are clipped to the on periods already, so these records are only for reading. */
	MAX_CONTROL_RECORDS = 100000,
	/* About what a function's source line, or a process's end, adds to a file as it is closed.
	 */
	LATE_BYTES = 64,
};

struct vsp_text text_of(const char *string)
{
	return (struct vsp_text){ string, string ? strnlen(string, MAX_TEXT_BYTES) : 0 };
}

static void read_boot_id(uint8_t id[16])
{
	char text[64];
	size_t count = 0;

	read_small_file(text, sizeof(text), "/proc/sys/kernel/random/boot_id");
	for (const char *at = text; at[0] && at[1] && count < 16;) {
		if (isxdigit((uint8_t)at[0]))
			id[count++] = (uint8_t)strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
		at += isxdigit((uint8_t)at[0]) ? 2 : 1;
	}
}

struct vsp_header recorder_new_header(const struct session_clock *clock)
{
	struct vsp_header header = { .origin_ns = clock->origin_ns };

	if (getrandom(header.session_id, sizeof(header.session_id), GRND_NONBLOCK) < 0)
		memcpy(header.session_id, &(uint64_t){ clock->ticks() }, sizeof(uint64_t));
	read_boot_id(header.boot_id);
	return header;
}

static void describe_system(struct recorder *recorder)
{
	struct utsname system;

	recorder_property(recorder, PROPERTY_RECORDER, PACKAGE_STRING);
	if (!uname(&system)) {
		recorder_property(recorder, PROPERTY_HOST, system.nodename);
		recorder_property(recorder, PROPERTY_MACHINE, system.machine);
	}
	recorder_property(recorder, PROPERTY_CLOCK, recorder->clock->name);
	recorder_clock(recorder);
}

void recorder_init(struct recorder *recorder, int fd, const struct session_clock *clock)
{
	struct vsp_header header = recorder_new_header(clock);

	*recorder = (struct recorder){ .fd = fd, .clock = clock };
	if (vsp_writer_new(&recorder->writer, fd, &header, &recorder->failure))
		return;
	vsp_writer_set(recorder->writer, VSP_WRITER_TIME_STEP_NS, clock->step_ns);
	describe_system(recorder);
}

void recorder_init_keeping(struct recorder *recorder, int fd, const struct session_clock *clock,
			   uint64_t keep_bytes)
{
	*recorder = (struct recorder){ .fd = fd,
				       .clock = clock,
				       .window = window_new(keep_bytes, clock->step_ns) };
	describe_system(recorder);
}

void recorder_set_bound(struct recorder *recorder, uint64_t size_bytes, bool watches_disk)
{
	char bytes[24];

	if (!recorder->writer)
		return;
	snprintf(bytes, sizeof(bytes), "%" PRIu64, size_bytes);
	if (size_bytes)
		recorder_property(recorder, PROPERTY_MAX_SIZE, bytes);
	bound_init(&recorder->bound, recorder->fd, size_bytes, watches_disk);
}

void recorder_release(struct recorder *recorder)
{
	vsp_writer_free(recorder->writer);
	window_free(recorder->window);
	array_each(message, recorder->messages)
		free(*message);
	free(recorder->messages.items);
	free(recorder->escape.bytes.items);
	free(recorder->recent_marks.times_ns.items);
	free(recorder->deadlines.limits_ns.items);
}

/* A window takes threads and processes for ever, so their ids can come round again. */
uint32_t recorder_new_id(struct recorder *recorder, enum vsp_record_type type)
{
	uint32_t *id = &recorder->last_ids[type];
	struct vsp_record taken;

	do
		++*id;
	while (recorder->window && type != VSP_RECORD_SUBJECT &&
	       (!*id || window_find(recorder->window, type, *id, &taken)));
	if (type == VSP_RECORD_FUNCTION || type == VSP_RECORD_PROCESS)
		recorder->bound.kept_bytes += LATE_BYTES;
	return *id;
}

static bool can_write(const struct recorder *recorder)
{
	return recorder->writer && !recorder->failure.status;
}

void recorder_record(struct recorder *recorder, const struct vsp_record *record)
{
	if (record->type == VSP_RECORD_MARK)
		recent_marks_add(&recorder->recent_marks, record->as.mark.time_ns);
	if (recorder->window) {
		window_record(recorder->window, record);
		if (recorder->observe)
			recorder->observe(recorder->observer, record);
	} else if (can_write(recorder) && bounded_record(recorder, record) == VSP_OVER_LIMIT &&
		   record->type == VSP_RECORD_MARK) {
		/* A program with more marks than a file can hold is still worth recording. */
		recorder->failure.status = VSP_OK;
		recorder->lost_marks++;
	}
}

void recorder_events(struct recorder *recorder, uint32_t thread, const struct vsp_event *events,
		     size_t count)
{
	if (recorder->window && !recorder->failure.status)
		window_events(recorder->window, thread, events, count, &recorder->failure);
	else if (can_write(recorder) && count)
		bounded_events(recorder, thread, events, count);
}

void recorder_escape(struct recorder *recorder, uint32_t thread, uint64_t time_ns,
		     const uint8_t *bytes, size_t size)
{
	const struct vsp_event event = {
		time_ns, { .data = (const char *)bytes }, VSP_EVENT_ESCAPE, (uint32_t)size
	};

	recorder_events(recorder, thread, &event, 1);
}

void recorder_ready(struct recorder *recorder, uint32_t thread, uint64_t time_ns, uint64_t ready_ns)
{
	uint8_t bytes[1 + VARINT_MAX_BYTES] = { ESCAPE_READY };

	recorder_escape(recorder, thread, time_ns, bytes,
			(size_t)(store_varint(bytes + 1, ready_ns) - bytes));
}

void recorder_run(struct recorder *recorder, uint32_t thread, const struct event_run *run)
{
	if (recorder->window && !recorder->failure.status)
		window_run(recorder->window, thread, run, &recorder->failure);
	else if (can_write(recorder))
		bounded_run(recorder, thread, run);
}

void recorder_property(struct recorder *recorder, const char *key, const char *value)
{
	recorder_put(recorder, PROPERTY, property, text_of(key), text_of(value));
}

void recorder_clock(struct recorder *recorder)
{
	uint64_t time_ns = clock_now_ns(recorder->clock);
	uint64_t monotonic_ns = system_clock_ns(CLOCK_MONOTONIC);

	recorder_put(recorder, CLOCK, clock, time_ns, monotonic_ns,
		     system_clock_ns(CLOCK_REALTIME));
}

void recorder_control(struct recorder *recorder, uint64_t time_ns, uint32_t process,
		      uint32_t thread, bool on)
{
	if (recorder->window || recorder->controls++ < MAX_CONTROL_RECORDS)
		recorder_put(recorder, CONTROL, control, time_ns, process, thread, on);
}

void recorder_notice(struct recorder *recorder, enum vsp_notice_kind kind, uint32_t process,
		     uint64_t count, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	recorder_put(recorder, NOTICE, notice, clock_now_ns(recorder->clock), kind, process, count,
		     text_of(text));
	recorder_tell(recorder, text);
}

void recorder_tell(struct recorder *recorder, char *text)
{
	if (recorder->messages.count < MAX_MESSAGES)
		array_push(recorder->messages, text);
	else
		free(text);
}

void recorder_hurry(struct recorder *recorder, bool hurry)
{
	if (recorder->writer)
		vsp_writer_set(recorder->writer, VSP_WRITER_HURRY, hurry);
	if (recorder->window)
		window_hurry(recorder->window, hurry);
}

void recorder_flush(struct recorder *recorder, uint32_t thread)
{
	if (recorder->window)
		window_flush(recorder->window, thread);
	else if (can_write(recorder) && !recorder->bound.cause)
		vsp_writer_flush(recorder->writer, thread, &recorder->failure);
}

void recorder_finish(struct recorder *recorder)
{
	struct stat info;

	if (recorder->lost_marks)
		recorder_notice(recorder, VSP_NOTICE_LOSS, 0, recorder->lost_marks,
				"the last %" PRIu64
				" marks were not recorded: the file holds no more",
				recorder->lost_marks);
	recorder_clock(recorder);
	if (can_write(recorder))
		vsp_writer_finish(recorder->writer, 0, &recorder->failure);
	vsp_writer_free(recorder->writer);
	recorder->writer = NULL;
	if (!fstat(recorder->fd, &info))
		recorder->file_bytes = (uint64_t)info.st_size;
	if (close(recorder->fd) && !recorder->failure.status) {
		recorder->failure.status = VSP_IO_ERROR;
		snprintf(recorder->failure.message, sizeof(recorder->failure.message), "%m");
	}
}
