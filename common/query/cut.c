/* Tells whether a mark, a process or a thread is one that a command line names. */
#include "common/query/cut.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

const char *const scope_words[] = { "global", "process", "thread", NULL };

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool cuts_are_equal(const struct cut *a, const struct cut *b)
{
	return same_text(a->start_mark, b->start_mark) && same_text(a->end_mark, b->end_mark) &&
	       a->start_ns == b->start_ns && a->end_ns == b->end_ns && a->scope == b->scope &&
	       a->by_mark == b->by_mark;
}

static bool is_number(const char *text, size_t size)
{
	return size && strspn(text, "0123456789") >= size;
}

const char *mark_spec_text(const char *spec)
{
	return text_begins(spec, "text=") ? spec + strlen("text=") : spec;
}

struct picker picker_new(const char *spec, bool is_a_text)
{
	struct picker picker = { 0 };
	const char *hash;

	if (!spec)
		return picker;
	picker.text = mark_spec_text(spec);
	picker.literal = picker.text != spec;
	picker.size = strlen(picker.text);
	hash = strrchr(picker.text, '#');
	if (hash && is_number(hash + 1, strlen(hash + 1)) && !is_a_text) {
		picker.nth = strtoull(hash + 1, NULL, 10);
		picker.nth = picker.nth ? picker.nth : UINT64_MAX;
		picker.size = hash - picker.text;
	}
	picker.by_id = !picker.literal && is_number(picker.text, picker.size);
	picker.id = strtoull(picker.text, NULL, 10);
	return picker;
}

bool picker_takes(struct picker *picker, int64_t marker, const char *text)
{
	bool matches;

	if (!picker->text)
		return false;
	if (picker->by_id)
		matches = marker >= 0 && (uint64_t)marker == picker->id;
	else if (picker->literal)
		matches = !strncmp(text, picker->text, picker->size) && !text[picker->size];
	else
		matches = text_matches_glob(picker->text, picker->size, text);
	return matches && (++picker->seen == picker->nth || !picker->nth);
}

bool filter_item_matches(const char *item, uint64_t id, const char *label, const uint64_t *pid)
{
	const char *comma = pid ? strrchr(item, ',') : NULL;
	size_t size = strlen(item);

	if (comma && is_number(comma + 1, strlen(comma + 1))) {
		if (*pid != strtoull(comma + 1, NULL, 10))
			return false;
		size = (size_t)(comma - item);
	}
	return is_number(item, size) ? id == strtoull(item, NULL, 10) :
				       text_matches_glob(item, size, label);
}
