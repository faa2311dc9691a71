/* The control API of VSPerf.h: starting and stopping, marks and names. */
#include "collector/runtime/VSPerf.h"
#include "collector/runtime/core/control.h"
#include "collector/runtime/core/thread.h"
#include "collector/runtime/start.h"

static bool level_exists(PROFILE_CONTROL_LEVEL level)
{
	return level >= PROFILE_GLOBALLEVEL && level <= PROFILE_THREADLEVEL;
}

static PROFILE_COMMAND_STATUS change(PROFILE_CONTROL_LEVEL level, unsigned int id,
				     enum control_action action)
{
	enum control_result result;
	struct pause pause;

	if (!level_exists(level))
		return PROFILE_ERROR_LEVEL_NOEXIST;
	if (!vsperf_pause(&pause))
		return PROFILE_ERROR_MODE_NEVER;
	result = vsperf_control_set(level, id, action);
	vsperf_resume(&pause, 0, 0);
	return result == CONTROL_GONE ? PROFILE_ERROR_ID_NOEXIST : PROFILE_OK;
}

EXPORT PROFILE_COMMAND_STATUS StartProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return change(level, id, CONTROL_START);
}

EXPORT PROFILE_COMMAND_STATUS StopProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return change(level, id, CONTROL_STOP);
}

EXPORT PROFILE_COMMAND_STATUS SuspendProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return change(level, id, CONTROL_SUSPEND);
}

EXPORT PROFILE_COMMAND_STATUS ResumeProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return change(level, id, CONTROL_RESUME);
}

static PROFILE_COMMAND_STATUS mark(long marker, struct text text, const int64_t *external)
{
	static const PROFILE_COMMAND_STATUS statuses[] = { [MARK_SET] = MARK_OK,
							   [MARK_CUT] = MARK_TEXTTOOLONG,
							   [MARK_IGNORED] = MARK_ERROR_MODE_OFF };
	PROFILE_COMMAND_STATUS status;
	struct pause pause;

	if (marker <= 0) {
		if (vsperf_in_session())
			vsperf_runtime.arena.header->omissions[OMITTED_MARKS_RESERVED]++;
		return MARK_ERROR_MARKER_RESERVED;
	}
	if (!vsperf_pause(&pause))
		return vsperf_in_session() ? MARK_ERROR_OUTOFMEMORY : MARK_ERROR_MODE_NEVER;
	status = statuses[vsperf_mark_send(marker, text, external)];
	vsperf_resume(&pause, 0, 0);
	return status;
}

EXPORT PROFILE_COMMAND_STATUS MarkProfile(long marker)
{
	return mark(marker, (struct text){ 0 }, NULL);
}

EXPORT PROFILE_COMMAND_STATUS CommentMarkProfileA(long marker, const char *text)
{
	return mark(marker, (struct text){ .narrow = text }, NULL);
}

EXPORT PROFILE_COMMAND_STATUS CommentMarkProfileW(long marker, const wchar_t *text)
{
	return mark(marker, (struct text){ .wide = text }, NULL);
}

EXPORT PROFILE_COMMAND_STATUS CommentMarkAtProfileA(int64_t timestamp, long marker,
						    const char *text)
{
	return mark(marker, (struct text){ .narrow = text }, &timestamp);
}

EXPORT PROFILE_COMMAND_STATUS CommentMarkAtProfileW(int64_t timestamp, long marker,
						    const wchar_t *text)
{
	return mark(marker, (struct text){ .wide = text }, &timestamp);
}

static bool name_is_valid(struct text text)
{
	struct character character;
	bool first = true;

	for (; vsperf_text_next(&text, &character); first = false) {
		uint32_t code = character.code;

		if (code <= ' ' || (code >= 0x7f && code < 0xa0) ||
		    (first && code >= '0' && code <= '9'))
			return false;
		for (const char *banned = ",;.`~!@#$%^&*()=[]{}|\\?/<>"; *banned; banned++)
			if (code == (uint8_t)*banned)
				return false;
	}
	return !first;
}

static PROFILE_COMMAND_STATUS name_control(struct control_handle handle, struct text text)
{
	const uint64_t named = UINT64_C(1) << CONTROL_NAMED_SHIFT;
	struct control *control = control_at(&vsperf_runtime.arena, handle.number);
	struct character character;
	uint64_t word = control->word;
	char *out = control->name;

	do {
		if (handle.number && word >> CONTROL_GENERATION_SHIFT != handle.generation)
			return NAME_ERROR_ID_NOEXIST;
		if (word & named)
			return NAME_ERROR_REDEFINITION;
	} while (!atomic_compare_exchange_weak(&control->word, &word, word | named));

	for (int count = 0; count < NAME_MAX_CHARACTERS && vsperf_text_next(&text, &character);
	     count++)
		for (uint32_t i = 0; i < character.size; i++)
			*out++ = character.bytes[i];
	*out = 0;
	control->name_ready = handle.generation + 1;
	return vsperf_text_next(&text, &character) ? NAME_ERROR_TEXTTRUNCATED : NAME_OK;
}

static PROFILE_COMMAND_STATUS name(struct text text, PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	PROFILE_COMMAND_STATUS status = NAME_ERROR_ID_NOEXIST;
	struct control_handle handle;
	struct pause pause;

	if (!level_exists(level))
		return NAME_ERROR_LEVEL_NOEXIST;
	if (!name_is_valid(text))
		return NAME_ERROR_INVALID_NAME;
	if (!vsperf_pause(&pause))
		return vsperf_in_session() ? NAME_ERROR_OUTOFMEMORY : NAME_ERROR_NO_SUPPORT;
	if (vsperf_control_find(level, id, &handle))
		status = name_control(handle, text);
	vsperf_resume(&pause, 0, 0);
	return status;
}

EXPORT PROFILE_COMMAND_STATUS NameProfileA(const char *text, PROFILE_CONTROL_LEVEL level,
					   unsigned int id)
{
	return name((struct text){ .narrow = text }, level, id);
}

EXPORT PROFILE_COMMAND_STATUS NameProfileW(const wchar_t *text, PROFILE_CONTROL_LEVEL level,
					   unsigned int id)
{
	return name((struct text){ .wide = text }, level, id);
}
