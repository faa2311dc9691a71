/*
 * Copies the records of a rewrite. They keep their order, but a thread's end must follow its
 * events.
 */
#include "common/program.h"
#include "libvsp/tool/rewriter.h"

#include <stdlib.h>
#include <string.h>

#define LOST_NAME "(name lost)"

/* The writer refuses a record that breaks a rule, and can then go on. */
static bool try_put(struct rewriter *rewriter, const struct vsp_record *record)
{
	struct vsp_error refusal;

	if (rewriter->error->status)
		return false;
	if (!vsp_writer_record(rewriter->writer, record, &refusal))
		return true;
	if (vsp_status_is_damage(refusal.status))
		rewriter->outcome->refused_records++;
	else
		*rewriter->error = refusal;
	return false;
}

void rewriter_put(struct rewriter *rewriter, const struct vsp_record *record)
{
	if (!rewriter->error->status)
		vsp_writer_record(rewriter->writer, record, rewriter->error);
}

static void add_track(struct rewriter *rewriter, uint64_t id, uint64_t time_ns)
{
	const struct known_thread *known = contents_thread(rewriter->contents, id);
	struct track track = { known, .time_ns = time_ns };

	if (known) {
		track.spans = rewriter_spans(rewriter, known);
		track.chunks_left = known->chunks;
	}
	array_push(rewriter->tracks, track);
}

/* field is the record's own id, which is the input's until this makes it the output's. */
static uint32_t define(struct rewriter *rewriter, enum id_kind kind, struct vsp_record *record,
		       uint64_t *field)
{
	uint64_t id = *field;
	uint32_t known = map_get(&rewriter->ids[kind], id);

	*field = known ? known : rewriter->defined[kind] + 1;
	if (!try_put(rewriter, record) || known)
		return known;
	must_succeed(map_put(&rewriter->ids[kind], id, ++rewriter->defined[kind]));
	if (kind == ID_THREAD)
		add_track(rewriter, id, record->as.thread.time_ns);
	return rewriter->defined[kind];
}

static uint32_t stand_in(struct rewriter *rewriter, enum id_kind kind, struct vsp_record *record,
			 uint64_t *field)
{
	uint32_t known = map_get(&rewriter->ids[kind], *field);

	if (known)
		return known;
	rewriter->outcome->stand_ins++;
	return define(rewriter, kind, record, field);
}

static uint32_t use_process(struct rewriter *rewriter, uint64_t id)
{
	struct vsp_record record = { VSP_RECORD_PROCESS, .as.process.id = id };

	return stand_in(rewriter, ID_PROCESS, &record, &record.as.process.id);
}

uint32_t rewriter_use(struct rewriter *rewriter, enum id_kind kind, uint64_t id)
{
	uint32_t known = map_get(&rewriter->ids[kind], id);
	struct vsp_record record;

	if (known)
		return known;
	switch (kind) {
	case ID_PROCESS:
		return use_process(rewriter, id);
	case ID_THREAD:
		record = (struct vsp_record){
			VSP_RECORD_THREAD, .as.thread = { id, .process = use_process(rewriter, 0) }
		};
		return stand_in(rewriter, kind, &record, &record.as.thread.id);
	case ID_MODULE:
		record = (struct vsp_record){ VSP_RECORD_MODULE, .as.module.id = id };
		return stand_in(rewriter, kind, &record, &record.as.module.id);
	case ID_SUBJECT:
		record = (struct vsp_record){
			VSP_RECORD_SUBJECT,
			.as.subject = { UINT64_MAX, .name = { LOST_NAME, strlen(LOST_NAME) } }
		};
		return stand_in(rewriter, kind, &record, &record.as.subject.id);
	default:
		/* As in a report, all such functions are one. */
		record = (struct vsp_record){
			VSP_RECORD_FUNCTION,
			.as.function = { UINT64_MAX, .name = { LOST_NAME, strlen(LOST_NAME) } }
		};
		return stand_in(rewriter, kind, &record, &record.as.function.id);
	}
}

static void use(struct rewriter *rewriter, enum id_kind kind, uint64_t *field)
{
	if (*field)
		*field = rewriter_use(rewriter, kind, *field);
}

void rewriter_end_thread(struct rewriter *rewriter, struct track *track)
{
	if (!track->end)
		return;
	if (track->end->as.thread_end.time_ns < track->time_ns)
		track->end->as.thread_end.time_ns = track->time_ns;
	try_put(rewriter, track->end);
	free(track->end);
	track->end = NULL;
}

static void take_thread_end(struct rewriter *rewriter, struct vsp_record *record)
{
	struct track *track;

	use(rewriter, ID_THREAD, &record->as.thread_end.thread);
	if (!record->as.thread_end.thread ||
	    (track = &rewriter->tracks.items[record->as.thread_end.thread - 1])->end) {
		rewriter->outcome->refused_records++;
		return;
	}
	track->end = must_calloc(1, sizeof(*record) + record->extra.size);
	*track->end = *record;
	if (record->extra.size)
		track->end->extra.data =
			memcpy(track->end + 1, record->extra.data, record->extra.size);
	if (!track->chunks_left)
		rewriter_end_thread(rewriter, track);
}

/* A charge is kept if an event of its thread at its time would be. */
static void take_charge(struct rewriter *rewriter, struct vsp_record *record)
{
	struct vsp_charge *charge = &record->as.charge;
	struct vsp_event frames;
	uint64_t edge_ns;

	use(rewriter, ID_THREAD, &charge->thread);
	if (rewriter->plan->keeping && charge->thread &&
	    spans_piece_at(rewriter->tracks.items[charge->thread - 1].spans, charge->time_ns,
			   &edge_ns) == NO_INDEX)
		return;
	use(rewriter, ID_SUBJECT, &charge->subject);
	escape_numbers_read_list(&rewriter->escape, charge->frames);
	array_each(function, rewriter->escape.all)
		use(rewriter, ID_FUNCTION, function);
	frames = escape_numbers_event(&rewriter->escape, 0);
	charge->frames = (struct vsp_text){ frames.as.data, frames.size };
	try_put(rewriter, record);
}

/* Returns the field with the id that the record defines, and its kind; or NULL. */
static uint64_t *renumber(struct rewriter *rewriter, struct vsp_record *record, enum id_kind *kind)
{
	switch (record->type) {
	case VSP_RECORD_PROCESS:
		use(rewriter, *kind = ID_PROCESS, &record->as.process.parent);
		return &record->as.process.id;
	case VSP_RECORD_THREAD:
		record->as.thread.process = use_process(rewriter, record->as.thread.process);
		*kind = ID_THREAD;
		return &record->as.thread.id;
	case VSP_RECORD_MODULE:
		*kind = ID_MODULE;
		return &record->as.module.id;
	case VSP_RECORD_FUNCTION:
		use(rewriter, ID_MODULE, &record->as.function.module);
		*kind = ID_FUNCTION;
		return &record->as.function.id;
	case VSP_RECORD_SUBJECT:
		*kind = ID_SUBJECT;
		return &record->as.subject.id;
	case VSP_RECORD_PROCESS_END:
		use(rewriter, ID_PROCESS, &record->as.process_end.process);
		break;
	case VSP_RECORD_ALIAS:
		use(rewriter, ID_FUNCTION, &record->as.alias.function);
		break;
	case VSP_RECORD_LINE:
		use(rewriter, ID_FUNCTION, &record->as.line.function);
		break;
	case VSP_RECORD_MARK:
		use(rewriter, ID_THREAD, &record->as.mark.thread);
		break;
	case VSP_RECORD_NAME:
		use(rewriter, ID_PROCESS, &record->as.name.process);
		use(rewriter, ID_THREAD, &record->as.name.thread);
		break;
	case VSP_RECORD_CONTROL:
		use(rewriter, ID_PROCESS, &record->as.control.process);
		use(rewriter, ID_THREAD, &record->as.control.thread);
		break;
	case VSP_RECORD_NOTICE:
		use(rewriter, ID_PROCESS, &record->as.notice.process);
		break;
	default:
		break;
	}
	return NULL;
}

enum vsp_status rewrite_record(void *context, const struct vsp_record *original)
{
	struct rewriter *rewriter = context;
	struct vsp_record record = *original;
	enum id_kind kind = ID_KINDS;
	uint64_t *defined;

	if (rewriter->plan->amend)
		rewriter->plan->amend(rewriter->plan->context, &record);
	if (record.type == VSP_RECORD_THREAD_END)
		take_thread_end(rewriter, &record);
	else if (record.type == VSP_RECORD_CHARGE)
		take_charge(rewriter, &record);
	else if ((defined = renumber(rewriter, &record, &kind)))
		define(rewriter, kind, &record, defined);
	else
		try_put(rewriter, &record);
	while (rewriter->plan->add && rewriter->plan->add(rewriter->plan->context, &record)) {
		renumber(rewriter, &record, &kind);
		try_put(rewriter, &record);
	}
	return rewriter->error->status;
}
