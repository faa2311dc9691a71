/* What a rewrite could not keep, in words. They go to the user, and into the new file. */
#include "common/program.h"
#include "common/units.h"
#include "libvsp/tool/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_STRETCHES = 20 };

struct teller {
	void (*tell)(void *context, const char *text);
	void *context;
	size_t count;
};

static PRINTF(2, 3) void put(struct teller *teller, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	teller->tell(teller->context, text);
	teller->count++;
	free(text);
}

static void put_stretch(struct teller *teller, const struct lost_stretch *stretch)
{
	char *calls = stretch->calls ?
			      must_format("at least %s %s", figure_count(stretch->calls).text,
					  plural(stretch->calls, "call", "calls")) :
			      must_strdup("its events");

	put(teller, "thread %" PRIu64 " (%.60s) lost %s from %s to %s", stretch->thread->tid,
	    thread_label(stretch->thread), calls, figure_time(stretch->from_ns).text,
	    stretch->to_ns == UINT64_MAX ? "its end" : figure_time(stretch->to_ns).text);
	free(calls);
}

size_t losses_tell(const struct contents *contents, const struct rewrite_outcome *outcome,
		   void (*tell)(void *context, const char *text), void *context)
{
	struct teller teller = { tell, context };
	size_t stretches = outcome->stretches.count;

	if (contents->is_cut_off)
		put(&teller,
		    "the recording stops short, so all after %s is lost, and in some threads more",
		    figure_time(contents->end_ns).text);
	for (size_t i = 0; i < stretches && i < MAX_STRETCHES; i++)
		put_stretch(&teller, &outcome->stretches.items[i]);
	if (stretches > MAX_STRETCHES)
		put(&teller, "events are lost in %s more places",
		    figure_count(stretches - MAX_STRETCHES).text);
	if (contents->lacks_chunks)
		put(&teller, "whole chunks are lost, the first at offset %" PRIu64,
		    contents->first_gap);
	if (contents->lacks_records)
		put(&teller, "some definitions, names or marks are lost");
	if (outcome->refused_records)
		put(&teller, "%s %s left out for breaking a rule",
		    figure_count(outcome->refused_records).text,
		    plural(outcome->refused_records, "record is", "records are"));
	if (outcome->stand_ins)
		put(&teller, "some processes, threads or functions have lost their names");
	if (outcome->lost_chunks)
		put(&teller, "%s %s of unknown type %s lost",
		    figure_count(outcome->lost_chunks).text,
		    plural(outcome->lost_chunks, "chunk", "chunks"),
		    plural(outcome->lost_chunks, "is", "are"));
	return teller.count;
}
