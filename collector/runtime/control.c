/* The control API: counters, marks and names. */
#include "collector/runtime/VSPerf.h"
#include "collector/runtime/text.h"

enum { LOG_FULL_WAIT_US = 200 };

static bool level_exists(PROFILE_CONTROL_LEVEL level)
{
	return level >= PROFILE_GLOBALLEVEL && level <= PROFILE_THREADLEVEL;
}

static struct gate_handle own_gate(void)
{
	const struct arena *arena = &vsperf_runtime.arena;

	return thread_gate(arena, (uint32_t)(vsperf_thread.slot - arena->threads));
}

static bool find_gate(PROFILE_CONTROL_LEVEL level, unsigned int id, struct gate_handle *handle)
{
	const struct runtime *runtime = &vsperf_runtime;

	if (level == PROFILE_GLOBALLEVEL)
		*handle = (struct gate_handle){ 0 };
	else if (level == PROFILE_PROCESSLEVEL && (id == PROFILE_CURRENTID || id == runtime->pid))
		*handle = process_gate(&runtime->arena, runtime->process);
	else if (level == PROFILE_PROCESSLEVEL)
		return vsperf_gate_of_process(&runtime->arena, id, handle);
	else if (id == PROFILE_CURRENTID)
		*handle = own_gate();
	else
		return vsperf_gate_of_thread(&runtime->arena, runtime->process, id, handle);
	return true;
}

/* As in a ring, one store fills an entry, and whoever finds it filled moves the head. */
static void log_change(uint32_t gate, bool off, uint64_t ticks)
{
	const struct arena *arena = &vsperf_runtime.arena;
	const uint64_t size = UINT64_C(1) << arena->layout.log_shift;
	uint64_t value = (uint64_t)off << LOG_OFF_SHIFT | (uint64_t)gate << LOG_TICKS_BITS |
			 cell_field(ticks, 0, LOG_TICKS_BITS);

	for (bool stored = false; !stored && vsperf_in_session();) {
		uint64_t head = arena->header->log_head;
		uint64_t lap = cell_lap(head, arena->layout.log_shift);
		_Atomic uint64_t *entry = &arena->log[head & (size - 1)];
		uint64_t old = *entry;
		int64_t backlog = (int64_t)(head - arena->header->log_tail);

		if (backlog >= (int64_t)size / 4)
			vsperf_ring_doorbell(arena);
		if (backlog >= (int64_t)size) {
			vsperf_thread.waited = true;
			vsperf_sleep(LOG_FULL_WAIT_US);
		} else if (head == arena->header->log_head) {
			stored = !cell_is_filled(old, lap) &&
				 atomic_compare_exchange_strong(entry, &old, value | lap);
			atomic_compare_exchange_strong(&arena->header->log_head, &head, head + 1);
		}
	}
}

static enum gate_result change(PROFILE_CONTROL_LEVEL level, unsigned int id,
			       enum gate_action action)
{
	const struct arena *arena = &vsperf_runtime.arena;
	enum gate_result result = GATE_GONE;
	struct gate_handle handle;
	uint64_t ticks;

	if (find_gate(level, id, &handle))
		result = vsperf_gate_change(arena, handle, action, vsperf_ticks, &ticks);
	/* This thread tells of its own gate as it resumes. Others may be blocked, and cannot. */
	if (result >= GATE_TURNED_ON && handle.number != own_gate().number) {
		log_change(handle.number, result == GATE_TURNED_OFF, ticks);
		arena->header->epoch++;
	}
	return result;
}

void vsperf_control(int level, enum gate_action action)
{
	change((PROFILE_CONTROL_LEVEL)level, PROFILE_CURRENTID, action);
}

void vsperf_control_nested(int level, bool starts)
{
	struct gate_handle handle;
	struct gate *gate;

	find_gate((PROFILE_CONTROL_LEVEL)level, PROFILE_CURRENTID, &handle);
	gate = gate_at(&vsperf_runtime.arena, handle.number);
	if (starts)
		gate->starters++;
	else if (!--gate->starters)
		vsperf_control(level, GATE_STOP);
	/* Another thread may have begun one meanwhile, and the last may have ended after that. */
	while (gate->starters) {
		vsperf_control(level, GATE_START);
		if (gate->starters)
			break;
		vsperf_control(level, GATE_STOP);
	}
}

void vsperf_stop_all_threads(void)
{
	const struct arena *arena = &vsperf_runtime.arena;

	for (uint32_t i = 0; i < at_most(arena->header->threads_used, arena->layout.threads); i++)
		if (arena->threads[i].process == vsperf_runtime.process &&
		    arena->threads[i].state == SLOT_LIVE)
			change(PROFILE_THREADLEVEL, arena->threads[i].tid, GATE_STOP);
}

static PROFILE_COMMAND_STATUS control(PROFILE_CONTROL_LEVEL level, unsigned int id,
				      enum gate_action action)
{
	enum gate_result result;
	struct pause pause;

	if (!level_exists(level))
		return PROFILE_ERROR_LEVEL_NOEXIST;
	if (!vsperf_pause(&pause))
		return PROFILE_ERROR_MODE_NEVER;
	result = change(level, id, action);
	vsperf_resume(&pause, 0, 0);
	return result == GATE_GONE ? PROFILE_ERROR_ID_NOEXIST : PROFILE_OK;
}

EXPORT PROFILE_COMMAND_STATUS StartProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return control(level, id, GATE_START);
}

EXPORT PROFILE_COMMAND_STATUS StopProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return control(level, id, GATE_STOP);
}

EXPORT PROFILE_COMMAND_STATUS SuspendProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return control(level, id, GATE_SUSPEND);
}

EXPORT PROFILE_COMMAND_STATUS ResumeProfile(PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	return control(level, id, GATE_RESUME);
}

static PROFILE_COMMAND_STATUS send_mark(int64_t marker, struct text text, const int64_t *external)
{
	struct message_mark message = { .ticks = vsperf_ticks(),
					.marker = marker,
					.external = external ? *external : 0,
					.has_external = external != NULL };

	if (vsperf_thread_off()) {
		vsperf_runtime.arena.header->tallies[TALLY_MARKS_OFF]++;
		return MARK_ERROR_MODE_OFF;
	}
	return vsperf_text_send(MESSAGE_MARK, &message, sizeof(message), text,
				MARK_MAX_CHARACTERS) ?
		       MARK_OK :
		       MARK_TEXTTOOLONG;
}

void vsperf_mark(int64_t marker)
{
	send_mark(marker, (struct text){ 0 }, NULL);
}

static PROFILE_COMMAND_STATUS mark(long marker, struct text text, const int64_t *external)
{
	PROFILE_COMMAND_STATUS status;
	struct pause pause;

	if (marker <= 0) {
		if (vsperf_in_session())
			vsperf_runtime.arena.header->tallies[TALLY_MARKS_RESERVED]++;
		return MARK_ERROR_MARKER_RESERVED;
	}
	if (!vsperf_pause(&pause))
		return vsperf_in_session() ? MARK_ERROR_OUTOFMEMORY : MARK_ERROR_MODE_NEVER;
	status = send_mark(marker, text, external);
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

static PROFILE_COMMAND_STATUS name_gate(struct gate_handle handle, struct text text)
{
	const uint64_t named = UINT64_C(1) << GATE_NAMED_SHIFT;
	struct gate *gate = gate_at(&vsperf_runtime.arena, handle.number);
	struct character character;
	uint64_t word = gate->word;
	char *out = gate->name;

	do {
		if (handle.number && word >> GATE_GENERATION_SHIFT != handle.generation)
			return NAME_ERROR_ID_NOEXIST;
		if (word & named)
			return NAME_ERROR_REDEFINITION;
	} while (!atomic_compare_exchange_weak(&gate->word, &word, word | named));

	for (int count = 0; count < NAME_MAX_CHARACTERS && vsperf_text_next(&text, &character);
	     count++)
		for (uint32_t i = 0; i < character.size; i++)
			*out++ = character.bytes[i];
	*out = 0;
	gate->name_ready = handle.generation + 1;
	return vsperf_text_next(&text, &character) ? NAME_ERROR_TEXTTRUNCATED : NAME_OK;
}

static PROFILE_COMMAND_STATUS name(struct text text, PROFILE_CONTROL_LEVEL level, unsigned int id)
{
	PROFILE_COMMAND_STATUS status = NAME_ERROR_ID_NOEXIST;
	struct gate_handle handle;
	struct pause pause;

	if (!level_exists(level))
		return NAME_ERROR_LEVEL_NOEXIST;
	if (!name_is_valid(text))
		return NAME_ERROR_INVALID_NAME;
	if (!vsperf_pause(&pause))
		return vsperf_in_session() ? NAME_ERROR_OUTOFMEMORY : NAME_ERROR_NO_SUPPORT;
	if (find_gate(level, id, &handle))
		status = name_gate(handle, text);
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
