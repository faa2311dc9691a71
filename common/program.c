/* Prints a command's messages, and ends it on a failure or for lack of memory. */
#include "common/program.h"

#include "common/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *name = "vsperf";
static int failure = EXIT_COULD_NOT;
static void (*before_messages)(void);

void program_init(const char *program, int failure_code)
{
	name = program;
	failure = failure_code;
	/* Only the character set: numbers are written the same way in every locale. */
	setlocale(LC_CTYPE, "");
}

void program_before_messages(void (*prepare)(void))
{
	before_messages = prepare;
}

const char *program_name(void)
{
	return name;
}

int program_finish(int code)
{
	if (fflush(stdout) || ferror(stdout)) {
		say("cannot write to standard output: %m");
		return EXIT_COULD_NOT;
	}
	return code;
}

static PRINTF(1, 0) void vsay(const char *format, va_list args)
{
	char *message = must_vformat(format, args);
	char *safe = must(text_clean(message, TEXT_TERMINAL));

	if (before_messages)
		before_messages();
	fprintf(stderr, "%s: %s\n", name, safe);
	free(safe);
	free(message);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
	exit(failure);
}

void out_of_memory(void)
{
	static _Thread_local bool is_exiting;

	/* libxml2's destructor allocates, and a newer glibc runs it again at each call of exit. */
	if (is_exiting) {
		fflush(stdout);
		_exit(failure);
	}
	is_exiting = true;
	if (before_messages)
		before_messages();
	fprintf(stderr, "%s: out of memory\n", name);
	exit(failure);
}

void *must_calloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

char *must_strdup(const char *text)
{
	return must(strdup(text));
}

char *must_vformat(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	return text;
}

static ssize_t append_text(void *cookie, const char *bytes, size_t size)
{
	char **text = cookie;
	size_t length = strlen(*text);

	*text = must(realloc(*text, length + size + 1));
	*(char *)mempcpy(*text + length, bytes, size) = 0;
	return (ssize_t)size;
}

FILE *must_open_text(char **text)
{
	*text = must_strdup("");
	return must(fopencookie(text, "w", (cookie_io_functions_t){ .write = append_text }));
}
