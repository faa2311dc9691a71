/* The monitor's side of the arena's slots: reads the names in them, and frees them for reuse. */
#ifndef COLLECTOR_MONITOR_TASKS_SLOTS_H
#define COLLECTOR_MONITOR_TASKS_SLOTS_H

#include "collector/monitor/tasks/tasks.h"

void arena_free_process(struct arena *arena, uint32_t index);
void arena_free_thread(struct arena *arena, uint32_t index);

/* Copy the name that the control has been given. False, with name empty, if it has none. */
bool control_read_name(const struct control *control, char name[NAME_MAX_BYTES]);
/* Record the name that the control has been given, once. process and thread are the file's ids. */
void control_note_name(struct recorder *recorder, const struct control *control,
		       struct control_state *state, uint32_t process, uint32_t thread);

#endif
