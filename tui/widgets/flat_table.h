/* A flat table of functions or of modules that sorts, filters and searches. */
#ifndef TUI_WIDGETS_FLAT_TABLE_H
#define TUI_WIDGETS_FLAT_TABLE_H

#include "tui/browser/browser.h"
#include "tui/widgets/fields.h"
#include "tui/widgets/scroller.h"

struct roster {
	struct listing listing;
	struct fields *fields;
	ARRAY(uint32_t) sorted, shown; /* indexes of the listing */
	struct list list;
	const char *filter; /* as last applied */
	bool with_owners;
};

void roster_load(struct roster *roster, struct listing listing, struct fields *fields);
void roster_unload(struct roster *roster);
void roster_show(struct roster *roster, const struct browser *browser);
void roster_draw(struct roster *roster, const struct browser *browser, struct canvas *canvas);
bool roster_act(struct roster *roster, struct browser *browser, enum action action);
bool roster_find(struct roster *roster, struct browser *browser, int direction);

/* A module's line has its name, and no function. */
struct line roster_selected(const struct roster *roster);

#endif
