/* Appends to a growing buffer, and reads through a cursor that never passes its end. */
#include "libvsp/bytes.h"

#include <stdlib.h>
#include <string.h>

bool buffer_reserve(struct buffer *buffer, size_t extra)
{
	size_t capacity = buffer->capacity ? 2 * buffer->capacity : 64;
	uint8_t *data;

	if (buffer->failed)
		return false;
	if (buffer->data && extra <= buffer->capacity - buffer->size)
		return true;
	if (capacity < buffer->size + extra)
		capacity = buffer->size + extra;
	data = extra < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (!size || !buffer_reserve(buffer, size))
		return;
	memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

void buffer_varint(struct buffer *buffer, uint64_t value)
{
	if (buffer_reserve(buffer, VARINT_MAX_BYTES))
		buffer->size = store_varint(buffer->data + buffer->size, value) - buffer->data;
}

void buffer_shrink(struct buffer *buffer)
{
	size_t capacity = 2 * buffer->size + 64;
	uint8_t *data = buffer->capacity > 2 * capacity ? realloc(buffer->data, capacity) : NULL;

	if (data) {
		buffer->data = data;
		buffer->capacity = capacity;
	}
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

bool cursor_take(struct cursor *cursor, uint64_t size, const uint8_t **bytes)
{
	/* Subtract: pos + size can wrap when size comes from the file. */
	if (size > cursor->size - cursor->pos)
		return false;
	*bytes = cursor->data + cursor->pos;
	cursor->pos += size;
	return true;
}

bool cursor_varint(struct cursor *cursor, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < VARINT_MAX_BYTES && i < cursor->size - cursor->pos; i++) {
		uint8_t byte = cursor->data[cursor->pos + i];

		if (i == VARINT_MAX_BYTES - 1 && byte > 1)
			break;
		sum |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80) {
			cursor->pos += i + 1;
			*value = sum;
			return true;
		}
	}
	return false;
}

bool cursor_sized(struct cursor *cursor, struct cursor *inner)
{
	struct cursor at = *cursor;
	const uint8_t *bytes;
	uint64_t size;

	if (!cursor_varint(&at, &size) || !cursor_take(&at, size, &bytes))
		return false;
	*inner = (struct cursor){ bytes, size, 0 };
	*cursor = at;
	return true;
}
