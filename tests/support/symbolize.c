/*
 * symbolize FILE: for each hexadecimal address on standard input, prints a line of what
 * common/symbols knows of it. Tabs separate the function that holds it, that function's origin, the
 * source line, the line in the function's own text, and the inlined functions.
 */
#include "common/program.h"
#include "common/symbols/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_INLINED = 256 };

static void describe(struct symbols *symbols, uint64_t address)
{
	const struct symbol *holder = symbols_holding(symbols, address);
	const char *names[MOST_INLINED];
	size_t count = symbols_inlined(symbols, address, names, MOST_INLINED);
	struct source_place place;

	symbols_place(symbols, address, &place);
	if (place.inlined && (!count || place.inlined != names[count - 1]))
		die("two names for the innermost function at %" PRIx64, address);
	printf("%s\t%s", holder ? holder->name : "",
	       holder ? symbols_origin(symbols, holder)->name : "");
	printf("\t%s:%" PRIu64, place.file ? place.file : "", place.line);
	printf("\t%s:%" PRIu64, place.own_file ? place.own_file : "", place.own_line);
	for (size_t i = 0; i < count; i++)
		printf("\t%s", names[i]);
	putchar('\n');
	source_place_release(&place);
}

int main(int argc, char **argv)
{
	struct symbols *symbols;
	char line[32];

	program_init("symbolize", EXIT_COULD_NOT);
	symbols = argc == 2 ? symbols_open(open(argv[1], O_RDONLY), argv[1]) : NULL;
	if (!symbols)
		die("give one ELF file");
	while (fgets(line, sizeof(line), stdin))
		describe(symbols, strtoull(line, NULL, 16));
	symbols_close(symbols);
	return program_finish(EXIT_DONE);
}
