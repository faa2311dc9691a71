/*
 * Little-endian integers, varints, a growing buffer and the bounded cursor that all parsing uses.
 */
#ifndef VSP_BYTES_H
#define VSP_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* A failed allocation sets failed and drops later appends, so a caller checks once. */
struct buffer {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

struct cursor {
	const uint8_t *data;
	size_t size, pos;
};

static inline void store_le(uint8_t *at, uint64_t value, int bytes)
{
	for (int i = 0; i < bytes; i++)
		at[i] = (uint8_t)(value >> (8 * i));
}

static inline uint64_t load_le(const uint8_t *at, int bytes)
{
	uint64_t value = 0;

	for (int i = 0; i < bytes; i++)
		value |= (uint64_t)at[i] << (8 * i);
	return value;
}

static inline uint8_t *store_varint(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

/* Make room for extra more bytes. */
bool buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_varint(struct buffer *buffer, uint64_t value);
/* Give back room that is far more than is used. */
void buffer_shrink(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

/* Each of these returns false, and stays put, if the data is not all there. */
bool cursor_take(struct cursor *cursor, uint64_t size, const uint8_t **bytes);
bool cursor_varint(struct cursor *cursor, uint64_t *value);
/* A varint, and that many bytes as a cursor of their own. */
bool cursor_sized(struct cursor *cursor, struct cursor *inner);

static inline bool cursor_done(const struct cursor *cursor)
{
	return cursor->pos == cursor->size;
}

#endif
