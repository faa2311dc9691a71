/* How a command line chooses a part of a run: by marks, by time, and by process or thread. */
#ifndef COMMON_QUERY_CUT_H
#define COMMON_QUERY_CUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whose marks cut a thread: all on its time line, its process's, or its own. */
enum mark_scope { SCOPE_GLOBAL, SCOPE_PROCESS, SCOPE_THREAD };

extern const char *const scope_words[];

/* Which parts of the run are looked at. */
struct cut {
	const char *start_mark, *end_mark; /* NULL for the run's start and its end */
	uint64_t start_ns, end_ns;	   /* a window; an end of 0 is the run's */
	enum mark_scope scope;
	bool by_mark; /* each phase has rows of its own */
};

struct cuts {
	const struct cut *items;
	size_t count;
};

/* Names or ids, any of which may match. None matches everything. */
struct filter {
	const char *const *items;
	size_t count;
};

static inline bool cut_has_marks(const struct cut *cut)
{
	return cut->start_mark || cut->end_mark;
}

static inline bool cut_has_window(const struct cut *cut)
{
	return cut->start_ns || cut->end_ns;
}

/* Whether some of the run is left out. */
static inline bool cut_is_partial(const struct cut *cut)
{
	return cut_has_marks(cut) || cut_has_window(cut);
}

bool cuts_are_equal(const struct cut *a, const struct cut *b);

/* Steps through marks in order. A copy of a fresh one starts counting again. */
struct picker {
	const char *text;
	size_t size;
	uint64_t id, nth, seen;
	bool by_id, literal;
};

/* The text of a spec, which is an id, or a text in which * is any text; then perhaps #n. */
const char *mark_spec_text(const char *spec);

/* A spec of NULL picks nothing. is_a_text: some mark has just that text, such as "request #7". */
struct picker picker_new(const char *spec, bool is_a_text);
bool picker_takes(struct picker *picker, int64_t marker, const char *text);

/* Whether an item of a filter is this id or matches this label. pid is NULL for a process. */
bool filter_item_matches(const char *item, uint64_t id, const char *label, const uint64_t *pid);

#endif
