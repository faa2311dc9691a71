/* Picks Unicode or ASCII characters, by the locale. */
#include "tui/screen/glyphs.h"

#include "common/text.h"

const char *glyph(const char *unicode, const char *ascii)
{
	return text_locale_is_utf8() ? unicode : ascii;
}

const char *glyph_level(unsigned eighths)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { " ", "_", "_", ":", ":", "=", "=", "#", "#" };

	return glyph(blocks[eighths], marks[eighths]);
}

const char *glyph_order(bool falls)
{
	return falls ? glyph("▾", "v ") : glyph("▴", "^ ");
}

const char *glyph_fold(bool is_open)
{
	return is_open ? glyph("▾ ", "- ") : glyph("▸ ", "+ ");
}
