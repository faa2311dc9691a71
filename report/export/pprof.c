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
	struct pool strings, paths;
	struct message top, outer, inner;
	struct message stack; /* the locations of the sample being made */
	/* Beyond those that each function has: numbered from the count of functions. */
	struct map locations, files;
	struct map positions; /* numbers the pairs of a function's id and a line */
};

/* What one sample weighs. */
struct values {
	uint64_t elapsed_ns, cpu_ns, calls, samples;
	const struct row *metered; /* whose own meters it has, or NULL */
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

static void put_function(struct pprof *pprof, uint64_t id, const struct trace_function *function,
			 const char *file)
{
	add_number(&pprof->outer, FUNCTION_ID, id);
	add_text(pprof, &pprof->outer, FUNCTION_NAME,
		 *function->name ? function->name : "(no name)");
	add_text(pprof, &pprof->outer, FUNCTION_FILE, file);
	add_number(&pprof->outer, FUNCTION_LINE, file == function->file ? function->line : 0);
	put_outer(pprof, PROFILE_FUNCTION);
}

/* A line has only its function's file, so a function has an id for each file that it has lines in.
 */
static uint32_t function_id(struct pprof *pprof, uint32_t index, const char *file)
{
	const struct trace *trace = pprof->profile->trace;
	size_t known = pprof->files.count;
	uint32_t text, number;

	if (file == trace->functions.items[index].file)
		return index + 1;
	text = pool_add(&pprof->paths, file, strlen(file));
	number = map_number(&pprof->files, map_pair(index, text));
	must_succeed(text && number);
	if (number > known)
		put_function(pprof, trace->functions.count + number, &trace->functions.items[index],
			     file);
	return (uint32_t)trace->functions.count + number;
}

struct position {
	uint32_t function_id, line;
};

/* frames are a function's row and those inlined in it. source is of the innermost, or NULL. */
static struct position position_of(struct pprof *pprof, const struct row *const *frames,
				   size_t count, size_t at, const struct trace_line *source)
{
	uint32_t index = frames[at]->function;

	if (source && !at)
		return (struct position){ function_id(pprof, index, source->own_file),
					  (uint32_t)source->own_line };
	if (source && at + 1 == count && *source->inlined)
		return (struct position){ function_id(pprof, index, source->file),
					  (uint32_t)source->line };
	return (struct position){ index + 1,
				  (uint32_t)pprof->profile->trace->functions.items[index].line };
}

/* A location with several lines is how pprof knows inlined frames. */
static uint64_t location_id(struct pprof *pprof, const struct row *const *frames, size_t count,
			    const struct trace_line *source)
{
	const struct trace *trace = pprof->profile->trace;
	size_t known = pprof->locations.count;
	uint32_t number = 0;

	if (count == 1 && !source)
		return (uint64_t)frames[0]->function + 1;
	for (size_t i = 0; i <= count; i++) {
		struct position at = i < count ? position_of(pprof, frames, count, i, source) :
						 (struct position){ 0 };
		uint32_t position =
			map_number(&pprof->positions, map_pair(at.function_id, at.line));

		number = map_number(&pprof->locations, map_pair(number, position));
		must_succeed(position && number);
	}
	if (number <= known)
		return trace->functions.count + number;
	add_number(&pprof->outer, LOCATION_ID, trace->functions.count + number);
	add_number(&pprof->outer, LOCATION_MAPPING,
		   (uint32_t)(trace->functions.items[frames[0]->function].module + 1));
	for (size_t i = count; i--;) {
		struct position at = position_of(pprof, frames, count, i, source);

		add_number(&pprof->inner, LINE_FUNCTION, at.function_id);
		add_number(&pprof->inner, LINE_NUMBER, at.line);
		add_part(&pprof->outer, LOCATION_LINE, &pprof->inner);
	}
	put_outer(pprof, PROFILE_LOCATION);
	return trace->functions.count + number;
}

/* The index in path of the function that holds the code of the frame before end. */
static size_t physical_frame(const struct profile *profile, const struct row *const *path,
			     size_t end)
{
	size_t at = end - 1;

	while (row_is_inlined(profile, path[at]) && path[at - 1]->function != NO_INDEX)
		at--;
	return at;
}

/* path leads from a root to the sample's row. source may be NULL. */
static void put_sample(struct pprof *pprof, const struct row *const *path, size_t depth,
		       const struct trace_line *source, struct values values)
{
	const struct profile *profile = pprof->profile;

	for (size_t end = depth, first; path[end - 1]->function != NO_INDEX; end = first) {
		first = physical_frame(profile, path, end);
		add_varint(&pprof->stack, location_id(pprof, path + first, end - first,
						      end == depth ? source : NULL));
	}
	add_part(&pprof->outer, SAMPLE_LOCATIONS, &pprof->stack);
	add_varint(&pprof->inner, values.elapsed_ns);
	add_varint(&pprof->inner, values.cpu_ns);
	if (profile->trace->mode == RECORDED_TRACE)
		add_varint(&pprof->inner, values.calls);
	if (profile->trace->has_samples)
		add_varint(&pprof->inner, values.samples);
	for (uint32_t meter = 0; meter < meter_count(profile->trace); meter++)
		if (meter_is_known(profile->trace, meter))
			add_varint(&pprof->inner,
				   row_reading(profile, values.metered, meter, EXCLUSIVE));
	add_part(&pprof->outer, SAMPLE_VALUES, &pprof->inner);
	add_label(pprof, "process", row_name(profile, path[0]));
	if (profile->query.by_thread && depth > 1)
		add_label(pprof, "thread", row_name(profile, path[1]));
	if (profile->query.cut.by_mark) {
		char *phase = phase_name(
			&profile->slice.phases.items[row_section(profile, path[0])->piece], "->");

		add_label(pprof, "slice", phase);
		free(phase);
	}
	put_outer(pprof, PROFILE_SAMPLE);
}

/* A row's own time goes to the lines that were sampled, and the rest to its function's first. */
static void put_row(struct pprof *pprof, const struct row *const *path, size_t depth)
{
	const struct profile *profile = pprof->profile;
	const struct row *row = path[depth - 1];
	uint32_t index = (uint32_t)(row - profile->tree.all.items);
	uint32_t function = path[physical_frame(profile, path, depth)]->function;
	size_t first = tallies_from(&profile->tallies, index),
	       end = tallies_from(&profile->tallies, index + 1);
	struct values rest = { row->time_ns[ELAPSED_EXCLUSIVE], row->time_ns[APPLICATION_EXCLUSIVE],
			       row->calls, row->samples[EXCLUSIVE], row };
	uint64_t whole_ns = 0;

	for (size_t i = first; i < end; i++)
		whole_ns += profile->tallies.all.items[i].ns;
	for (size_t i = first; i < end; i++) {
		const struct tally *tally = &profile->tallies.all.items[i];
		const struct trace_line *source =
			trace_line_at(profile->trace, function, tally->offset);
		uint64_t ns =
			sampled_part_ns(row->time_ns[APPLICATION_EXCLUSIVE], tally->ns, whole_ns);

		if (!source || tally->function != function)
			continue;
		put_sample(pprof, path, depth, source, (struct values){ ns, ns, 0, tally->count });
		rest.elapsed_ns -= ns;
		rest.cpu_ns -= ns;
		rest.samples -= tally->count;
	}
	put_sample(pprof, path, depth, NULL, rest);
}

/* A row with no function has those of the measures that had no frame. */
static bool has_own_readings(const struct profile *profile, const struct row *row)
{
	for (uint32_t meter = 0; meter < meter_count(profile->trace); meter++)
		if (row_reading(profile, row, meter, EXCLUSIVE))
			return true;
	return false;
}

static void put_samples(struct pprof *pprof)
{
	ARRAY(const struct row *) path = { 0 };

	array_each(row, pprof->profile->tree.all) {
		path.count = row->level;
		array_push(path, row);
		if (row->function != NO_INDEX && !ferror(pprof->out))
			put_row(pprof, path.items, path.count);
		else if (has_own_readings(pprof->profile, row))
			put_sample(pprof, path.items, path.count, NULL,
				   (struct values){ .metered = row });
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

		put_function(pprof, id, function, function->file);
		add_number(&pprof->outer, LOCATION_ID, id);
		add_number(&pprof->outer, LOCATION_MAPPING, (uint32_t)(function->module + 1));
		add_number(&pprof->inner, LINE_FUNCTION, id);
		add_number(&pprof->inner, LINE_NUMBER, function->line);
		add_part(&pprof->outer, LOCATION_LINE, &pprof->inner);
		put_outer(pprof, PROFILE_LOCATION);
	}
}

static void put_meter_types(struct pprof *pprof)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes", [UNIT_NS] = "nanoseconds"
	};
	const struct trace *trace = pprof->profile->trace;

	for (uint32_t meter = 0; meter < meter_count(trace); meter++) {
		if (!meter_is_known(trace, meter))
			continue;
		add_text(pprof, &pprof->outer, TYPE_NAME, meter_word(trace, meter));
		add_text(pprof, &pprof->outer, TYPE_UNIT, units[meter_unit(meter)]);
		put_outer(pprof, PROFILE_SAMPLE_TYPE);
	}
}

static void write_pprof(FILE *out, const struct profile *profile, unsigned weight)
{
	static const char *const types[][2] = { { "elapsed", "nanoseconds" },
						{ "cpu", "nanoseconds" },
						{ "calls", "count" },
						{ "samples", "count" } };
	const bool is_known[] = { true, true, profile->trace->mode == RECORDED_TRACE,
				  profile->trace->has_samples };
	struct pprof pprof = { out, profile };

	must_succeed(!deflateInit2(&pprof.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
				   Z_DEFAULT_STRATEGY));
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (!is_known[i])
			continue;
		add_text(&pprof, &pprof.outer, TYPE_NAME, types[i][0]);
		add_text(&pprof, &pprof.outer, TYPE_UNIT, types[i][1]);
		put_outer(&pprof, PROFILE_SAMPLE_TYPE);
	}
	put_meter_types(&pprof);
	add_text(&pprof, &pprof.top, PROFILE_DEFAULT_TYPE,
		 weight < WEIGHT_METERS ? types[weight][0] :
					  meter_word(profile->trace, weight - WEIGHT_METERS));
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
	pool_release(&pprof.paths);
	free(pprof.top.bytes.items);
	free(pprof.outer.bytes.items);
	free(pprof.inner.bytes.items);
	free(pprof.stack.bytes.items);
	map_release(&pprof.locations);
	map_release(&pprof.files);
	map_release(&pprof.positions);
}

const struct exporter pprof_exporter = {
	.word = "pprof",
	.extension = "pprof",
	.write = write_pprof,
	.binary_name = "a pprof profile",
	.has_stacks = true,
};
