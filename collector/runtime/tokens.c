/* The token API, through which an interpreter reports the calls of its own language. */
#define VSPERF_TOKENS
#include "collector/runtime/VSPerf.h"
#include "collector/runtime/core/text.h"
#include "collector/runtime/functions.h"
#include "collector/runtime/hooks.h"
#include "collector/runtime/start.h"

/* The monitor ignores a token's stack address, which says nothing of the interpreter's stack. */
static void token_probe(enum cell_kind kind, void *function, void *module)
{
	enum probe_path path = current_path();
	uint32_t id;

	if (path == PATH_NONE)
		return;
	id = vsperf_token_id((uintptr_t)function, (uintptr_t)module);
	if (id)
		probe(kind, id, CALLER_STACK(), path);
	else if (kind == CELL_ENTER)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
}

void vsperf_token_enter(void *function, void *module)
{
	token_probe(CELL_ENTER, function, module);
}

void vsperf_token_exit(void *function, void *module)
{
	token_probe(CELL_EXIT, function, module);
}

EXPORT void EnterFunction(void *function, void *module)
	__attribute__((alias("vsperf_token_enter")));
EXPORT void ExitFunction(void *function, void *module) __attribute__((alias("vsperf_token_exit")));

/*
 * For the .NET assembly, when a thread changes tasks: leave some functions, innermost first, and
 * resume the ones that follow them in the array, outermost first. No call is counted.
 */
EXPORT void vsperf_tokens_switch(void *const *functions, int leaving, int resuming, void *module);

void vsperf_tokens_switch(void *const *functions, int leaving, int resuming, void *module)
{
	struct pause pause;

	if (!vsperf_pause(&pause))
		return;
	vsperf_pause_off(&pause);
	for (int i = 0; i < leaving + resuming; i++) {
		uint32_t id = vsperf_token_id((uintptr_t)functions[i], (uintptr_t)module);

		if (id)
			vsperf_pause_put(cell_probe(i < leaving ? CELL_EXIT : CELL_ENTER, id),
					 CALLER_STACK());
	}
	vsperf_resume(&pause, 0, 0);
}

EXPORT PROFILE_COMMAND_STATUS NameToken(void *token, const wchar_t *name)
{
	uint64_t head = (uintptr_t)token;
	struct pause pause;
	bool whole;

	if (!vsperf_pause(&pause))
		return vsperf_in_session() ? TOKEN_NAME_ERROR_OUTOFMEMORY : TOKEN_NAME_MODE_NEVER;
	whole = vsperf_text_send(MESSAGE_TOKEN_NAME, &head, sizeof(head),
				 (struct text){ .wide = name }, TOKEN_MAX_CHARACTERS);
	vsperf_resume(&pause, 0, 0);
	return whole ? TOKEN_NAME_OK : TOKEN_NAME_ERROR_TEXTTRUNCATED;
}

EXPORT PROFILE_COMMAND_STATUS SourceLine(void *function, void *file, unsigned int line)
{
	struct message_token message = { (uintptr_t)function, (uintptr_t)file, line };
	struct pause pause;

	if (!vsperf_pause(&pause))
		return vsperf_in_session() ? SOURCE_LINE_ERROR_OUTOFMEMORY : SOURCE_LINE_MODE_NEVER;
	vsperf_ring_send(MESSAGE_TOKEN_LINE, &message, sizeof(message));
	vsperf_resume(&pause, 0, 0);
	return SOURCE_LINE_OK;
}
