/* Draws which processes were alive. A program's lane is full where most of its processes were. */
#include "tui/widgets/process_lanes.h"

#include "common/text.h"
#include "report/profile/process_tree.h"
#include "report/table/columns.h"
#include "tui/screen/colours.h"
#include "tui/screen/glyphs.h"
#include "tui/screen/sizes.h"

#include <stdlib.h>

enum { CHAIN_LINES = 2 }; /* the chain, and its command at the cursor */

struct picture {
	const struct lanes *lanes;
	const struct trace *trace;
	struct process_tree tree;
	struct groups programs;
	size_t cursor; /* a column */
};

static void find_programs(struct groups *programs, const struct profile *profile)
{
	bool *shown = must(members_shown(profile->trace, MEMBER_PROCESS, &profile->query));

	*programs = (struct groups){ 0 };
	must_succeed(groups_init(programs, profile->trace, MEMBER_PROCESS, GROUP_BY_LABEL, shown));
	free(shown);
}

size_t process_lanes_height(const struct profile *profile, size_t most)
{
	struct groups programs;
	size_t height;

	if (!trace_has_process_tree(profile->trace) || most <= CHAIN_LINES)
		return 0;
	find_programs(&programs, profile);
	height = least_size(CHAIN_LINES + programs.all.count, most);
	groups_release(&programs);
	return height;
}

/* The columns from *first up to the one returned, in which a process was alive. */
static size_t columns_of(const struct picture *picture, uint32_t index, size_t *first)
{
	const struct activity *activity = &picture->lanes->activity;
	const struct trace_process *process = &picture->trace->processes.items[index];

	*first = 0;
	if (process->begin_ns >= activity->end_ns || process->end_ns < activity->start_ns)
		return 0;
	if (process->begin_ns > activity->start_ns)
		*first = activity_column(activity, process->begin_ns);
	return process->end_ns < activity->end_ns ? activity_column(activity, process->end_ns) + 1 :
						    activity->columns;
}

static void draw_title(const struct picture *picture, enum style style, const char *title,
		       struct canvas *canvas)
{
	page_left(&canvas->page, style, picture->lanes->title_width - 1, title);
	page_skip(&canvas->page, 1);
}

/* A link is its program's name, as far as that has room, and then a rule. */
static void draw_link(const struct picture *picture, const struct process_row *link, size_t first,
		      size_t end, struct canvas *canvas)
{
	const char *label =
		link ? member_at(picture->trace, MEMBER_PROCESS, link->process).label : "";

	for (size_t i = first; i < end; i++) {
		char letter[2] = { 0 };

		if (i > first && *label)
			letter[0] = *label++;
		canvas_put(canvas, i == picture->cursor ? A_REVERSE : A_NORMAL,
			   !link		 ? " " :
			   i == first		 ? glyph("├", "|") :
			   !*letter		 ? glyph("─", "-") :
			   text_is_plain(letter) ? letter :
						   "?");
	}
}

/* Each column shows the innermost process of the chain, which comes last in the tree. */
static void draw_chain(const struct picture *picture, struct canvas *canvas)
{
	size_t columns = picture->lanes->activity.columns;
	const struct process_row **links = must_calloc(columns, sizeof(const struct process_row *));

	array_each(row, picture->tree.rows)
		for (size_t i, end = columns_of(picture, row->process, &i);
		     row->is_on_chain && i < end; i++)
			links[i] = row;
	draw_title(picture, STYLE_FAINT, "chain", canvas);
	for (size_t first = 0, end = 0; first < columns; first = end) {
		while (end < columns && links[end] == links[first])
			end++;
		draw_link(picture, links[first], first, end, canvas);
	}
	page_end_line(&canvas->page);
	draw_title(picture, STYLE_FAINT, "  here", canvas);
	if (links[picture->cursor])
		page_left(&canvas->page, STYLE_PLAIN, columns,
			  picture->trace->processes.items[links[picture->cursor]->process].command);
	page_end_line(&canvas->page);
	free(links);
}

/* The lane of the programs from first up to end. */
static void draw_programs(const struct picture *picture, uint32_t first, uint32_t end,
			  struct canvas *canvas)
{
	size_t columns = picture->lanes->activity.columns;
	uint64_t *alive = must_calloc(columns, sizeof(*alive)), most = 1;
	const struct group *program = &picture->programs.all.items[first];
	char *title = end - first > 1	   ? must_format("%u others", end - first) :
		      program->members > 1 ? group_title(program) :
					     must_strdup(program->label);

	array_each(row, picture->tree.rows) {
		uint32_t group = picture->programs.of_member[row->process];

		for (size_t i, last = columns_of(picture, row->process, &i);
		     group >= first && group < end && i < last; i++)
			most += ++alive[i] > most;
	}
	draw_title(picture, STYLE_PLAIN, title, canvas);
	for (size_t i = 0; i < columns; i++)
		canvas_put(canvas, i == picture->cursor ? A_REVERSE : colours_style(STYLE_WAITING),
			   alive[i] ? glyph_level((unsigned)((6 * alive[i] + most - 1) / most)) :
				      " ");
	page_end_line(&canvas->page);
	free(title);
	free(alive);
}

void process_lanes_draw(const struct lanes *lanes, const struct profile *profile,
			uint64_t cursor_ns, size_t height, struct canvas *canvas)
{
	struct picture picture = { lanes, profile->trace };

	if (!height || !lanes->activity.columns)
		return;
	picture.cursor = activity_column(&lanes->activity, cursor_ns);
	must_succeed(process_tree_init(&picture.tree, profile, false));
	find_programs(&picture.programs, profile);
	draw_chain(&picture, canvas);
	for (uint32_t lane = 0; lane < height - CHAIN_LINES; lane++)
		draw_programs(&picture, lane,
			      lane + 1 < height - CHAIN_LINES ?
				      lane + 1 :
				      (uint32_t)picture.programs.all.count,
			      canvas);
	groups_release(&picture.programs);
	process_tree_release(&picture.tree);
}
