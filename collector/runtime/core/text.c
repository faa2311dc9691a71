/* Reads the API's texts as UTF-8. libc's conversions would depend on the program's locale. */
#include "collector/runtime/core/text.h"

enum { REPLACEMENT = 0xfffd };

static void read_narrow(const uint8_t *bytes, struct character *character)
{
	uint32_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc2 ? 2 : 1;
	uint32_t code = size == 1 ? bytes[0] : bytes[0] & 0x7fU >> size;
	uint32_t taken = 1;

	for (; taken < size && (bytes[taken] & 0xc0) == 0x80; taken++)
		code = code << 6 | (bytes[taken] & 0x3f);
	character->size = taken == size ? size : 1;
	character->code = character->size == 1 && bytes[0] >= 0x80 ? REPLACEMENT : code;
	for (uint32_t i = 0; i < character->size; i++)
		character->bytes[i] = (char)bytes[i];
}

static void read_wide(uint32_t code, struct character *character)
{
	static const uint8_t leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };

	if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		code = REPLACEMENT;
	character->code = code;
	character->size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	for (uint32_t i = character->size - 1; i; i--, code >>= 6)
		character->bytes[i] = (char)(0x80 | (code & 0x3f));
	character->bytes[0] = (char)(leads[character->size] | code);
}

bool vsperf_text_next(struct text *text, struct character *character)
{
	if (text->wide && *text->wide) {
		read_wide((uint32_t)*text->wide++, character);
		return true;
	}
	if (text->narrow && *text->narrow) {
		read_narrow((const uint8_t *)text->narrow, character);
		text->narrow += character->size;
		return true;
	}
	return false;
}

bool vsperf_text_send(enum message_type type, const void *head, size_t head_bytes, struct text text,
		      size_t most)
{
	struct character character;
	struct body body;

	if (!vsperf_body_begin(&body, head_bytes + most * CHARACTER_MAX_BYTES))
		return true;
	vsperf_body_add(&body, head, head_bytes);
	for (; most && vsperf_text_next(&text, &character); most--)
		vsperf_body_add(&body, character.bytes, character.size);
	vsperf_body_send(&body, type);
	return !vsperf_text_next(&text, &character);
}
