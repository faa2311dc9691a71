/* Writes the session's file through libvsp, and keeps the first failure and the first warnings. */
#include "collector/monitor/file/recorder.h"

#include "collector/monitor/os/procfs.h"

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

void recorder_init(struct recorder *recorder, int fd, const struct session_clock *clock)
{
	struct vsp_header header = { .origin_ns = clock->origin_ns };
	struct utsname system;

	*recorder = (struct recorder){ .fd = fd, .clock = clock };
	if (getrandom(header.session_id, sizeof(header.session_id), GRND_NONBLOCK) < 0)
		memcpy(header.session_id, &clock->origin_ticks, sizeof(clock->origin_ticks));
	read_boot_id(header.boot_id);
	if (vsp_writer_new(&recorder->writer, fd, &header, &recorder->failure))
		return;
	vsp_writer_set(recorder->writer, VSP_WRITER_TIME_STEP_NS, clock->step_ns);
	recorder_property(recorder, PROPERTY_RECORDER, PACKAGE_STRING);
	if (!uname(&system)) {
		recorder_property(recorder, PROPERTY_HOST, system.nodename);
		recorder_property(recorder, PROPERTY_MACHINE, system.machine);
	}
	recorder_property(recorder, PROPERTY_CLOCK, clock->name);
	recorder_clock(recorder);
}

void recorder_release(struct recorder *recorder)
{
	vsp_writer_free(recorder->writer);
	array_each(message, recorder->messages)
		free(*message);
	free(recorder->messages.items);
	free(recorder->escape.bytes.items);
}

uint32_t recorder_new_id(struct recorder *recorder, enum vsp_record_type type)
{
	return ++recorder->last_ids[type];
}

void recorder_record(struct recorder *recorder, const struct vsp_record *record)
{
	if (recorder->failure.status)
		return;
	/* A program with more marks than a file can hold is still worth recording. */
	if (vsp_writer_record(recorder->writer, record, &recorder->failure) == VSP_OVER_LIMIT &&
	    record->type == VSP_RECORD_MARK) {
		recorder->failure.status = VSP_OK;
		recorder->lost_marks++;
	}
}

void recorder_events(struct recorder *recorder, uint32_t thread, const struct vsp_event *events,
		     size_t count)
{
	if (!recorder->failure.status && count)
		vsp_writer_events(recorder->writer, thread, events, count, &recorder->failure);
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
	if (!recorder->failure.status)
		writer_run(recorder->writer, thread, run, &recorder->failure);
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
	if (recorder->controls++ < MAX_CONTROL_RECORDS)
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
}

void recorder_flush(struct recorder *recorder, uint32_t thread)
{
	if (!recorder->failure.status)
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
	if (!recorder->failure.status)
		vsp_writer_finish(recorder->writer, 0, &recorder->failure);
	if (!fstat(recorder->fd, &info))
		recorder->file_bytes = (uint64_t)info.st_size;
	if (close(recorder->fd) && !recorder->failure.status) {
		recorder->failure.status = VSP_IO_ERROR;
		snprintf(recorder->failure.message, sizeof(recorder->failure.message), "%m");
	}
}
