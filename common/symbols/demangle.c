/* Turns the linker's names into those that reports show. */
#include "common/symbols/demangle.h"

#include "common/array.h"
#include "common/program.h"
#include "common/symbols/respell.h"
#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum {
	/* libiberty refuses longer names unless it is told that the stack is large enough. */
	SHORT_NAME_BYTES = DEMANGLE_RECURSION_LIMIT / 2,
	LEAST_STACK_BYTES = 2 << 20,
	STACK_BYTES_A_CHARACTER = 512,
	MAX_STACK_BYTES = 512 << 20,
};

/* Where a word stands between dots, or NULL. Rust's older names have two dots for "::". */
static const char *find_suffix(const char *name, const char *suffix)
{
	for (const char *at = name; *at && (at = strstr(at + 1, suffix));) {
		const char *end = at + strlen(suffix);

		if (at[-1] != '.' && (!*end || *end == '.' || *end == '@'))
			return at;
	}
	return NULL;
}

bool symbol_is_cold(const char *name)
{
	return find_suffix(name, ".cold");
}

size_t symbol_plain_bytes(const char *name)
{
	static const char *const numbered[] = { ".part",     ".isra", ".constprop",
						".lto_priv", ".llvm", ".__uniq" };
	static const char *const others[] = { ".cold", ".localalias" };
	size_t size = strcspn(name, "@");

	if (!strchr(name, '.'))
		return size;
	for (size_t i = 0; i < COUNT_OF(numbered) + COUNT_OF(others); i++) {
		bool is_numbered = i < COUNT_OF(numbered);
		const char *word = is_numbered ? numbered[i] : others[i - COUNT_OF(numbered)];
		const char *suffix = find_suffix(name, word);

		if (suffix && (!is_numbered || suffix[strlen(word)] == '.') &&
		    (size_t)(suffix - name) < size)
			size = (size_t)(suffix - name);
	}
	return size;
}

/* A mangled name refers back to its own parts, so a short one can stand for gigabytes. */
struct demangling {
	const char *name;
	ARRAY(char) text;
	bool is_done;
	jmp_buf too_long;
};

static void add_demangled(const char *part, size_t size, void *context)
{
	struct demangling *demangling = context;

	if (size > MAX_SHOWN_NAME_BYTES - demangling->text.count)
		longjmp(demangling->too_long, 1);
	must_succeed(array_reserve(demangling->text, demangling->text.count + size + 1));
	*(char *)mempcpy(demangling->text.items + demangling->text.count, part, size) = 0;
	demangling->text.count += size;
}

/* Rust comes first, since its older names are C++ names too. */
static void *run_libiberty(void *context)
{
	const int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
	struct demangling *demangling = context;

	if (setjmp(demangling->too_long))
		return NULL;
	demangling->is_done =
		rust_demangle_callback(demangling->name, options, add_demangled, demangling);
	if (demangling->is_done)
		return NULL;
	demangling->text.count = 0;
	demangling->is_done = cplus_demangle_v3_callback(
		demangling->name, options | DMGL_NO_RECURSE_LIMIT, add_demangled, demangling);
	return NULL;
}

/*
 * libiberty keeps everything on the stack: a tree that grows with the name, and for each reference
 * to a template parameter, two pointers for each template. It may count both of those twice.
 */
static size_t stack_bytes_for(const char *name)
{
	size_t size = strlen(name), templates = 0, references = 0;

	if (size > MAX_SHOWN_NAME_BYTES)
		return SIZE_MAX;
	for (const char *at = name; *at; at++) {
		templates += *at == 'I';
		references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
	}
	return LEAST_STACK_BYTES + size * STACK_BYTES_A_CHARACTER +
	       2 * templates * 2 * references * 2 * sizeof(void *);
}

static void run_on_own_stack(struct demangling *demangling)
{
	size_t stack_bytes = stack_bytes_for(demangling->name);
	pthread_attr_t attributes;
	pthread_t thread;

	if (stack_bytes > MAX_STACK_BYTES || pthread_attr_init(&attributes))
		return;
	if (!pthread_attr_setstacksize(&attributes, stack_bytes) &&
	    !pthread_create(&thread, &attributes, run_libiberty, demangling))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

/* NULL if libiberty cannot read it. */
static char *demangle(const char *name)
{
	struct demangling demangling = { name };

	if (strlen(name) > SHORT_NAME_BYTES)
		run_on_own_stack(&demangling);
	else
		run_libiberty(&demangling);
	if (demangling.is_done && demangling.text.count)
		return demangling.text.items;
	free(demangling.text.items);
	return NULL;
}

static char *demangle_respelled(const char *name, unsigned how)
{
	size_t used_bytes;
	char *respelled = mangled_respell(name, how, &used_bytes);
	char *text = respelled ? demangle(respelled) : NULL, *whole;

	free(respelled);
	if (!text || !name[used_bytes])
		return text;
	whole = must_format("%s [clone %s]", text, name + used_bytes);
	free(text);
	return whole;
}

/*
 * gcc gives the parts of a coroutine one parameter, whose type's name holds the coroutine's own:
 * _Z4nextP14_Z4nexti.Frame.actor. Shorten such a name to the likes of _Z4nexti.actor.
 */
static void name_by_coroutine(char *name)
{
	char *suffix = strrchr(name, '.'), *end = suffix;

	if (!suffix || (strcmp(suffix, ".actor") != 0 && strcmp(suffix, ".destroy") != 0))
		return;
	while (end > name && end[-1] == 'E')
		end--;
	if ((size_t)(end - name) < strlen(".Frame") ||
	    !text_begins(end - strlen(".Frame"), ".Frame"))
		return;
	for (char *start = end; start > name + 2; start--) {
		char length[24];
		int digits = text_begins(start, "_Z") ?
				     snprintf(length, sizeof(length), "%td", end - start) :
				     0;

		if (digits && start - name > digits &&
		    !memcmp(start - digits, length, (size_t)digits)) {
			size_t size = (size_t)(end - start) - strlen(".Frame");

			memmove(start + size, suffix, strlen(suffix) + 1);
			memmove(name, start, strlen(start) + 1);
			return;
		}
	}
}

/* A newer libiberty shows what a respelling leaves out. Names must not depend on its version. */
static bool has_newer_grammar(const char *text)
{
	return strstr(text, " requires ") || strstr(text, "(this ");
}

/* From glibc 2.38, the headers turn a call of strtol, sscanf or their kin into one with a prefix.
 */
static const char *name_in_source(const char *name)
{
	static const char prefix[] = "__isoc23_";

	return text_begins(name, prefix) && islower((uint8_t)name[strlen(prefix)]) ?
		       name + strlen(prefix) :
		       name;
}

char *symbol_display_name(const char *symbol)
{
	const char *name = name_in_source(symbol);
	char *plain = must(strndup(name, symbol_plain_bytes(name))), *text;

	/* Without the prefix test, a C function named f or i would come out as a type. */
	if (plain[0] != '_' || (plain[1] != 'Z' && plain[1] != 'R'))
		return plain;
	name_by_coroutine(plain);
	text = demangle(plain);
	for (unsigned how = 0; (!text || has_newer_grammar(text)) && how < RESPELLINGS; how++) {
		char *respelled = demangle_respelled(plain, how);

		if (respelled) {
			free(text);
			text = respelled;
			break;
		}
	}
	if (!text)
		return plain;
	free(plain);
	return text;
}

bool symbol_name_is_address(const char *name, uint64_t address)
{
	const char *plus = strrchr(name, '+');
	char suffix[24];

	snprintf(suffix, sizeof(suffix), "+0x%" PRIx64, address);
	return plus && !strcmp(plus, suffix);
}
