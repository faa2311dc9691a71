/*
 * Adds variables to the environment for a managed runtime, and takes them back.
 *
 * The environment is replaced by a copy, and no copy is freed: setenv could free an array that
 * another thread is reading.
 */
#include "collector/runtime/managed/variables.h"

#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/strings.h"

#include <unistd.h>

static const char *const *_Atomic lent;
static char **original;

const char *vsperf_variable(const char *prefix)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (string_after(*entry, prefix))
			return string_after(*entry, prefix);
	return NULL;
}

static bool have_one_name(const char *a, const char *b)
{
	for (; *a && *a == *b; a++, b++)
		if (*a == '=')
			return true;
	return false;
}

static const char *namesake(const char *const *entries, const char *wanted)
{
	while (entries && *entries && !have_one_name(*entries, wanted))
		entries++;
	return entries ? *entries : NULL;
}

static size_t count_of(const char *const *entries)
{
	size_t count = 0;

	while (entries && entries[count])
		count++;
	return count;
}

bool vsperf_variables_lend(const char *const *entries)
{
	const char *const *own;
	const char **copy;
	size_t count = 0;

	vsperf_variables_take_back();
	own = (const char *const *)environ;
	copy = vsperf_memory_new(page_end((count_of(own) + count_of(entries) + 1) * sizeof(*copy)));
	if (!copy)
		return false;
	for (; own && own[count]; count++)
		copy[count] = namesake(entries, own[count]) ?: own[count];
	for (const char *const *entry = entries; *entry; entry++)
		if (!namesake(own, *entry))
			copy[count++] = *entry;
	original = environ;
	environ = (char **)copy;
	lent = entries;
	return true;
}

/* The program may have changed other variables meanwhile. */
void vsperf_variables_take_back(void)
{
	const char *const *entries = atomic_exchange(&lent, NULL);
	char **kept = environ;
	size_t same = 0;

	if (!entries || !environ)
		return;
	for (char **entry = environ; *entry; entry++) {
		const char *value = namesake(entries, *entry) == *entry ?
					    namesake((const char *const *)original, *entry) :
					    *entry;

		if (value)
			*kept++ = (char *)value;
	}
	*kept = NULL;
	while (original && environ[same] && environ[same] == original[same])
		same++;
	if (original && environ[same] == original[same])
		environ = original;
}
