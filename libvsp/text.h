/* The words of the text form that dumping and assembling share. */
#ifndef VSP_TEXT_H
#define VSP_TEXT_H

/* Indexed by enum vsp_event_kind. */
static const char *const event_words[] = { "exit",   "enter", "leave",	"resume",
					   "offcpu", "stall", "escape", NULL };

/* The escapes of known kinds, from ESCAPE_SAMPLE on. */
static const char *const escape_words[] = { "sample",	 "calls",  "ready", "measures",
					    "arguments", "result", NULL };

/* An escape with more texts than this is dumped as bytes. */
enum { MAX_SPELLED_TEXTS = 64 };

#endif
