/* What the parts of a page share: its table of names, and the choice of what is worth its room. */
#include "report/html/sheet.h"

#include "common/query/function_name.h"
#include "common/text.h"
#include "report/table/notes.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_PLAIN_NAME = 48, MOST_BRIEF_BYTES = 200, MOST_ALIASES = 5 };

/* Both a function and a title from the pool are known by their address. */
static uint32_t number_frame(struct sheet *sheet, const void *key, struct sheet_frame frame)
{
	uint32_t number = map_number(&sheet->frame_numbers, (uintptr_t)key);

	must_succeed(number);
	if (number > sheet->frames.count)
		array_push(sheet->frames, frame);
	return number - 1;
}

uint32_t sheet_function(struct sheet *sheet, const struct trace_function *function)
{
	return number_frame(sheet, function, (struct sheet_frame){ function });
}

/* A label is the same whichever threads are chosen, and a count of members is not. */
uint32_t sheet_owner(struct sheet *sheet, const struct profile *profile, uint32_t section)
{
	const struct group *owner =
		&profile->owners.all.items[profile->sections.items[section].owner];
	bool is_by_label =
		profile->query.owners_by_label || profile->query.grouping == GROUP_BY_LABEL;
	char *text = is_by_label ? must_strdup(owner->label) : group_title(owner);
	uint32_t number = pool_add(&sheet->titles, text, strlen(text));
	const char *title = pool_get(&sheet->titles, number);

	free(text);
	must_succeed(number);
	return number_frame(sheet, title, (struct sheet_frame){ NULL, title });
}

static void write_function(struct json *json, const struct trace_function *function)
{
	json_text(json, "name", function->name);
	if (strlen(function->name) > LONGEST_PLAIN_NAME) {
		char *brief = function_name_bare(function->name);

		json_cut_text(json, "brief", brief, MOST_BRIEF_BYTES);
		free(brief);
	}
	json_text(json, "module", path_base_name(function->module_path));
	if (*function->file) {
		json_text(json, "file", function->file);
		json_number(json, "line", function->line);
	}
	if (function_twins(function))
		json_own_text(json, "aliases", function_aliases(function, MOST_ALIASES));
	if (function->is_inlined || function->is_foreign)
		json_text(json, "kind", function->is_inlined ? "inlined" : "system");
}

void sheet_write_frames(struct sheet *sheet)
{
	struct json *json = &sheet->json;

	json_open(json, "frames", '[');
	array_each(frame, sheet->frames) {
		json_open(json, NULL, '{');
		if (frame->function) {
			write_function(json, frame->function);
		} else {
			json_text(json, "name", frame->title);
			json_text(json, "kind", "group");
		}
		json_close(json, '}');
	}
	json_close(json, ']');
}

void sheet_omit(struct sheet *sheet, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	array_each(earlier, sheet->omissions) {
		if (!strcmp(*earlier, text)) {
			free(text);
			return;
		}
	}
	array_push(sheet->omissions, text);
}

char *trace_title(const struct trace *trace)
{
	const char *name = path_base_name(trace->files.items[0].path);

	return trace->files.count > 1 ?
		       must_format("%s and %zu more", name, trace->files.count - 1) :
		       must_strdup(name);
}

void sheet_release(struct sheet *sheet)
{
	array_each(text, sheet->omissions)
		free(*text);
	array_each(choice, sheet->choices) {
		array_each(item, choice->filter)
			free(*item);
		free(choice->filter.items);
		free(choice->title);
	}
	free(sheet->weights.items);
	free(sheet->omissions.items);
	free(sheet->frames.items);
	map_release(&sheet->frame_numbers);
	pool_release(&sheet->titles);
	free(sheet->wanted);
	free(sheet->phases.items);
	free(sheet->choices.items);
	free(sheet->threads);
	pool_release(&sheet->files);
	free(sheet->lines.items);
	map_release(&sheet->line_numbers);
	profile_free(sheet->profile);
}

static int compare_indexes(const void *left, const void *right)
{
	return COMPARE(((const struct candidate *)left)->index,
		       ((const struct candidate *)right)->index);
}

static int most_important_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->importance != b->importance ? COMPARE(b->importance, a->importance) :
						compare_indexes(a, b);
}

void candidates_keep(struct candidates *candidates, size_t most)
{
	if (candidates->all.count <= most)
		return;
	array_sort(candidates->all, most_important_first);
	candidates->all.count = most;
	array_sort(candidates->all, compare_indexes);
}
