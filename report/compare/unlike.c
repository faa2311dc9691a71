/* Finds an option or a kind of probe that one run was recorded with and another was not. */
#include "report/compare/unlike.h"
#include "common/program.h"
#include "common/text.h"
#include "libvsp/properties.h"

#include <stdlib.h>
#include <string.h>

static const struct {
	const char *key, *option;
	bool is_path;
} selections[] = {
	{ PROPERTY_INCLUDE, "/include:" },
	{ PROPERTY_EXCLUDE, "/exclude:" },
	{ PROPERTY_TRIGGER, "the option " },
	{ PROPERTY_MAX_OVERHEAD, "/maxoverhead:" },
	{ PROPERTY_LIBCALLS, "/libcalls for ", true },
	{ PROPERTY_VSINSTR, "vsinstr /" },
	{ PROPERTY_CUT, "vsptool cut " },
	{ PROPERTY_EXCLUDE_SMALL_FUNCS, "/excludesmallfuncs" },
	{ PROPERTY_MANAGED, "/managed" },
};

/* The index of a property's kind of selection, or the number of kinds. */
static size_t kind_of(const struct trace_property *property)
{
	size_t kind = 0;

	while (kind < COUNT_OF(selections) && strcmp(property->key, selections[kind].key) != 0)
		kind++;
	return kind;
}

/* Equal selections have one number, and new ones take the next. */
static uint32_t number_selection(struct pool *known, size_t kind, const char *value)
{
	char *key = must_format("%zu %s", kind, selections[kind].is_path ? "" : value);
	uint32_t number = pool_add(known, key, strlen(key));

	must_succeed(number);
	free(key);
	return number;
}

static char *find_lone_selection(const struct trace *own, const struct trace *other)
{
	struct pool known = { 0 };
	char *problem = NULL;
	size_t count;

	array_each(property, other->properties)
		if (kind_of(property) < COUNT_OF(selections))
			number_selection(&known, kind_of(property), property->value);
	count = known.strings.count;
	array_each(property, own->properties) {
		size_t kind = kind_of(property);

		if (!problem && kind < COUNT_OF(selections) &&
		    number_selection(&known, kind, property->value) > count)
			problem = must_format("%s was recorded with %s%s, and %s was not",
					      own->files.items[0].path, selections[kind].option,
					      property->value, other->files.items[0].path);
	}
	pool_release(&known);
	return problem;
}

/* A bit for each source of the modules with this name, or of all; 0 if there is none. */
static unsigned sources_of(const struct trace *trace, const char *path)
{
	unsigned sources = 0;

	array_each(module, trace->modules)
		if (module->source < SOURCES &&
		    (!path || modules_are_namesakes(module->path, path)))
			sources |= 1U << module->source;
	return sources > 1 ? sources & ~1U : sources;
}

static const char *name_sources(unsigned sources)
{
	static const char *const names[SOURCES] = { "no probes",      "compiler hooks",
						    "tokens",	      "binary probes",
						    ".NET's probes",  "Mono's probes",
						    "Python's probes" };

	return sources & (sources - 1) ? "several kinds of probe" : names[__builtin_ctz(sources)];
}

static char *compare_sources(const struct trace *a, const struct trace *b, const char *path)
{
	const unsigned native = ~(1U << VSP_SOURCE_TOKENS);
	unsigned first = sources_of(a, path) & (path ? ~0U : native);
	unsigned second = sources_of(b, path) & (path ? ~0U : native);

	/* A module that is new or gone may bring a source with it, but the rest must share one. */
	if (!first || !second || (path ? first == second : (first & second) != 0))
		return NULL;
	return must_format("%s had %s in %s, but %s in %s",
			   path ? path_base_name(path) : "the program", name_sources(first),
			   a->files.items[0].path, name_sources(second), b->files.items[0].path);
}

char *describe_unlike_probes(const struct trace *a, const struct trace *b)
{
	char *text;

	if (a->mode != b->mode && (a->mode == RECORDED_SAMPLE || b->mode == RECORDED_SAMPLE))
		return NULL;
	text = find_lone_selection(a, b);
	if (!text)
		text = find_lone_selection(b, a);
	for (size_t i = 0; !text && i < a->modules.count; i++)
		text = compare_sources(a, b, a->modules.items[i].path);
	return text ? text : compare_sources(a, b, NULL);
}

char *describe_unlikeness(const struct trace *a, const struct trace *b)
{
	if (a->mode == b->mode)
		return describe_unlike_probes(a, b);
	return must_format("%s was recorded with /mode:%s, and %s with /mode:%s",
			   a->files.items[0].path, recording_words[a->mode], b->files.items[0].path,
			   recording_words[b->mode]);
}
