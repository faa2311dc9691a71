/* What every command shares: messages, exit codes, and allocation that ends the program. */
#ifndef COMMON_PROGRAM_H
#define COMMON_PROGRAM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

enum exit_code {
	EXIT_DONE = 0,
	EXIT_CHECK_FAILED = 1,
	EXIT_COULD_NOT = 2,
	EXIT_INCOMPLETE = 3,
	EXIT_TOO_NOISY = 4,
	EXIT_RECORDING_FAILED = 125,
};

/* failure_code is what die() exits with. */
void program_init(const char *program, int failure_code);
const char *program_name(void);

/* For a program that has taken over the terminal, and must give it back first. May be NULL. */
void program_before_messages(void (*prepare)(void));

/* Fail with EXIT_COULD_NOT if standard output could not be written, and else return code. */
int program_finish(int code);

/* One line on standard error, after the program's name, with control characters made harmless. */
void say(const char *format, ...) PRINTF(1, 2);
_Noreturn void die(const char *format, ...) PRINTF(1, 2);

_Noreturn void out_of_memory(void);

static inline void must_succeed(bool had_memory)
{
	if (!had_memory)
		out_of_memory();
}

/* Return pointer, unless it is NULL for lack of memory. */
static inline void *must(void *pointer)
{
	must_succeed(pointer);
	return pointer;
}

void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
char *must_vformat(const char *format, va_list args) PRINTF(1, 0) __attribute__((returns_nonnull));

/*
 * A stream that gathers a text, which is whole once the stream is closed. The caller frees it.
 * open_memstream would silently leave out what it had no memory for.
 */
FILE *must_open_text(char **text) __attribute__((returns_nonnull));

#endif
