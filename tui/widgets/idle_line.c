/* Words the idle threads' times, and the key that unfolds them. */
#include "tui/widgets/idle_line.h"

#include "common/units.h"
#include "report/table/notes.h"
#include "tui/screen/keys.h"

#include <stdlib.h>

void idle_line_draw(struct canvas *canvas, const struct idle_line *idle)
{
	char *title = idle_threads_title(idle->threads);
	char *text = must_format("%s: %s elapsed, %s on the CPU. %s unfolds them.", title,
				 figure_time(idle->sum.time_ns[ELAPSED_INCLUSIVE]).text,
				 figure_time(idle->sum.time_ns[APPLICATION_INCLUSIVE]).text,
				 keys_label(ACTION_IDLE));

	canvas->is_selected = false;
	canvas_add_spot(canvas, canvas->width, ACTION_IDLE, 0);
	canvas_put(canvas, A_DIM, glyph_fold(false));
	page_left(&canvas->page, STYLE_FAINT, canvas_room(canvas), text);
	page_end_line(&canvas->page);
	free(text);
	free(title);
}
