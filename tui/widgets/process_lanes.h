/* The time line's picture of processes, with calls or without: their longest chain, and a lane for
 * each program. */
#ifndef TUI_WIDGETS_PROCESS_LANES_H
#define TUI_WIDGETS_PROCESS_LANES_H

#include "tui/widgets/lanes.h"

/* The lines that the picture takes if it may have most; 0 if the trace has no tree of processes. */
size_t process_lanes_height(const struct profile *profile, size_t most);

/* Below the lanes of threads, on their scale. */
void process_lanes_draw(const struct lanes *lanes, const struct profile *profile,
			uint64_t cursor_ns, size_t height, struct canvas *canvas);

#endif
