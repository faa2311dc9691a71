/*
 * pprof's profile.proto, gzipped. The fields of a message may come in any order, so each sample is
 * written as it is made, and the table of strings last.
 */
#include "common/program.h"
#include "common/text.h"
#include "report/export/exporters.h"
#include "report/table/columns.h"

#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, HELD_BYTES = 1 << 16 };

/* Fields, as profile.proto numbers them. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_DEFAULT_TYPE = 14
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };

struct message {
	ARRAY(uint8_t) bytes;
};

struct pprof {
	FILE *out;
	const struct profile *profile;
	z_stream stream;
	struct pool strings;
	struct message top, outer, inner;
};

static void add_varint(struct message *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		array_push(message->bytes, (uint8_t)(value | 0x80));
	array_push(message->bytes, (uint8_t)value);
}

static void add_number(struct message *message, unsigned field, uint64_t value)
{
	add_varint(message, field << 3);
	add_varint(message, value);
}

static void add_bytes(struct message *message, unsigned field, const void *bytes, size_t size)
{
	add_varint(message, field << 3 | 2);
	add_varint(message, size);
	must_succeed(array_reserve(message->bytes, message->bytes.count + size));
	if (size)
		memcpy(message->bytes.items + message->bytes.count, bytes, size);
	message->bytes.count += size;
}

/* Empties part. */
static void add_part(struct message *message, unsigned field, struct message *part)
{
	add_bytes(message, field, part->bytes.items, part->bytes.count);
	part->bytes.count = 0;
}

/* String 0 is the empty one, as in a pool. */
static void add_text(struct pprof *pprof, struct message *message, unsigned field, const char *text)
{
	char *clean = must(text_clean(text, TEXT_LINE));
	uint32_t number = *clean ? pool_add(&pprof->strings, clean, strlen(clean)) : 0;

	must_succeed(number || !*clean);
	add_number(message, field, number);
	free(clean);
}

static void compress_top(struct pprof *pprof, int flush)
{
	uint8_t packed[HELD_BYTES / 4];

	pprof->stream.next_in = pprof->top.bytes.items;
	pprof->stream.avail_in = (uInt)pprof->top.bytes.count;
	do {
		pprof->stream.next_out = packed;
		pprof->stream.avail_out = sizeof(packed);
		deflate(&pprof->stream, flush);
		fwrite(packed, 1, sizeof(packed) - pprof->stream.avail_out, pprof->out);
	} while (!pprof->stream.avail_out);
	pprof->top.bytes.count = 0;
}

static void put_outer(struct pprof *pprof, unsigned field)
{
	add_part(&pprof->top, field, &pprof->outer);
	if (pprof->top.bytes.count >= HELD_BYTES)
		compress_top(pprof, Z_NO_FLUSH);
}

static void add_label(struct pprof *pprof, const char *key, const char *text)
{
	add_text(pprof, &pprof->inner, LABEL_KEY, key);
	add_text(pprof, &pprof->inner, LABEL_TEXT, text);
	add_part(&pprof->outer, SAMPLE_LABEL, &pprof->inner);
}

/* path leads from a root to the sample's row. */
static void put_sample(struct pprof *pprof, const struct row *const *path, size_t depth)
{
	const struct profile *profile = pprof->profile;

	for (size_t i = depth; i-- && path[i]->function != NO_INDEX;)
		add_varint(&pprof->inner, (uint64_t)path[i]->function + 1);
	add_part(&pprof->outer, SAMPLE_LOCATIONS, &pprof->inner);
	for (enum weight weight = WEIGHT_ELAPSED; weight <= WEIGHT_CALLS; weight++)
		add_varint(&pprof->inner, row_own_weight(path[depth - 1], weight));
	add_part(&pprof->outer, SAMPLE_VALUES, &pprof->inner);
	add_label(pprof, "process", row_name(profile, path[0]));
	if (profile->query.by_thread)
		add_label(pprof, "thread", row_name(profile, path[1]));
	if (profile->query.cut.by_mark) {
		char *phase = phase_name(
			&profile->slice.phases.items[row_section(profile, path[0])->piece], "->");

		add_label(pprof, "slice", phase);
		free(phase);
	}
	put_outer(pprof, PROFILE_SAMPLE);
}

static void put_samples(struct pprof *pprof)
{
	ARRAY(const struct row *) path = { 0 };

	array_each(row, pprof->profile->tree.all) {
		path.count = row->level;
		array_push(path, row);
		if (row->function != NO_INDEX && !ferror(pprof->out))
			put_sample(pprof, path.items, path.count);
	}
	free(path.items);
}

/* Each says that it has its names, so that pprof does not look for the binary. */
static void put_modules(struct pprof *pprof)
{
	const struct trace *trace = pprof->profile->trace;

	for (size_t i = 0; i < trace->modules.count; i++) {
		add_number(&pprof->outer, MAPPING_ID, i + 1);
		add_text(pprof, &pprof->outer, MAPPING_FILE, trace->modules.items[i].path);
		add_text(pprof, &pprof->outer, MAPPING_BUILD_ID, trace->modules.items[i].build_id);
		for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
			add_number(&pprof->outer, field, true);
		put_outer(pprof, PROFILE_MAPPING);
	}
}

static void put_functions(struct pprof *pprof)
{
	const struct trace *trace = pprof->profile->trace;

	for (size_t id = 1; id <= trace->functions.count; id++) {
		const struct trace_function *function = &trace->functions.items[id - 1];

		add_number(&pprof->outer, FUNCTION_ID, id);
		add_text(pprof, &pprof->outer, FUNCTION_NAME,
			 *function->name ? function->name : "(no name)");
		add_text(pprof, &pprof->outer, FUNCTION_FILE, function->file);
		add_number(&pprof->outer, FUNCTION_LINE, function->line);
		put_outer(pprof, PROFILE_FUNCTION);

		add_number(&pprof->outer, LOCATION_ID, id);
		add_number(&pprof->outer, LOCATION_MAPPING, (uint32_t)(function->module + 1));
		add_number(&pprof->inner, LINE_FUNCTION, id);
		add_number(&pprof->inner, LINE_NUMBER, function->line);
		add_part(&pprof->outer, LOCATION_LINE, &pprof->inner);
		put_outer(pprof, PROFILE_LOCATION);
	}
}

static void write_pprof(FILE *out, const struct profile *profile, enum weight weight)
{
	static const char *const types[][2] = { { "elapsed", "nanoseconds" },
						{ "cpu", "nanoseconds" },
						{ "calls", "count" } };
	struct pprof pprof = { out, profile };

	must_succeed(!deflateInit2(&pprof.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
				   Z_DEFAULT_STRATEGY));
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		add_text(&pprof, &pprof.outer, TYPE_NAME, types[i][0]);
		add_text(&pprof, &pprof.outer, TYPE_UNIT, types[i][1]);
		put_outer(&pprof, PROFILE_SAMPLE_TYPE);
	}
	add_text(&pprof, &pprof.top, PROFILE_DEFAULT_TYPE, types[weight][0]);
	add_number(&pprof.top, PROFILE_TIME, profile->trace->files.items[0].start_realtime_ns);
	add_number(&pprof.top, PROFILE_DURATION, profile->slice.wall_ns);
	put_samples(&pprof);
	put_modules(&pprof);
	put_functions(&pprof);
	for (uint32_t number = 0; number <= pprof.strings.strings.count; number++) {
		const char *text = pool_get(&pprof.strings, number);

		add_bytes(&pprof.top, PROFILE_STRING, text, strlen(text));
	}
	compress_top(&pprof, Z_FINISH);
	deflateEnd(&pprof.stream);
	pool_release(&pprof.strings);
	free(pprof.top.bytes.items);
	free(pprof.outer.bytes.items);
	free(pprof.inner.bytes.items);
}

const struct exporter pprof_exporter = {
	.word = "pprof",
	.extension = "pprof",
	.write = write_pprof,
	.binary_name = "a pprof profile",
	.has_stacks = true,
};
