/* What vsinstr leaves in a binary for the monitor: a note with its options, one a line. */
#ifndef COLLECTOR_SELECTION_NOTE_H
#define COLLECTOR_SELECTION_NOTE_H

#include "collector/selection/selection.h"

#include <libelf.h>

#define VSINSTR_NOTE_NAME "vsinstr"

/* The note's text, which the caller frees, or NULL if the file has not been through vsinstr. */
char *vsinstr_note_read(Elf *elf);

/* The text for this selection. The caller frees it. */
char *vsinstr_note_write(const struct selection *selection);

/*
 * Add what a binary carries to a session's selection, for that binary alone. The text is used up.
 * False if the session has no room for all its triggers.
 */
bool vsinstr_note_apply(char *text, struct selected_module module, struct selection *selection,
			struct probe_choices *choices);

#endif
