/* Fetches the cells that show meters, and words the call paths and the subjects that they are of.
 */
#include "common/program.h"
#include "report/table/columns.h"

#include <stdlib.h>

struct cell meter_cell(const struct line *line, const struct column *column)
{
	static const enum cell_type types[] = {
		[UNIT_COUNT] = CELL_COUNT, [UNIT_BYTES] = CELL_BYTES, [UNIT_NS] = CELL_TIME
	};
	const struct profile *profile = line->compared ? line->compared : line->profile;
	const struct profile *earlier = profile->changes.before;
	uint32_t meter = (uint32_t)column->kind / 2, like;
	enum cell_type type = types[meter_unit(meter)];
	int side = column->kind % 2;
	uint64_t now, before;

	meter += meter == METER_COUNTERS ? line->counter : 0;
	if (!meter_is_known(profile->trace, meter) || line->rows == &profile->edges)
		return (struct cell){ CELL_NONE };
	now = row_reading(profile, line->row, meter, side);
	if (column->quantity == QUANTITY_METER_SHARE)
		return (struct cell){
			CELL_SHARE,
			now ? share_of(now, profile_reading(profile, line->piece, meter)) : 0
		};
	if (column->side == SIDE_NOW)
		return (struct cell){ type, now };
	like = earlier ? meter_like(profile->trace, meter, earlier->trace) : NO_INDEX;
	if (like == NO_INDEX)
		return (struct cell){ CELL_NONE };
	before = row_reading(earlier, line->before, like, side);
	if (column->side == SIDE_BEFORE)
		return (struct cell){ type, before };
	return (struct cell){ CELL_SIGNED, now - before, .is_time = type == CELL_TIME };
}

static bool all_know(const struct profile *profile, uint32_t meter)
{
	const struct profile *before = profile->changes.before;

	meter += meter == METER_COUNTERS ? profile->changes.counter : 0;
	return meter_like(profile->trace, meter, before ? before->trace : profile->trace) !=
	       NO_INDEX;
}

bool column_is_recorded(const struct profile *profile, const struct column *column)
{
	switch (column->quantity) {
	case QUANTITY_METER:
		return all_know(profile, (uint32_t)column->kind / 2);
	case QUANTITY_COUNTER_NAME:
		return all_know(profile, METER_COUNTERS);
	case QUANTITY_GROUP_CPU:
	case QUANTITY_GROUP_PEAK:
		return profile->trace->recorded & RECORDS_USAGE;
	case QUANTITY_ARGUMENTS:
	case QUANTITY_RESULT:
		return profile->trace->recorded & RECORDS_CAPTURES;
	default:
		return true;
	}
}

struct figure meter_figure(uint32_t meter, uint64_t value)
{
	enum meter_unit unit = meter_unit(meter);

	return unit == UNIT_NS	  ? figure_time(value) :
	       unit == UNIT_BYTES ? figure_bytes(value) :
				    figure_count(value);
}

const char *subject_kind(const struct trace_subject *subject)
{
	static const char *const words[] = { "mutex", "rwlock", "semaphore", "condition",
					     "counter" };

	return subject->kind < COUNT_OF(words) ? words[subject->kind] : "lock";
}

char *row_path(const struct profile *profile, const struct row *row, const char *separator)
{
	const struct row *rows = profile->tree.all.items;
	const struct row **path = must_calloc(row->level + 1, sizeof(const struct row *));
	char *text;
	FILE *out = must_open_text(&text);

	for (const struct row *at = row; at->level; at = &rows[profile->parents[at - rows]])
		path[at->level - 1] = at;
	for (uint32_t i = 0; i < row->level; i++)
		fprintf(out, "%s%s", i ? separator : "", row_name(profile, path[i]));
	if (row->function == NO_INDEX)
		fprintf(out, "%s" NO_FUNCTION_NAME, row->level ? separator : "");
	must_succeed(!fclose(out));
	free(path);
	return text;
}
