/* What the fuzz targets share. A target reports a finding by aborting. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "common/program.h"
#include "libvsp/vsp.h"

/* libFuzzer's. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Declare both ends of the linker's --wrap=name. */
#define WRAPPED(name) __typeof__(name) __wrap_##name, __real_##name

#define REQUIRE(condition) \
	((condition) ? (void)0 : finding("%s:%d: %s", __FILE__, __LINE__, #condition))

_Noreturn void finding(const char *format, ...) PRINTF(1, 2);

/* A number below choices, which is always the same for one input. */
size_t choice_for(const uint8_t *data, size_t size, size_t choices);

/* A descriptor of a file in memory that holds these bytes, positioned after them. */
int memory_file(const void *data, size_t size);

/* Takes over fd. The caller frees the data. */
struct vsp_text memory_file_take(int fd);

/* A stream that discards what it is given. It is never closed. */
FILE *nowhere(void);

/* It is a finding if this .vsp breaks a rule. maker says what wrote it. */
void require_valid(struct vsp_text file, const char *maker);

/* The .vsp for a text, whose data the caller frees. That is NULL if the text is refused. */
struct vsp_text assemble(const void *text, size_t size, struct vsp_error *error);

/* mutate.c. For text that is made of lines and numbers, and for files that hold offsets. */
size_t mutate_lines(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t mutate_in_place(uint8_t *data, size_t size, size_t capacity, unsigned seed);

#endif
