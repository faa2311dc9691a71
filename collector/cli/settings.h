/* The options that vsperf and vsperfcmd have in common. */
#ifndef COLLECTOR_CLI_SETTINGS_H
#define COLLECTOR_CLI_SETTINGS_H

#include "collector/monitor/session/session.h"

enum {
	OPTION_OUTPUT = OPTION_AFTER_SELECTION,
	OPTION_MAXOVERHEAD,
	OPTION_TIMER,
	OPTION_INTERVAL,
	OPTION_SAMPLER,
	OPTION_MAXSIZE,
	OPTION_KEEP,
	OPTION_SNAPSHOTON,
	OPTION_SNAPSHOTMARK,
	OPTION_SNAPSHOTGAP,
	OPTION_MAXSNAPSHOTS,
	OPTION_MANAGED,
	OPTION_MODULE,
	OPTION_WITH_LOCKS,
	OPTION_WITH_ALLOCS,
	OPTION_WITH_CAPTURE,
	OPTION_WITH_COUNTER,
	OPTION_QUERYCOUNTERS,
	OPTION_GLOBALOFF,
	OPTION_AUTOMARK,
	OPTION_ATTACH,
	OPTION_DURATION,
	OPTION_FIRST_OWN
};

extern const struct option_spec recording_options[];

/* mode is the option that names the mode, or NULL for a trace. */
void settings_read(struct session_options *options, const struct arguments *arguments,
		   const struct given_option *mode);
uint64_t settings_automark_ms(const struct given_option *option);
/* 0 without /duration. */
uint64_t settings_duration_ns(const struct arguments *arguments);

/* End the program if name cannot be a session's. */
void settings_check_session_name(const char *name);

#endif
