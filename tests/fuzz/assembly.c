/*
 * Names every method of an assembly, and asks for its line. The input is the assembly's size in
 * four bytes, the assembly, and then what every PDB or .mdb that it looks for holds.
 */
#include <stdlib.h>
#include <string.h>

#include "collector/assemblies/assembly.h"
#include "libvsp/bytes.h"
#include "tests/fuzz/fuzz.h"

enum { FIRST_METHOD = 0x06000001, MAX_METHODS = 1000, MAPPED_ONE_IN = 16 };

static bool read_bytes(void *context, uint64_t offset, void *bytes, size_t size)
{
	struct cursor image = *(struct cursor *)context;
	const uint8_t *data;

	if (!cursor_take(&image, offset, &data) || !cursor_take(&image, size, &data))
		return false;
	memcpy(bytes, data, size);
	return true;
}

static int open_rest(void *context, const char *path)
{
	const struct cursor *input = context;

	(void)path;
	return memory_file(input->data + input->pos, input->size - input->pos);
}

static void check_method(struct assembly *assembly, uint32_t token, struct method method)
{
	struct method starter;
	uint64_t line;

	free(assembly_source(assembly, token, &line));
	if (method.role != METHOD_ITERATOR_BODY && method.role != METHOD_ASYNC_BODY) {
		REQUIRE(method.written == token);
		return;
	}
	REQUIRE(assembly_method(assembly, method.written, &starter));
	REQUIRE(starter.role == METHOD_STARTER && !strcmp(starter.name, method.name));
	free(starter.name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = { data, size }, image = { 0 };
	struct image_source source = { read_bytes, &image, !choice_for(data, size, MAPPED_ONE_IN) };
	struct assembly *assembly;
	struct method method;
	const uint8_t *header;

	if (!cursor_take(&input, 4, &header) ||
	    !cursor_take(&input, load_le(header, 4), &image.data))
		return 0;
	image.size = load_le(header, 4);
	assembly = assembly_read(source);
	if (!assembly)
		return 0;
	image.size = 0;
	REQUIRE(assembly_id(assembly));
	free(assembly_load_lines(assembly, "a.dll", (struct file_opener){ open_rest, &input }));
	for (uint32_t i = 0;
	     i < MAX_METHODS && assembly_method(assembly, FIRST_METHOD + i, &method); i++) {
		check_method(assembly, FIRST_METHOD + i, method);
		free(method.name);
	}
	assembly_free(assembly);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	return mutate_in_place(data, size, capacity, seed);
}
