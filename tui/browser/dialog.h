/* Dialogs: a question, or a text to read, that takes all keys until it is closed. */
#ifndef TUI_BROWSER_DIALOG_H
#define TUI_BROWSER_DIALOG_H

#include "tui/browser/browser.h"

/*
 * Edit a line in the footer. Returns it as one of the browser's texts, or NULL after Esc. changed
 * may be NULL; it is told of each change, and returns whether the text is any good.
 */
const char *dialog_ask(struct browser *browser, const char *question, const char *initial,
		       bool (*changed)(struct browser *browser, const char *text));

bool dialog_confirm(struct browser *browser, const char *question);

/* A text to scroll through, which write lays out for each width. */
void dialog_read(struct browser *browser,
		 void (*write)(const struct browser *browser, struct page *page));

#endif
