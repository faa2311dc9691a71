/* The text form. What is accepted must be valid, and its dump must assemble to the same dump. */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	return mutate_lines(data, size, capacity, seed);
}

/* Takes over file. The caller frees the text. */
static char *dump(struct vsp_text file)
{
	struct vsp_reader *reader;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	require_valid(file, "vsp_assemble");
	REQUIRE(!vsp_reader_open_memory(&reader, file.data, file.size, NULL));
	REQUIRE(!vsp_dump(reader, out, NULL));
	vsp_reader_close(reader);
	fclose(out);
	free((void *)file.data);
	return must(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct vsp_error error;
	struct vsp_text file = assemble(data, size, &error);
	char *first, *second;

	if (!file.data)
		return 0;
	first = dump(file);
	file = assemble(first, strlen(first), &error);
	if (!file.data)
		finding("a dump does not assemble: %s\n%s", error.message, first);
	second = dump(file);
	if (strcmp(first, second) != 0)
		finding("a dump has changed from\n%s\nto\n%s", first, second);
	free(first);
	free(second);
	return 0;
}
