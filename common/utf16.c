/*
 * A stream that converts UTF-8 to UTF-16. stdio cuts its buffer anywhere, so the start of a
 * character may have to wait for the rest.
 */
#include "common/utf16.h"

#include "common/program.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 4096 };

struct converter {
	FILE *out;
	iconv_t iconv;
	char pending[BLOCK_BYTES];
	size_t size;
};

static void convert_pending(struct converter *converter)
{
	char block[2 * BLOCK_BYTES], *in = converter->pending, *out = block;
	size_t room = sizeof(block);

	while (iconv(converter->iconv, &in, &converter->size, &out, &room) == (size_t)-1 &&
	       errno == EILSEQ)
		*in = '?';
	memmove(converter->pending, in, converter->size);
	fwrite(block, 1, (size_t)(out - block), converter->out);
}

static ssize_t convert(void *cookie, const char *bytes, size_t size)
{
	struct converter *converter = cookie;

	for (size_t done = 0, part; done < size; done += part) {
		part = size - done < BLOCK_BYTES - converter->size ? size - done :
								     BLOCK_BYTES - converter->size;
		memcpy(converter->pending + converter->size, bytes + done, part);
		converter->size += part;
		convert_pending(converter);
	}
	return ferror(converter->out) ? 0 : (ssize_t)size;
}

static int end(void *cookie)
{
	iconv_close(((struct converter *)cookie)->iconv);
	free(cookie);
	return 0;
}

FILE *utf16_open(FILE *out)
{
	struct converter *converter = must_calloc(1, sizeof(*converter));

	converter->out = out;
	converter->iconv = iconv_open("UTF-16LE", "UTF-8");
	if (converter->iconv == (iconv_t)-1)
		die("cannot write UTF-16: the C library lacks its converter, or the memory to load "
		    "it");
	fputs("\xff\xfe", out);
	return must(fopencookie(converter, "w",
				(cookie_io_functions_t){ .write = convert, .close = end }));
}
