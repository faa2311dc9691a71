/* Joins the texts of an escape into one string, in which a zero byte is spelled out. */
#include "report/aggregate/capture.h"

#include "libvsp/escape_fields.h"

#include <stdlib.h>
#include <string.h>

#define ZERO_BYTE "\\x00"

static void append_text(struct buffer *out, struct vsp_text text)
{
	for (size_t at = 0; at < text.size; at++) {
		size_t size = strnlen(text.data + at, text.size - at);

		buffer_append(out, text.data + at, size);
		at += size;
		if (at < text.size)
			buffer_append(out, ZERO_BYTE, strlen(ZERO_BYTE));
	}
}

bool capture_take(struct capture *capture, struct escape *escape)
{
	bool has_names = escape->kind == ESCAPE_ARGUMENTS;
	char **kept = has_names ? &capture->arguments : &capture->result;
	struct buffer out = { 0 };
	struct vsp_text text;

	for (size_t i = 0; escape_next_text(escape, &text); i++) {
		bool is_name = has_names && i % 2 == 0;

		if (is_name && i)
			buffer_append(&out, ", ", 2);
		append_text(&out, text);
		if (is_name && text.size)
			buffer_append(&out, "=", 1);
	}
	buffer_append(&out, "", 1);
	if (out.failed) {
		buffer_release(&out);
		return false;
	}
	free(*kept);
	*kept = (char *)out.data;
	return true;
}

bool capture_copy(struct capture *copy, const struct capture *capture)
{
	copy->arguments = capture->arguments ? strdup(capture->arguments) : NULL;
	copy->result = capture->result ? strdup(capture->result) : NULL;
	return !copy->arguments == !capture->arguments && !copy->result == !capture->result;
}

void capture_complete(struct capture *into, struct capture *from)
{
	if (!into->arguments) {
		into->arguments = from->arguments;
		from->arguments = NULL;
	}
	if (!into->result) {
		into->result = from->result;
		from->result = NULL;
	}
}

void capture_release(struct capture *capture)
{
	free(capture->arguments);
	free(capture->result);
	*capture = (struct capture){ 0 };
}
