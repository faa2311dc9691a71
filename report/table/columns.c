/*
 * Fetches the cell that a column shows of a line. Nothing is worked out here: each cell is a number
 * that the profile has.
 */
#include "report/table/columns.h"

#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/notes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const grouping_words[] = { "name", "exe", "none", NULL };

static struct cell text(const char *value)
{
	return (struct cell){ value ? CELL_TEXT : CELL_NONE, .text = value };
}

static struct cell own_text(char *value)
{
	return (struct cell){ CELL_TEXT, .text = value, .owned = value };
}

unsigned quantity_unknown(enum quantity quantity)
{
	switch (quantity) {
	case QUANTITY_LEAST:
	case QUANTITY_MOST:
	case QUANTITY_PERCENTILE:
		return UNKNOWN_SINGLE_CALLS;
	case QUANTITY_AVERAGE:
		return UNKNOWN_AVERAGES;
	case QUANTITY_BLOCKED:
	case QUANTITY_READY:
		return UNKNOWN_READY;
	case QUANTITY_SAMPLES:
	case QUANTITY_SAMPLE_SHARE:
		return UNKNOWN_SAMPLES;
	case QUANTITY_CALLS:
		return UNKNOWN_CALLS;
	default:
		return quantity < QUANTITY_CALLS ? UNKNOWN_TIMES : 0;
	}
}

static struct cell share_of_samples(const struct line *line, uint64_t samples)
{
	return (struct cell){ CELL_SHARE,
			      line->profile ?
				      share_of(samples,
					       profile_whole(line->profile, line->piece)->samples) :
				      0 };
}

static struct cell row_cell(const struct line *line, enum quantity quantity, int kind)
{
	const struct row *row = line->row;

	if (row->unknown & quantity_unknown(quantity))
		return text(NULL);
	/* A row that is absent from one side of a comparison has no profile to ask. */
	if (!line->profile && (quantity == QUANTITY_SHARE || quantity == QUANTITY_LEAST ||
			       quantity == QUANTITY_MOST || quantity == QUANTITY_PERCENTILE))
		return (struct cell){ quantity == QUANTITY_SHARE ? CELL_SHARE : CELL_TIME };
	switch (quantity) {
	case QUANTITY_TIME:
		return (struct cell){ CELL_TIME, row->time_ns[kind] };
	case QUANTITY_SHARE:
		return (struct cell){ CELL_SHARE, row_share(line->profile, row, kind) };
	case QUANTITY_OVERHEAD:
		return (struct cell){ CELL_TIME, row->overhead_ns[kind] };
	case QUANTITY_LEAST:
		return (struct cell){ CELL_TIME, row_least_ns(line->rows, row, kind) };
	case QUANTITY_AVERAGE:
		return (struct cell){ CELL_TIME, row_average_ns(row, kind) };
	case QUANTITY_MOST:
		return (struct cell){ CELL_TIME, row_most_ns(line->rows, row, kind) };
	case QUANTITY_PERCENTILE:
		return (struct cell){ CELL_TIME,
				      row_percentile_ns(line->profile, row, (unsigned)kind) };
	case QUANTITY_WAITING:
		return (struct cell){ CELL_TIME, row_waiting_ns(row) };
	case QUANTITY_BLOCKED:
		return (struct cell){ CELL_TIME, row_blocked_ns(row) };
	case QUANTITY_READY:
		return (struct cell){ CELL_TIME, row->ready_ns };
	case QUANTITY_SAMPLES:
		return (struct cell){ CELL_COUNT, row->samples[kind] };
	case QUANTITY_SAMPLE_SHARE:
		return share_of_samples(line, row->samples[kind]);
	default:
		return (struct cell){ CELL_COUNT, row->calls };
	}
}

static struct cell compared_cell(const struct line *line, const struct column *column)
{
	const struct row absent = { .unknown = line->unknown };
	struct cell now = row_cell(&(struct line){ .row = line->row ? line->row : &absent },
				   column->quantity, column->kind);
	struct cell before =
		row_cell(&(struct line){ .row = line->before ? line->before : &absent },
			 column->quantity, column->kind);

	if (column->side == SIDE_CHANGE && (now.type == CELL_NONE || before.type == CELL_NONE))
		return text(NULL);
	if (column->side == SIDE_CHANGE)
		return (struct cell){ CELL_SIGNED, now.value - before.value,
				      .is_time = now.type == CELL_TIME };
	return column->side == SIDE_BEFORE ? before : now;
}

bool line_is_partial(const struct line *line)
{
	return (line->row ? line->row : line->before)->is_partial;
}

static struct cell function_cell(const struct line *line, enum quantity quantity)
{
	static const struct trace_function none = { .file = "", .module_path = "" };
	const struct trace_function *function = line->function ? line->function : &none;

	if (!line->function && !line->name)
		return text(NULL);
	switch (quantity) {
	case QUANTITY_FUNCTION_NAME:
		return text(line->function ? function->name : line->name);
	case QUANTITY_PARTIAL:
		return text(line_is_partial(line) ? "true" : NULL);
	case QUANTITY_INLINED:
		return text(function->is_inlined ? "true" : NULL);
	case QUANTITY_ALIASES:
		return function->alias_count ? own_text(function_aliases(function, SIZE_MAX)) :
					       text(NULL);
	case QUANTITY_SOURCE_FILE:
		return text(function->file);
	case QUANTITY_LINE:
		return (struct cell){ CELL_NUMBER, function->line };
	case QUANTITY_ADDRESS:
		return (struct cell){ CELL_ADDRESS, function->address };
	case QUANTITY_MODULE_NAME:
		return text(path_base_name(function->module_path));
	default:
		return text(function->module_path);
	}
}

static char *member_ids(const struct line *line)
{
	const struct member_row *members = line->groups->members.items + line->group->first_member;
	char *ids = must_calloc(line->group->members, CELL_MAX_BYTES), *out = ids;

	for (uint32_t i = 0; i < line->group->members; i++)
		out += sprintf(
			out, "%s%" PRIu64, i ? " " : "",
			member_at(line->profile->trace, line->groups->kind, members[i].member).id);
	return ids;
}

static struct cell group_cell(const struct line *line, enum quantity quantity, int kind)
{
	const struct group_row *row = line->group;
	const struct group *group = &line->groups->groups.all.items[row->group];
	const uint64_t totals[SPREADS] = { row->totals.calls, row->totals.elapsed_ns,
					   row->totals.application_ns };
	unsigned unknown = line->profile->unknown;
	enum cell_type type = kind != SPREAD_CALLS    ? CELL_TIME :
			      unknown & UNKNOWN_CALLS ? CELL_NONE :
							CELL_COUNT;

	switch (quantity) {
	case QUANTITY_GROUP_SAMPLES:
		return (struct cell){ unknown & UNKNOWN_SAMPLES ? CELL_NONE : CELL_COUNT,
				      row->totals.samples };
	case QUANTITY_GROUP_READY:
		return (struct cell){ unknown & UNKNOWN_READY ? CELL_NONE : CELL_TIME,
				      row->totals.ready_ns };
	case QUANTITY_GROUP_CPU:
		return (struct cell){ row->cpu_ns ? CELL_TIME : CELL_NONE, row->cpu_ns };
	case QUANTITY_GROUP_PEAK:
		return (struct cell){ row->peak_bytes ? CELL_BYTES : CELL_NONE, row->peak_bytes };
	case QUANTITY_UNIQUE_ID:
		return (struct cell){ CELL_NUMBER, (uint64_t)group->first + 1 };
	case QUANTITY_ID:
		return (struct cell){ CELL_NUMBER, group->id };
	case QUANTITY_LABEL:
		return text(group->label);
	case QUANTITY_BEGIN:
		return (struct cell){ CELL_TIME, row->begin_ns };
	case QUANTITY_END:
		return (struct cell){ CELL_TIME, row->end_ns };
	case QUANTITY_MEMBERS:
		return (struct cell){ CELL_COUNT, row->members };
	case QUANTITY_MEMBER_IDS:
		return own_text(member_ids(line));
	case QUANTITY_GROUP_TOTAL:
		return (struct cell){ type, totals[kind] };
	case QUANTITY_MEMBER_LEAST:
		return (struct cell){ type, row->spreads[kind].least };
	case QUANTITY_MEMBER_MEAN:
		return (struct cell){ type, row->spreads[kind].mean };
	default:
		return (struct cell){ type, row->spreads[kind].most };
	}
}

static struct cell site_cell(const struct line *line, enum quantity quantity)
{
	const struct site *site = line->site;

	switch (quantity) {
	case QUANTITY_SITE_SAMPLES:
		return (struct cell){ CELL_COUNT, site->samples };
	case QUANTITY_SITE_SHARE:
		return share_of_samples(line, site->samples);
	case QUANTITY_SITE_TIME:
		return (struct cell){ CELL_TIME, site->sampled_ns };
	case QUANTITY_SITE_ADDRESS:
		return (struct cell){ CELL_ADDRESS,
				      line->function->address + (uint64_t)site->offset };
	case QUANTITY_SITE_FILE:
		return text(site->source ? site->source->file : NULL);
	case QUANTITY_SITE_LINE:
		return site->source ? (struct cell){ CELL_NUMBER, site->source->line } : text(NULL);
	default:
		return text(site->source && *site->source->inlined ? site->source->inlined : NULL);
	}
}

static struct cell mark_cell(const struct trace_mark *mark, enum quantity quantity)
{
	if (!mark || (quantity == QUANTITY_EXTERNAL && mark->origin != VSP_MARK_PROGRAM_AT))
		return text(NULL);
	if (quantity == QUANTITY_MARK_TEXT)
		return text(mark->text);
	return (struct cell){
		CELL_SIGNED, (uint64_t)(quantity == QUANTITY_MARKER ? mark->marker : mark->external)
	};
}

static struct cell own_cell(const struct line *line, enum quantity quantity, int kind)
{
	switch (quantity) {
	case QUANTITY_ARGUMENTS:
	case QUANTITY_RESULT:
	case QUANTITY_TEXT:
		return text(line->texts[kind]);
	case QUANTITY_LEVEL:
		return (struct cell){ CELL_NUMBER, line->level };
	case QUANTITY_TIMESTAMP:
		return (struct cell){ CELL_TIME, line->time_ns };
	case QUANTITY_PROCESS_NAME:
		return text(line->process.label ? line->process.label : "");
	case QUANTITY_PID:
		return (struct cell){ CELL_NUMBER, line->process.id };
	case QUANTITY_THREAD_NAME:
		return text(line->thread.label ? line->thread.label : "");
	case QUANTITY_TID:
		return (struct cell){ CELL_NUMBER, line->thread.id };
	case QUANTITY_CALL_PATH:
		return own_text(row_path(line->profile, line->row, ";"));
	case QUANTITY_COUNT:
		return (struct cell){ CELL_COUNT, line->count };
	case QUANTITY_DURATION:
		return (struct cell){ CELL_TIME, line->durations_ns[kind] };
	case QUANTITY_SUBJECT_NAME:
		return text(line->subject->name);
	case QUANTITY_SUBJECT_KIND:
		return text(subject_kind(line->subject));
	case QUANTITY_SUBJECT_FILE:
		return text(line->subject->file);
	case QUANTITY_SUBJECT_LINE:
		return (struct cell){ CELL_NUMBER, line->subject->line };
	case QUANTITY_COUNTER_NAME:
		return text(meter_word((line->compared ? line->compared : line->profile)->trace,
				       METER_COUNTERS + line->counter));
	default:
		return own_text(phase_name(&line->profile->slice.phases.items[line->piece], "->"));
	}
}

struct cell line_cell(const struct line *line, const struct column *column)
{
	enum quantity quantity = column->quantity;

	if (quantity <= QUANTITY_CALLS)
		return column->side || !line->row ? compared_cell(line, column) :
						    row_cell(line, quantity, column->kind);
	if (quantity <= QUANTITY_METER_SHARE)
		return meter_cell(line, column);
	if (quantity <= QUANTITY_MODULE_PATH)
		return function_cell(line, quantity);
	if (quantity <= QUANTITY_MEMBER_MOST)
		return group_cell(line, quantity, column->kind);
	if (quantity <= QUANTITY_SITE_INLINED)
		return site_cell(line, quantity);
	return quantity <= QUANTITY_EXTERNAL ? mark_cell(line->mark, quantity) :
					       own_cell(line, quantity, column->kind);
}

struct line line_of_row(const struct profile *profile, const struct rows *rows,
			const struct row *row)
{
	const struct group *owner = row_owner(profile, row);

	return (struct line){
		.profile = profile,
		.rows = rows,
		.row = row,
		.function = row->function == NO_INDEX ?
				    NULL :
				    &profile->trace->functions.items[row->function],
		.name = row_name(profile, row),
		.process = { owner->label, owner->id },
		.level = row->level,
		.piece = row_section(profile, row)->piece,
	};
}

struct line line_of_site(const struct profile *profile, const struct site *site)
{
	const struct section *section = &profile->sections.items[site->section];
	const struct group *owner = &profile->owners.all.items[section->owner];

	return (struct line){ .profile = profile,
			      .function = &profile->trace->functions.items[site->function],
			      .site = site,
			      .process = { owner->label, owner->id },
			      .piece = section->piece };
}

struct line line_of_pair(const struct profile *profile, const struct rows *rows,
			 const struct pair *pair)
{
	struct line line = pair->now ? line_of_row(profile, rows, pair->now) :
				       line_of_row(profile->changes.before, NULL, pair->before);

	line.row = pair->now;
	line.before = pair->before;
	line.unknown = pair->unknown;
	line.compared = profile;
	return line;
}

/* printf would take most of the time of a large table. */
static size_t print_digits(char *out, uint64_t value, unsigned base, size_t least)
{
	char digits[CELL_MAX_BYTES], *first = digits + sizeof(digits);
	size_t length = 0;

	for (; value || length < least; value = base == 10 ? value / 10 : value / 16, length++)
		*--first = "0123456789ABCDEF"[base == 10 ? value % 10 : value % 16];
	memcpy(out, first, length);
	out[length] = 0;
	return length;
}

size_t cell_print(char out[CELL_MAX_BYTES], struct cell cell)
{
	size_t length;

	if (cell.type == CELL_ADDRESS)
		return print_digits(stpcpy(out, "0x"), cell.value, 16, 16) + 2;
	if (cell.type == CELL_SIGNED && (int64_t)cell.value < 0)
		return print_digits(stpcpy(out, "-"), -cell.value, 10, 1) + 1;
	if (cell.type != CELL_SHARE)
		return print_digits(out, cell.value, 10, 1);
	length = print_digits(out, cell.value / 100, 10, 1);
	return length + 1 + print_digits(stpcpy(out + length, "."), cell.value % 100, 10, 2);
}
