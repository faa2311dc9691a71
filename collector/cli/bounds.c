/*
 * Checks /maxsize, /keep and the options for snapshots, and refuses any that could have no effect.
 */
#include "collector/cli/bounds.h"

#include "collector/cli/settings.h"
#include "common/units.h"

enum {
	USUAL_KEEP_BYTES = 256000000,
	/* A busy thread's chunk can take a quarter of this. */
	LEAST_KEEP_BYTES = 1000000,
	USUAL_SNAPSHOTS = 10,
};

#define USUAL_GAP_NS (10 * NS_PER_S)

static void read_keep(struct flight_options *flight, const struct given_option *option)
{
	for (const char *at = option->value;; at++) {
		size_t size = strcspn(at, ",");

		if (bytes_parse(at, size, &flight->keep_bytes)) {
			if (flight->keep_bytes < LEAST_KEEP_BYTES)
				option_reject(option, "the size must be at least 1MB");
		} else if (!time_parse_with_unit(at, size, &flight->keep_ns)) {
			option_reject(option,
				      "expected a time such as 10s or 500ms, a size such as "
				      "64MB, or both");
		}
		at += size;
		if (!*at)
			break;
	}
	if (!flight->keep_bytes)
		flight->keep_bytes = USUAL_KEEP_BYTES;
}

static void read_slow_rules(struct flight_options *flight, const struct given_option *option)
{
	const char *comma = strrchr(option->value, ',');
	size_t before = flight->slow_rule_count;
	uint64_t limit_ns;

	if (!comma || !time_parse(comma + 1, strlen(comma + 1), &limit_ns) || !limit_ns)
		option_reject(option,
			      "expected a time above 0 after the last comma, as in 'handle,20ms'");
	for (const char *at = option->value; (at += strspn(at, "; ")) < comma;) {
		size_t size = strcspn(at, ";");
		struct funcspec spec;
		const char *fault;

		size = at + size < comma ? size : (size_t)(comma - at);
		fault = funcspec_init(&spec, at, size);
		funcspec_release(&spec);
		if (fault)
			option_reject(option, fault);
		if (flight->slow_rule_count == MOST_SNAPSHOT_RULES)
			die("/snapshoton takes at most %d FuncSpecs; a * matches many functions",
			    MOST_SNAPSHOT_RULES);
		flight->slow_rules[flight->slow_rule_count++] =
			(struct slow_rule){ at, size, limit_ns };
		at += size;
	}
	if (flight->slow_rule_count == before)
		option_reject(option, "it names no function");
}

static void read_snapshot_option(struct session_options *options, const struct given_option *option)
{
	struct flight_options *flight = &options->flight;
	size_t size = strlen(option->value);

	if (!flight->keep_bytes)
		die("/%s is for the flight recorder; add /keep:10s, or another time or size",
		    option->spec->name);
	switch (option->spec->id) {
	case OPTION_SNAPSHOTON:
		if (options->mode != MODE_TRACE)
			die("/snapshoton needs the time of each call, which only a trace has; with "
			    "counts "
			    "or samples, use /snapshotmark or vsperfcmd /snapshot");
		read_slow_rules(flight, option);
		break;
	case OPTION_SNAPSHOTMARK:
		if (flight->mark_count == MOST_SNAPSHOT_RULES)
			die("/snapshotmark can be given at most %d times", MOST_SNAPSHOT_RULES);
		flight->marks[flight->mark_count++] = option->value;
		break;
	case OPTION_SNAPSHOTGAP:
		if (!time_parse(option->value, size, &flight->gap_ns))
			option_reject(option, "expected a time such as 30s, or 0");
		break;
	default:
		flight->most_automatic =
			strcmp(option->value, "0") ? option_number(option, size, INT32_MAX) : 0;
	}
}

static void read_max_size(struct session_options *options, const struct given_option *option)
{
	options->spares_disk = !option || strcasecmp(option->value, "none") != 0;
	if (!option)
		return;
	if (options->flight.keep_bytes)
		die("/maxsize stops a recording, and /keep never does; to bound each snapshot, "
		    "give "
		    "/keep a size");
	if (!options->spares_disk)
		return;
	if (!bytes_parse(option->value, strlen(option->value), &options->max_bytes))
		option_reject(option, "expected a size such as 500MB or 2GB");
	if (options->max_bytes < LEAST_MAX_SIZE_BYTES)
		option_reject(option, "the size must be at least 100kB");
}

void bounds_read(struct session_options *options, const struct arguments *arguments)
{
	options->flight.gap_ns = USUAL_GAP_NS;
	options->flight.most_automatic = USUAL_SNAPSHOTS;
	array_each(option, arguments->options)
		if (option->spec->id == OPTION_KEEP)
			read_keep(&options->flight, option);
	array_each(option, arguments->options)
		if (option->spec->id >= OPTION_SNAPSHOTON &&
		    option->spec->id <= OPTION_MAXSNAPSHOTS)
			read_snapshot_option(options, option);
	read_max_size(options, options_find(arguments, OPTION_MAXSIZE));
}
