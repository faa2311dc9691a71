/*
 * Prints each method of an assembly on a line: its token, role, written token, name, file and line,
 * with tabs between them. With "mapped", the file holds the image as it lies in memory.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/assemblies/assembly.h"
#include "common/program.h"

enum { FIRST_METHOD = 0x06000001 };

static const char *const roles[] = {
	[METHOD_PLAIN] = "plain",      [METHOD_PLUMBING] = "plumbing",
	[METHOD_STARTER] = "starter",  [METHOD_ITERATOR_BODY] = "iterator",
	[METHOD_ASYNC_BODY] = "async",
};

static bool read_bytes(void *fd, uint64_t offset, void *bytes, size_t size)
{
	return pread(*(int *)fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static int open_file(void *context, const char *path)
{
	(void)context;
	return open(path, O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	struct assembly *assembly;
	struct method method;
	char *problem;
	int fd;

	program_init("list_methods", EXIT_COULD_NOT);
	if (argc != 2 && (argc != 3 || strcmp(argv[2], "mapped") != 0))
		die("usage: list_methods ASSEMBLY [mapped]");
	fd = open_file(NULL, argv[1]);
	assembly = assembly_read((struct image_source){ read_bytes, &fd, argc == 3 });
	if (!assembly)
		die("%s is no assembly", argv[1]);
	close(fd);
	problem = assembly_load_lines(assembly, argv[1], (struct file_opener){ open_file });
	if (problem)
		say("%s", problem);
	free(problem);
	for (uint32_t token = FIRST_METHOD; assembly_method(assembly, token, &method); token++) {
		uint64_t line = 0;
		char *path = assembly_source(assembly, token, &line);

		printf("%08" PRIx32 "\t%s\t%08" PRIx32 "\t%s\t%s\t%" PRIu64 "\n", token,
		       roles[method.role], method.written, method.name, path ? path : "", line);
		free(path);
		free(method.name);
	}
	assembly_free(assembly);
	return program_finish(EXIT_DONE);
}
