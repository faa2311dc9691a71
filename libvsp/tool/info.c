/* What a file holds, and where its bytes go. */
#include "libvsp/tool/info.h"

#include "common/program.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PART_EVENTS, PART_RECORDS, PART_COPIES, PART_INDEX, PART_OTHER, PARTS };
enum { MAX_THREADS = 10 };

struct totals {
	uint64_t chunks[PARTS], bytes[PARTS];
	uint64_t events, calls;
};

static struct totals add_up(const struct contents *contents)
{
	static const int parts[] = { [0] = PART_OTHER,
				     [VSP_CHUNK_RECORDS] = PART_RECORDS,
				     [VSP_CHUNK_EVENTS] = PART_EVENTS,
				     [VSP_CHUNK_RECORDS_COPY] = PART_COPIES,
				     [VSP_CHUNK_INDEX] = PART_INDEX,
				     [VSP_CHUNK_END] = PART_INDEX };
	struct totals totals = { .calls = contents->counted_calls };

	array_each(chunk, contents->chunks) {
		int part = chunk->type < COUNT_OF(parts) ? parts[chunk->type] : PART_OTHER;

		totals.chunks[part]++;
		totals.bytes[part] += chunk->size;
		totals.events += part == PART_EVENTS ? chunk->count : 0;
		totals.calls += chunk->calls;
	}
	return totals;
}

static void print_field(const char *key, const char *value)
{
	char *clean_key = must(text_clean(key, TEXT_TERMINAL));
	char *clean_value = must(text_clean(value, TEXT_TERMINAL));

	printf("%-11s %s\n", clean_key, clean_value);
	free(clean_key);
	free(clean_value);
}

static void print_id(const char *key, const uint8_t id[16])
{
	char hex[2 * 16 + 1];

	text_from_bytes(hex, id, 16);
	print_field(key, hex);
}

static void print_share(const struct contents *contents, int indent, uint64_t bytes)
{
	printf("%*s%10s %5.1f%%  ", indent, "", figure_bytes(bytes).text,
	       100.0 * (double)bytes / (double)contents->bytes);
}

static int compare_threads(const void *left, const void *right)
{
	const struct known_thread *a = left, *b = right;

	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->id, b->id);
}

static void print_threads(const struct contents *contents)
{
	ARRAY(struct known_thread) threads = { 0 };
	uint64_t other_bytes = 0;

	array_each(thread, contents->threads)
		if (thread->chunks)
			array_push(threads, *thread);
	array_sort(threads, compare_threads);
	array_each(thread, threads) {
		char *label;

		if (thread - threads.items >= MAX_THREADS) {
			other_bytes += thread->bytes;
			continue;
		}
		label = must(text_clean(thread_label(thread), TEXT_TERMINAL));
		print_share(contents, 2, thread->bytes);
		printf("  thread %" PRIu64 " (%s)", thread->tid, label);
		if (contents_has_calls(contents))
			printf(": %s %s", figure_count(thread->calls).text,
			       plural(thread->calls, "call", "calls"));
		putchar('\n');
		free(label);
	}
	if (other_bytes) {
		print_share(contents, 2, other_bytes);
		printf("  %s more %s\n", figure_count(threads.count - MAX_THREADS).text,
		       plural(threads.count - MAX_THREADS, "thread", "threads"));
	}
	free(threads.items);
}

static void print_sizes(const struct contents *contents, const struct totals *totals)
{
	static const char *const names[PARTS] = { "events", "records", "copies of records", "index",
						  "of unknown type" };

	printf("size        %s", figure_bytes(contents->bytes).text);
	if (totals->calls)
		printf(", %.2f bytes a call", (double)contents->bytes / (double)totals->calls);
	putchar('\n');
	for (int part = 0; part < PARTS; part++) {
		if (!totals->chunks[part])
			continue;
		print_share(contents, 2, totals->bytes[part]);
		printf("%s, in %s %s\n", names[part], figure_count(totals->chunks[part]).text,
		       plural(totals->chunks[part], "chunk", "chunks"));
		if (part == PART_EVENTS)
			print_threads(contents);
	}
}

void info_print(struct contents *contents)
{
	const struct vsp_header *header = vsp_reader_header(contents->reader);
	bool has_samples = contents_count_escapes(contents);
	struct totals totals = add_up(contents);

	printf("format      version %u%s\n", header->version, header->content ? ", a summary" : "");
	print_id("session", header->session_id);
	print_id("boot", header->boot_id);
	array_each(property, contents->properties)
		print_field(property->key, property->value);
	print_field("state", !contents->is_finished ? "unfinished" :
			     contents->faults	    ? "damaged" :
						      "finished");
	print_field("duration", figure_time(contents->end_ns).text);
	print_field("processes", figure_count(contents->processes.count).text);
	print_field("threads", figure_count(contents->threads.count).text);
	print_field("modules", figure_count(contents->modules).text);
	print_field("functions", figure_count(contents->functions).text);
	print_field("marks", figure_count(contents->marks.count).text);
	if (contents->subjects)
		print_field("subjects", figure_count(contents->subjects).text);
	if (contents->charges)
		print_field("charges", figure_count(contents->charges).text);
	if (!header->content) {
		print_field("events", figure_count(totals.events).text);
		if (contents_has_calls(contents))
			print_field("calls", figure_count(totals.calls).text);
		if (has_samples)
			print_field("samples", figure_count(contents->samples).text);
	}
	print_sizes(contents, &totals);
}
