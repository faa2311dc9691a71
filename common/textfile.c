/*
 * Reads a text file into UTF-8. A byte-order mark or a zero byte in the first character selects
 * UTF-16; anything else is taken for UTF-8.
 */
#include "common/textfile.h"

#include "common/program.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARK_BYTES = 3, FIRST_BYTES = 1 << 12, MAX_BYTES = 1 << 24 };

static char *from_utf16(char *bytes, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", !bytes[0] ? "UTF-16BE" :
						!bytes[1] ? "UTF-16LE" :
							    "UTF-16");
	size_t room = 2 * *size;
	char *text, *out;

	if (converter == (iconv_t)-1)
		return NULL;
	text = out = must_calloc(room + 1, 1);
	if (iconv(converter, &bytes, size, &out, &room) == (size_t)-1) {
		free(text);
		text = NULL;
	} else {
		*size = out - text;
	}
	iconv_close(converter);
	return text;
}

/* Up to MAX_BYTES, and then enough zeroes for any mark to be compared. */
static char *read_bytes(FILE *file, size_t *size)
{
	char *bytes = NULL;

	*size = 0;
	for (size_t room = FIRST_BYTES; room <= MAX_BYTES && !feof(file) && !ferror(file);
	     room *= 2) {
		bytes = must(reallocarray(bytes, room + MARK_BYTES, 1));
		*size += fread(bytes + *size, 1, room - *size, file);
		memset(bytes + *size, 0, MARK_BYTES);
	}
	return must(bytes);
}

char *textfile_read(const char *path)
{
	FILE *file = fopen(path, "re");
	char *bytes, *text;
	size_t size;
	int error;

	if (!file)
		return NULL;
	bytes = read_bytes(file, &size);
	error = ferror(file) ? errno : size == MAX_BYTES ? EFBIG : 0;
	fclose(file);

	if (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2) ||
	    (size >= 2 && !bytes[0] != !bytes[1])) {
		text = from_utf16(bytes, &size);
	} else {
		size_t mark = memcmp(bytes, "\xef\xbb\xbf", 3) ? 0 : 3;

		text = must_strdup(bytes + mark);
		size -= mark;
	}
	free(bytes);
	if (!error && text && strlen(text) == size)
		return text;
	free(text);
	errno = error ? error : EILSEQ;
	return NULL;
}

const char *textfile_problem(void)
{
	_Static_assert(MAX_BYTES == 16 << 20, "the message has the limit");
	return errno == EFBIG  ? "it reaches the limit of 16 MiB for a text file" :
	       errno == EILSEQ ? "it is not text" :
				 strerror(errno);
}
