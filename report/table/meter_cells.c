/* Fetches the cells that show meters, and tells which columns a recording has the figures for. */
#include "report/table/columns.h"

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
