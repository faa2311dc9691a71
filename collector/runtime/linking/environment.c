/* Reads and edits environments, with no allocation: this runs in vfork children too. */
#include "collector/runtime/linking/environment.h"

#include "collector/protocol/attach.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/linking/dynamic.h"

#include <elf.h>
#include <linux/limits.h>
#include <sys/auxv.h>
#include <unistd.h>

#define RUNTIME_NAME "libvsperf.so.0"
/* AddressSanitizer refuses to start behind any library, though ours replaces nothing. */
#define ASAN_OPTION "verify_asan_link_order=0"

enum variable { SESSION, SECCOMP, PRELOAD, ASAN, ADDED, VARIABLES };
/* ADDED has one of these for each variable before it. */
enum addition { UNTOUCHED = '-', EXTENDED = 'e', CREATED = 'c' };

static const char names[VARIABLES][16] = { "VSPERF_SESSION=", "VSPERF_SECCOMP=", "LD_PRELOAD=",
					   "ASAN_OPTIONS=", "VSPERF_ADDED=" };

enum { NAME_BYTES = SESSION_NAME_MAX_BYTES + 2 }; /* one that is too long stays so */

static char session[NAME_BYTES];
/* In an attached process and what it starts, the variable is the program's own, and may be this. */
static char own_session[NAME_BYTES];
static bool has_session, is_preloaded;
static const char *runtime_path = "";
static char small_path[PATH_MAX];

/* The loader heeds the last of equal names. */
static char **find(char *const *environment, enum variable variable)
{
	char *const *found = NULL;

	for (; environment && *environment; environment++)
		if (string_after(*environment, names[variable]))
			found = environment;
	return (char **)found;
}

static const char *value_of(char *const *environment, enum variable variable)
{
	char **entry = find(environment, variable);

	return entry ? string_after(*entry, names[variable]) : NULL;
}

static const char *item_end(const char *item)
{
	while (*item && *item != ':' && *item != ' ')
		item++;
	return item;
}

static bool is_runtime(const char *item)
{
	const char *end = item_end(item), *name = end;

	while (name > item && name[-1] != '/')
		name--;
	return end > item &&
	       (string_after(name, RUNTIME_NAME) == end || string_after(item, runtime_path) == end);
}

bool vsperf_environment_preloads(char *const *environment)
{
	for (const char *item = value_of(environment, PRELOAD); item && *item;
	     item = item_end(item), item += *item != 0)
		if (is_runtime(item))
			return true;
	return false;
}

static bool is_guest(void)
{
	return string_after(session, GUEST_SESSION_PREFIX);
}

bool vsperf_environment_has_other_session(char *const *environment)
{
	const char *name = value_of(environment, SESSION);

	return name && !string_equals(name, session) &&
	       !(is_guest() && string_equals(name, own_session));
}

static void remove_entry(char **entry)
{
	for (; *entry; entry++)
		entry[0] = entry[1];
}

/* The first environment keeps its end, since programs look for the auxiliary vector after that. */
static void remove_from_environ(char **entry)
{
	if ((uintptr_t)environ < CALLER_STACK() || (uintptr_t)environ > getauxval(AT_EXECFN)) {
		remove_entry(entry);
		return;
	}
	for (; entry > environ; entry--)
		entry[0] = entry[-1];
	environ++;
}

static void take_back(enum variable variable, enum addition addition)
{
	char **entry = find(environ, variable), *last = NULL;

	if (entry && addition == CREATED)
		remove_from_environ(entry);
	for (char *at = entry && addition == EXTENDED ? *entry : ""; *at; at++)
		last = *at == ':' ? at : last;
	if (last)
		*last = 0;
}

static void name_small_runtime(void)
{
	static const char tail[] = SMALL_RUNTIME_DIRECTORY "/" RUNTIME_NAME;
	char *end;

	if (string_length(runtime_path) + sizeof(tail) > sizeof(small_path))
		return;
	end = string_put(small_path, runtime_path);
	while (end > small_path && end[-1] != '/')
		end--;
	if (!string_after_any(runtime_path, tail))
		string_put(end, tail);
}

static int find_runtime(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	if (!vsperf_segment_at(module, PT_LOAD, (uintptr_t)session))
		return 0;
	runtime_path = module->dlpi_name;
	return 1;
}

bool vsperf_was_loaded_by_monitor(void)
{
	dl_iterate_phdr(find_runtime, NULL);
	return string_after_any(runtime_path, ATTACH_PATH_MARK);
}

static void copy_name(char to[NAME_BYTES], const char *name)
{
	size_t length = 0;

	for (; name && name[length] && length < NAME_BYTES - 1; length++)
		to[length] = name[length];
	to[length] = 0;
}

/* A monitor's own path to the runtime is the same without its mark. */
static void remove_mark(void)
{
	static char path[PATH_MAX];
	const char *name = string_after_any(runtime_path, ATTACH_PATH_MARK);

	if (!name || string_length(runtime_path) >= sizeof(path))
		return;
	string_put(path, runtime_path);
	string_put(path + (name - runtime_path) - string_length(ATTACH_PATH_MARK) + 1, name);
	runtime_path = path;
}

void vsperf_environment_adopt(const char *name)
{
	has_session = true;
	copy_name(session, name);
	copy_name(own_session, value_of(environ, SESSION));
	dl_iterate_phdr(find_runtime, NULL);
	remove_mark();
	name_small_runtime();
	is_preloaded = *runtime_path;
}

void vsperf_environment_read(void)
{
	const char *name = value_of(environ, SESSION), *added = value_of(environ, ADDED),
		   *descriptor;

	vsperf_sandbox_inherit(value_of(environ, SECCOMP));
	has_session = name;
	while (name && added && added[SESSION] == EXTENDED && string_after_any(name, ":"))
		name = string_after_any(name, ":");
	copy_name(session, name);
	dl_iterate_phdr(find_runtime, NULL);
	name_small_runtime();
	is_preloaded = *runtime_path && vsperf_environment_preloads(environ);
	if (!added)
		return;
	descriptor = string_after(runtime_path, RUNTIME_BY_DESCRIPTOR);
	if (descriptor)
		system_call(SYS_close, string_take_number(&descriptor));
	for (enum variable variable = 0; variable < ADDED && added[variable]; variable++)
		take_back(variable, added[variable]);
	take_back(ADDED, CREATED);
	copy_name(own_session, value_of(environ, SESSION));
}

const char *vsperf_session_name(void)
{
	return has_session ? session : NULL;
}

const char *vsperf_preloaded_runtime(void)
{
	return is_preloaded ? runtime_path : NULL;
}

const char *vsperf_small_runtime(void)
{
	return small_path;
}

struct copy {
	char **entries;
	size_t count;
	char *text; /* where the next entry's text goes */
	char additions[ADDED + 1];
};

/* What follows is written at copy->text, and ended by put_end. */
static void begin_entry(struct copy *copy, enum variable variable)
{
	char **entry = find(copy->entries, variable);

	if (!entry) {
		entry = &copy->entries[copy->count++];
		entry[1] = NULL;
		if (variable < ADDED)
			copy->additions[variable] = CREATED;
	}
	*entry = copy->text;
	copy->text = string_put(copy->text, names[variable]);
}

static void put_end(struct copy *copy, const char *text)
{
	copy->text = string_put(copy->text, text) + 1;
}

static void set(struct copy *copy, enum variable variable, const char *value)
{
	begin_entry(copy, variable);
	put_end(copy, value);
}

static void extend(struct copy *copy, enum variable variable, const char *item)
{
	const char *old = value_of(copy->entries, variable);

	begin_entry(copy, variable);
	if (old) {
		copy->text = string_put(string_put(copy->text, old), ":");
		copy->additions[variable] = EXTENDED;
	}
	put_end(copy, item);
}

static void drop_runtime(struct copy *copy)
{
	const char *item = value_of(copy->entries, PRELOAD);
	char *start;

	begin_entry(copy, PRELOAD);
	for (start = copy->text; *item; item = item_end(item), item += *item != 0) {
		if (is_runtime(item))
			continue;
		if (copy->text > start)
			*copy->text++ = ':';
		for (const char *at = item, *end = item_end(item); at < end; at++)
			*copy->text++ = *at;
	}
	put_end(copy, "");
	if (!*start) {
		remove_entry(find(copy->entries, PRELOAD));
		copy->count--;
	}
}

static size_t value_bytes(char *const *environment, enum variable variable)
{
	const char *value = value_of(environment, variable);

	return value ? string_length(value) : 0;
}

static bool begin_copy(struct copy *copy, char *const *environment, const char *runtime,
		       struct environment_buffer *buffer)
{
	size_t count = 0, entry_bytes, bytes;

	while (environment && environment[count])
		count++;
	entry_bytes = (count + VARIABLES + 1) * sizeof(char *);
	bytes = entry_bytes + 2 * (sizeof(names) + value_bytes(environment, PRELOAD)) +
		value_bytes(environment, ASAN) + sizeof(ASAN_OPTION) +
		value_bytes(environment, SESSION) + sizeof(session) + SANDBOX_SUMMARY_BYTES +
		(runtime ? string_length(runtime) : 0);
	if (bytes > buffer->bytes) {
		vsperf_memory_free(buffer->start, buffer->bytes);
		buffer->start = vsperf_memory_new(page_end(bytes));
		buffer->bytes = buffer->start ? page_end(bytes) : 0;
	}
	if (!buffer->start)
		return false;
	*copy = (struct copy){ buffer->start,
			       count,
			       (char *)buffer->start + entry_bytes,
			       { UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED } };
	for (size_t i = 0; i < count; i++)
		copy->entries[i] = environment[i];
	copy->entries[count] = NULL;
	return true;
}

char *const *vsperf_environment_edit(char *const *environment, struct environment_edit edit,
				     struct environment_buffer *buffer)
{
	const char *options = value_of(environment, ASAN), *known = value_of(environment, SECCOMP);
	char summary[SANDBOX_SUMMARY_BYTES];
	bool had_runtime = vsperf_environment_preloads(environment);
	bool drops = had_runtime && edit.drops_runtime;
	bool adds = edit.runtime && (!had_runtime || drops),
	     has_runtime = adds || (had_runtime && !drops);
	bool adds_session =
		edit.adds_session && has_session && (is_guest() || !find(environment, SESSION));
	bool adds_option = has_runtime && !(options && string_after_any(options, ASAN_OPTION));
	bool tells_filters =
		vsperf_sandbox_summarise(summary) &&
		(known ? !string_equals(known, summary) : has_runtime || !is_preloaded);
	struct copy copy;

	if (!(drops || adds || adds_session || adds_option || tells_filters) ||
	    !begin_copy(&copy, environment, edit.runtime, buffer))
		return environment;
	if (adds_session)
		extend(&copy, SESSION, session);
	if (tells_filters)
		set(&copy, SECCOMP, summary);
	if (drops)
		drop_runtime(&copy);
	if (adds)
		extend(&copy, PRELOAD, edit.runtime);
	if (adds_option)
		extend(&copy, ASAN, ASAN_OPTION);
	if (!string_equals(copy.additions, "----"))
		set(&copy, ADDED, copy.additions);
	return copy.entries;
}
