/* Reads and writes the varints of an escape. */
#include "libvsp/tool/escape_numbers.h"

#include "common/program.h"

#include <stdlib.h>

enum {
	SAMPLE_FUNCTION = 2,
	SAMPLE_FRAMES = 4,
	CALLS_FIELDS = 3,
	MEASURE_SUBJECT = 2,
	MEASURE_FIELDS = 4
};

/* False if one is too large, or the first is above most_first. */
static bool read_numbers(struct escape_numbers *numbers, struct vsp_text list, uint64_t most_first)
{
	uint64_t value = 0;
	unsigned shift = 0;

	numbers->all.count = 0;
	for (size_t i = 0; i < list.size; i++) {
		uint8_t byte = (uint8_t)list.data[i];

		if (shift == 63 && byte > 1)
			return false;
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte >= 0x80)
			continue;
		if (!numbers->all.count && value > most_first)
			return false;
		array_push(numbers->all, value);
		value = shift = 0;
	}
	return true;
}

enum escape_type escape_numbers_read(struct escape_numbers *numbers, const struct vsp_event *event)
{
	if (event->kind != VSP_EVENT_ESCAPE ||
	    !read_numbers(numbers, (struct vsp_text){ event->as.data, event->size },
			  MEASURES_ESCAPE))
		return OTHER_ESCAPE;
	return numbers->all.count > 1 ? (enum escape_type)numbers->all.items[0] : OTHER_ESCAPE;
}

void escape_numbers_read_list(struct escape_numbers *numbers, struct vsp_text list)
{
	read_numbers(numbers, list, UINT64_MAX);
}

struct vsp_event escape_numbers_event(struct escape_numbers *numbers, uint64_t time_ns)
{
	numbers->bytes.count = 0;
	array_each(number, numbers->all) {
		uint64_t value = *number;

		for (; value >= 0x80; value >>= 7)
			array_push(numbers->bytes, (char)(value | 0x80));
		array_push(numbers->bytes, (char)value);
	}
	return (struct vsp_event){ time_ns,
				   { .data = numbers->bytes.items },
				   VSP_EVENT_ESCAPE,
				   (uint32_t)numbers->bytes.count };
}

void escape_numbers_release(struct escape_numbers *numbers)
{
	array_release(numbers->all);
	array_release(numbers->bytes);
}

bool escape_numbers_is_function(const struct escape_numbers *numbers, size_t index)
{
	if (numbers->all.items[0] == SAMPLE_ESCAPE)
		return index == SAMPLE_FUNCTION || index >= SAMPLE_FRAMES;
	return numbers->all.items[0] == CALLS_ESCAPE && index % CALLS_FIELDS;
}

bool escape_numbers_is_subject(const struct escape_numbers *numbers, size_t index)
{
	return numbers->all.items[0] == MEASURES_ESCAPE &&
	       index % MEASURE_FIELDS == MEASURE_SUBJECT;
}

uint64_t escape_numbers_calls(const struct escape_numbers *numbers)
{
	uint64_t calls = 0;

	for (size_t i = CALLS_FIELDS; i < numbers->all.count; i += CALLS_FIELDS)
		calls += numbers->all.items[0] == CALLS_ESCAPE ? numbers->all.items[i] : 0;
	return calls;
}
