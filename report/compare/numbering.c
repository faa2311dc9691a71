/* Numbers a sequence of texts by the number of its start and that of its last text. */
#include "report/compare/numbering.h"

#include <string.h>

uint32_t number_of_bytes(struct numbering *numbering, uint32_t prefix, const char *text,
			 size_t size)
{
	uint32_t last = pool_add(&numbering->texts, text, size);
	uint32_t number = map_number(&numbering->numbers, map_pair(prefix, last));

	numbering->failed |= !last || !number;
	return number;
}

uint32_t number_of_text(struct numbering *numbering, uint32_t prefix, const char *text)
{
	return number_of_bytes(numbering, prefix, text, strlen(text));
}

void numbering_release(struct numbering *numbering)
{
	pool_release(&numbering->texts);
	map_release(&numbering->numbers);
}
