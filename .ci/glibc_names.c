/*
 * What Debian's static libraries ask of glibc and musl lacks, so that .ci/musl can link them into
 * programs for musl. No header declares these, so the project's own code cannot come to use them.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN: the names and the parameters are glibc's */

/* A fortified function is the plain one, with the room that it may fill. */
#define CHECKED(type, name, parameters, ...) \
	type __##name##_chk parameters       \
	{                                    \
		return name(__VA_ARGS__);    \
	}

#define CHECKED_PRINT(name, parameters, ...)                   \
	int __##name##_chk parameters                          \
	{                                                      \
		va_list values;                                \
		int length;                                    \
                                                               \
		va_start(values, format);                      \
		length = v##name(__VA_ARGS__, format, values); \
		va_end(values);                                \
		return length;                                 \
	}

/* clang-format off */
CHECKED(void *, memcpy, (void *to, const void *from, size_t size, size_t room), to, from, size)
CHECKED(void *, memmove, (void *to, const void *from, size_t size, size_t room), to, from, size)
CHECKED(void *, memset, (void *to, int byte, size_t size, size_t room), to, byte, size)
CHECKED(char *, stpcpy, (char *to, const char *from, size_t room), to, from)
CHECKED(char *, strcat, (char *to, const char *from, size_t room), to, from)
CHECKED(char *, strcpy, (char *to, const char *from, size_t room), to, from)
CHECKED(int, vfprintf, (FILE *to, int level, const char *format, va_list values), to, format, values)
CHECKED(int, vsnprintf, (char *to, size_t size, int level, size_t room, const char *format,
			 va_list values), to, size, format, values)
CHECKED_PRINT(asprintf, (char **to, int level, const char *format, ...), to)
CHECKED_PRINT(fprintf, (FILE *to, int level, const char *format, ...), to)
CHECKED_PRINT(snprintf, (char *to, size_t size, int level, size_t room, const char *format, ...),
	      to, size)
CHECKED_PRINT(sprintf, (char *to, int level, size_t room, const char *format, ...), to)
/* clang-format on */

void *rawmemchr(const void *bytes, int wanted)
{
	const unsigned char *at = bytes;

	while (*at != (unsigned char)wanted)
		at++;
	return (void *)at;
}

/* Stands for what is linked and never called, such as libxml2's use of the network. */
void never_called(void)
{
	abort();
}

/* NOLINTEND */
