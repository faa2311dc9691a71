/* The characters that pictures are drawn with, each with a stand-in for ASCII terminals. */
#ifndef TUI_SCREEN_GLYPHS_H
#define TUI_SCREEN_GLYPHS_H

#include <stdbool.h>

/* unicode where the locale can print it, and else ascii. */
const char *glyph(const char *unicode, const char *ascii);

/* A character that is filled from below by so many eighths, from 0 to 8. */
const char *glyph_level(unsigned eighths);

/* The arrow before the heading that rows are sorted by. */
const char *glyph_order(bool falls);

/* The sign before a line that can be unfolded or folded, with a space after it. */
const char *glyph_fold(bool is_open);

#endif
