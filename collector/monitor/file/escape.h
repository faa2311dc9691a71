/* Builds the bytes of an escape event, as libvsp/escapes.h describes them. Start from zeroes. */
#ifndef COLLECTOR_MONITOR_FILE_ESCAPE_H
#define COLLECTOR_MONITOR_FILE_ESCAPE_H

#include "common/array.h"
#include "common/program.h"
#include "libvsp/bytes.h"
#include "libvsp/escapes.h"

struct escape {
	ARRAY(uint8_t) bytes;
};

static inline void escape_add(struct escape *escape, uint64_t value)
{
	must_succeed(array_reserve(escape->bytes, escape->bytes.count + VARINT_MAX_BYTES));
	escape->bytes.count =
		(size_t)(store_varint(escape->bytes.items + escape->bytes.count, value) -
			 escape->bytes.items);
}

static inline void escape_begin(struct escape *escape, enum escape_kind kind)
{
	escape->bytes.count = 0;
	escape_add(escape, kind);
}

static inline void escape_begin_sample(struct escape *escape, uint64_t cpu_ns, uint32_t function,
				       int64_t offset)
{
	escape_begin(escape, ESCAPE_SAMPLE);
	escape_add(escape, cpu_ns);
	escape_add(escape, function);
	escape_add(escape, (uint64_t)offset << 1 ^ (uint64_t)(offset >> 63));
}

#endif
