/* Record layouts, and records to and from bytes. Fields are only ever added, at the end. */
#include "libvsp/record.h"

#include "libvsp/error.h"
#include "libvsp/escape_fields.h"
#include "libvsp/format.h"

#include <string.h>

static const char *const sources[] = { "none",	 "hooks", "tokens", "binary",
				       "dotnet", "mono",  "python", NULL };
static const char *const states[] = { "probed",	 "skipped", "unprobed", "counted",
				      "sampled", "inlined", NULL };
static const char *const endings[] = { "unknown", "exited", "killed", "running", NULL };
static const char *const origins[] = { "program", "program-at", "command", "timer", NULL };
static const char *const notices[] = { "warning", "loss", "marks-reserved", "marks-off", NULL };
static const char *const subjects[] = {
	"mutex", "rwlock", "semaphore", "condition", "counter", NULL
};
const char *const measure_words[] = { "none",	   "allocated", "peak",	   "leaked", "lock-wait",
				      "lock-held", "idle-wait", "counted", NULL };

#define AT(member) offsetof(struct vsp_record, as.member)
#define FIELD(label, member, how)                                          \
	{                                                                  \
		.name = (label), .offset = AT(member), .kind = FIELD_##how \
	}
#define ID(label, member, how, of)                                                              \
	{                                                                                       \
		.name = (label), .offset = AT(member), .kind = FIELD_##how, .space = SPACE_##of \
	}
#define SUM_AT(member) (AT(room) + offsetof(union vsps_record, member))
#define SUM(label, member, how)                                                \
	{                                                                      \
		.name = (label), .offset = SUM_AT(member), .kind = FIELD_##how \
	}
#define SUM_ID(label, member, how, of)                                          \
	{                                                                       \
		.name = (label), .offset = SUM_AT(member), .kind = FIELD_##how, \
		.space = SPACE_##of                                             \
	}
#define WORD(label, member, list)                                      \
	{                                                              \
		.name = (label), .offset = AT(member), .words = (list) \
	}
#define LAYOUT(label, ...)                    \
	{                                     \
		label, (const struct field[]) \
		{                             \
			__VA_ARGS__,          \
			{                     \
				0             \
			}                     \
		}                             \
	}

/* clang-format off */
static const struct record_layout layouts[RECORD_TYPE_END] = {
	{ "record", (const struct field[]){ { 0 } } },
	[VSP_RECORD_PROPERTY] = LAYOUT("property",
		FIELD("key", property.key, TEXT),
		FIELD("value", property.value, TEXT)),
	[VSP_RECORD_CLOCK] = LAYOUT("clock",
		FIELD("time", clock.time_ns, TIME),
		FIELD("monotonic", clock.monotonic_ns, NUMBER),
		FIELD("realtime", clock.realtime_ns, NUMBER)),
	[VSP_RECORD_CALIBRATION] = LAYOUT("calibration",
		FIELD("time", calibration.time_ns, TIME),
		WORD("source", calibration.source, sources),
		FIELD("inner", calibration.inner_ps, NUMBER),
		FIELD("outer", calibration.outer_ps, NUMBER),
		FIELD("error", calibration.error_ps, NUMBER)),
	[VSP_RECORD_PROCESS] = LAYOUT("process",
		ID("id", process.id, DEFINES, PROCESS),
		FIELD("time", process.time_ns, TIME),
		FIELD("pid", process.pid, NUMBER),
		ID("parent", process.parent, MAY_USE, PROCESS),
		FIELD("path", process.path, TEXT),
		FIELD("command", process.command, TEXT)),
	[VSP_RECORD_PROCESS_END] = LAYOUT("process-end",
		ID("process", process_end.process, REQUIRES, PROCESS),
		FIELD("time", process_end.time_ns, TIME),
		WORD("ending", process_end.ending, endings),
		FIELD("code", process_end.code, NUMBER),
		FIELD("cpu", process_end.cpu_ns, NUMBER),
		FIELD("peak", process_end.peak_bytes, NUMBER)),
	[VSP_RECORD_THREAD] = LAYOUT("thread",
		ID("id", thread.id, DEFINES, THREAD),
		FIELD("time", thread.time_ns, TIME),
		ID("process", thread.process, REQUIRES, PROCESS),
		FIELD("tid", thread.tid, NUMBER),
		FIELD("kernel-name", thread.kernel_name, TEXT)),
	[VSP_RECORD_THREAD_END] = LAYOUT("thread-end",
		ID("thread", thread_end.thread, REQUIRES, THREAD),
		FIELD("time", thread_end.time_ns, TIME),
		FIELD("unwound", thread_end.unwound, NUMBER)),
	[VSP_RECORD_MODULE] = LAYOUT("module",
		ID("id", module.id, DEFINES, MODULE),
		FIELD("path", module.path, TEXT),
		FIELD("build-id", module.build_id, BYTES),
		WORD("source", module.source, sources),
		FIELD("functions", module.functions, NUMBER),
		FIELD("selected", module.selected, NUMBER)),
	[VSP_RECORD_FUNCTION] = LAYOUT("function",
		ID("id", function.id, DEFINES, FUNCTION),
		ID("module", function.module, MAY_USE, MODULE),
		FIELD("address", function.address, ADDRESS),
		WORD("source", function.source, sources),
		FIELD("name", function.name, TEXT),
		FIELD("symbol", function.symbol, TEXT),
		FIELD("file", function.file, TEXT),
		FIELD("line", function.line, NUMBER),
		WORD("state", function.state, states),
		FIELD("since", function.state_ns, TIME),
		FIELD("reason", function.reason, TEXT)),
	[VSP_RECORD_ALIAS] = LAYOUT("alias",
		ID("function", alias.function, REQUIRES, FUNCTION),
		FIELD("name", alias.name, TEXT)),
	[VSP_RECORD_MARK] = LAYOUT("mark",
		FIELD("time", mark.time_ns, TIME),
		FIELD("marker", mark.marker, SIGNED),
		FIELD("text", mark.text, TEXT),
		ID("thread", mark.thread, MAY_USE, THREAD),
		WORD("origin", mark.origin, origins),
		FIELD("external", mark.external, SIGNED)),
	[VSP_RECORD_NAME] = LAYOUT("name",
		ID("process", name.process, MAY_USE, PROCESS),
		ID("thread", name.thread, MAY_USE, THREAD),
		FIELD("text", name.text, TEXT)),
	[VSP_RECORD_CONTROL] = LAYOUT("control",
		FIELD("time", control.time_ns, TIME),
		ID("process", control.process, MAY_USE, PROCESS),
		ID("thread", control.thread, MAY_USE, THREAD),
		FIELD("on", control.on, NUMBER)),
	[VSP_RECORD_NOTICE] = LAYOUT("notice",
		FIELD("time", notice.time_ns, TIME),
		WORD("kind", notice.kind, notices),
		ID("process", notice.process, MAY_USE, PROCESS),
		FIELD("count", notice.count, NUMBER),
		FIELD("text", notice.text, TEXT)),
	[VSP_RECORD_LINE] = LAYOUT("line",
		ID("function", line.function, REQUIRES, FUNCTION),
		FIELD("address", line.address, ADDRESS),
		FIELD("file", line.file, TEXT),
		FIELD("line", line.line, NUMBER),
		FIELD("inlined", line.inlined, TEXT),
		FIELD("own-file", line.own_file, TEXT),
		FIELD("own-line", line.own_line, NUMBER)),
	[RECORD_QUERY] = LAYOUT("view",
		SUM("raw", query.raw, NUMBER),
		SUM("justmycode", query.just_my_code, NUMBER),
		SUM("bymark", query.by_mark, NUMBER),
		SUM("scope", query.scope, NUMBER),
		SUM("startmark", query.start_mark, TEXT),
		SUM("endmark", query.end_mark, TEXT),
		SUM("start", query.start_ns, NUMBER),
		SUM("end", query.end_ns, NUMBER),
		SUM("duration", query.wall_ns, NUMBER),
		SUM("spans", query.spans, NUMBER),
		SUM("left-open", query.left_open, NUMBER),
		SUM("overlaps", query.overlaps, NUMBER)),
	[RECORD_PIECE] = LAYOUT("piece",
		SUM("from", piece.from, NUMBER),
		SUM("to", piece.to, NUMBER),
		SUM("count", piece.count, NUMBER),
		SUM("duration", piece.wall_ns, NUMBER)),
	[RECORD_ROOT] = LAYOUT("root",
		SUM_ID("thread", root.thread, REQUIRES, THREAD),
		SUM("piece", root.piece, NUMBER)),
	[RECORD_NODE] = LAYOUT("node",
		SUM("level", node.level, NUMBER),
		SUM_ID("function", node.function, MAY_USE, FUNCTION),
		SUM("calls", node.calls, NUMBER),
		SUM("elapsed", node.elapsed_ns, NUMBER),
		SUM("offcpu", node.off_cpu_ns, NUMBER),
		SUM("stall", node.stall_ns, NUMBER),
		SUM("probes", node.probes_ps, NUMBER),
		SUM("error", node.error_ps, NUMBER),
		SUM("whole", node.whole, NUMBER),
		SUM("least-inclusive", node.least_ns[0], NUMBER),
		SUM("least-exclusive", node.least_ns[1], NUMBER),
		SUM("least-cpu-inclusive", node.least_ns[2], NUMBER),
		SUM("least-cpu-exclusive", node.least_ns[3], NUMBER),
		SUM("range-inclusive", node.range_ns[0], NUMBER),
		SUM("range-exclusive", node.range_ns[1], NUMBER),
		SUM("range-cpu-inclusive", node.range_ns[2], NUMBER),
		SUM("range-cpu-exclusive", node.range_ns[3], NUMBER)),
	[RECORD_BIN] = LAYOUT("bin",
		SUM_ID("function", bin.function, MAY_USE, FUNCTION),
		SUM("bucket", bin.bucket, NUMBER),
		SUM("count", bin.count, NUMBER)),
	[RECORD_TOTAL] = LAYOUT("total",
		SUM_ID("thread", total.thread, REQUIRES, THREAD),
		SUM("piece", total.piece, NUMBER),
		SUM_ID("root", total.root_thread, REQUIRES, THREAD),
		SUM("calls", total.calls, NUMBER),
		SUM("elapsed", total.elapsed_ns, NUMBER),
		SUM("cpu", total.application_ns, NUMBER),
		SUM("overhead", total.overhead_ns, NUMBER),
		SUM("error", total.uncertainty_ns, NUMBER),
		SUM("stall", total.stall_ns, NUMBER),
		SUM_ID("top", total.top_function, MAY_USE, FUNCTION),
		SUM("samples", total.samples, NUMBER),
		SUM("sampled", total.sampled_ns, NUMBER),
		SUM("ready", total.ready_ns, NUMBER)),
	[RECORD_TALLY] = LAYOUT("tally",
		SUM("kind", tally.kind, NUMBER),
		SUM_ID("function", tally.function, MAY_USE, FUNCTION),
		SUM_ID("other", tally.other, MAY_USE, FUNCTION),
		SUM("offset", tally.offset, SIGNED),
		SUM("count", tally.count, NUMBER),
		SUM("amount", tally.ns, NUMBER),
		{ .name = "measure", .offset = SUM_AT(tally.measure), .words = measure_words },
		SUM_ID("subject", tally.subject, MAY_USE, SUBJECT)),
	[VSP_RECORD_SUBJECT] = LAYOUT("subject",
		ID("id", subject.id, DEFINES, SUBJECT),
		WORD("kind", subject.kind, subjects),
		FIELD("name", subject.name, TEXT),
		FIELD("file", subject.file, TEXT),
		FIELD("line", subject.line, NUMBER)),
	[VSP_RECORD_CHARGE] = LAYOUT("charge",
		FIELD("time", charge.time_ns, TIME),
		ID("thread", charge.thread, REQUIRES, THREAD),
		WORD("measure", charge.measure, measure_words),
		ID("subject", charge.subject, MAY_USE, SUBJECT),
		FIELD("count", charge.count, NUMBER),
		FIELD("amount", charge.amount, NUMBER),
		FIELD("frames", charge.frames, FRAMES)),
};
/* clang-format on */

const struct record_layout *record_layout(uint64_t type)
{
	return &layouts[type < RECORD_TYPE_END ? type : 0];
}

uint64_t field_number(const struct vsp_record *record, const struct field *field)
{
	uint64_t value;

	memcpy(&value, (const char *)record + field->offset, sizeof(value));
	return value;
}

struct vsp_text field_text(const struct vsp_record *record, const struct field *field)
{
	struct vsp_text text;

	memcpy(&text, (const char *)record + field->offset, sizeof(text));
	return text;
}

void field_set_number(struct vsp_record *record, const struct field *field, uint64_t value)
{
	memcpy((char *)record + field->offset, &value, sizeof(value));
}

void field_set_text(struct vsp_record *record, const struct field *field, struct vsp_text text)
{
	memcpy((char *)record + field->offset, &text, sizeof(text));
}

static bool field_within_limit(const struct vsp_record *record, const struct field *field)
{
	switch (field->kind) {
	case FIELD_TIME:
		return field_number(record, field) <= LIMIT_TIME_NS;
	case FIELD_DEFINES:
	case FIELD_REQUIRES:
	case FIELD_MAY_USE:
		return field_number(record, field) <= LIMIT_ID;
	case FIELD_TEXT:
	case FIELD_BYTES:
	case FIELD_FRAMES:
		return field_text(record, field).size <= LIMIT_TEXT_BYTES;
	default:
		return true;
	}
}

enum vsp_status record_check_limits(const struct vsp_record *record, uint64_t offset,
				    struct vsp_error *error)
{
	const struct record_layout *layout = record_layout(record->type);

	for (const struct field *field = layout->fields; field->name; field++)
		if (!field_within_limit(record, field))
			return fail_limit(error, offset, "the %s of a %s record is over the limit",
					  field->name, layout->name);
	if (record->type == VSP_RECORD_CHARGE &&
	    !frames_check(record->as.charge.frames, &(uint32_t){ 0 }))
		return fail_rule(error, offset, "record",
				 "the frames of a charge record are not ids");
	if (record->extra.size > (size_t)16 * LIMIT_TEXT_BYTES)
		return fail_limit(error, offset, "a record's unknown fields are over the limit");
	return VSP_OK;
}

void record_encode(struct buffer *out, const struct vsp_record *record)
{
	size_t start = out->size, body_bytes, head_bytes;
	uint8_t head[2 * VARINT_MAX_BYTES];

	for (const struct field *field = record_layout(record->type)->fields; field->name;
	     field++) {
		if (field_is_text(field)) {
			struct vsp_text text = field_text(record, field);

			buffer_varint(out, text.size);
			buffer_append(out, text.data, text.size);
		} else {
			uint64_t value = field_number(record, field);

			buffer_varint(out, field->kind == FIELD_SIGNED ?
						   (value << 1) ^ -(value >> 63) :
						   value);
		}
	}
	buffer_append(out, record->extra.data, record->extra.size);

	body_bytes = out->size - start;
	head_bytes = store_varint(store_varint(head, record->type), body_bytes) - head;
	if (!buffer_reserve(out, head_bytes))
		return;
	memmove(out->data + start + head_bytes, out->data + start, body_bytes);
	memcpy(out->data + start, head, head_bytes);
	out->size += head_bytes;
}

static bool field_decode(struct cursor *body, struct vsp_record *record, const struct field *field)
{
	struct cursor text;
	uint64_t value;

	if (field_is_text(field)) {
		if (!cursor_sized(body, &text))
			return false;
		field_set_text(record, field,
			       (struct vsp_text){ (const char *)text.data, text.size });
		return true;
	}
	if (!cursor_varint(body, &value))
		return false;
	field_set_number(record, field,
			 field->kind == FIELD_SIGNED ? (value >> 1) ^ -(value & 1) : value);
	return true;
}

enum vsp_status record_decode(struct cursor *cursor, struct vsp_record *record, uint64_t offset,
			      struct vsp_error *error)
{
	const struct record_layout *layout;
	struct cursor body;

	memset(record, 0, sizeof(*record));
	if (!cursor_varint(cursor, &record->type) || !cursor_sized(cursor, &body))
		return fail_rule(error, offset, "record",
				 "a record runs past the end of its block");
	layout = record_layout(record->type);
	for (const struct field *field = layout->fields; field->name && !cursor_done(&body);
	     field++)
		if (!field_decode(&body, record, field))
			return fail_rule(error, offset, "record",
					 "the %s of a %s record is incomplete", field->name,
					 layout->name);
	record->extra =
		(struct vsp_text){ (const char *)body.data + body.pos, body.size - body.pos };
	return record_check_limits(record, offset, error);
}
