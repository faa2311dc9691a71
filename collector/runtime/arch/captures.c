/* Takes a captured call's values from the registers. Its probe has run, and has given it a site. */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/values.h"

static bool is_wanted(void)
{
	return current_path() != PATH_NONE && !vsperf_thread.ring.off;
}

static void fill_in(struct message_values *values, const uint64_t *integers, int count,
		    const uint64_t *floats)
{
	for (int i = 0; i < INTEGER_ARGUMENTS + STACK_ARGUMENTS; i++)
		values->words[i] = i < count ? integers[i] : 0;
	for (int i = 0; i < FLOAT_ARGUMENTS; i++)
		values->floats[i] = floats[i];
}

/* After a tail call, the site may be one that captures for the caller. */
void vsperf_capture_arguments(const uint64_t *integers, const uint64_t *floats, uint32_t what,
			      uintptr_t *return_word)
{
	const struct site *site = site_at(*return_word);
	struct message_values values;
	uintptr_t capturing;

	if (!site || !is_wanted())
		return;
	values.frame = (uintptr_t)return_word;
	fill_in(&values, integers, INTEGER_ARGUMENTS, floats);
	vsperf_values_send(MESSAGE_ARGUMENTS, &values, what, return_word + 1);
	capturing = what & CAPTURE_RESULT ?
			    vsperf_capturing_site(site->return_address,
						  site->captures_string ||
							  what & CAPTURE_STRING_RESULT) :
			    0;
	if (capturing)
		*return_word = capturing + MACHINE_SITE_CALL_BYTES;
}

void vsperf_capture_result(const uint64_t *integers, const uint64_t *floats, uint32_t what,
			   const uintptr_t *return_word)
{
	struct message_values values;

	if (!is_wanted())
		return;
	values.frame = (uintptr_t)return_word;
	fill_in(&values, integers, 1, floats);
	vsperf_values_send(MESSAGE_RESULT, &values, what, NULL);
}
