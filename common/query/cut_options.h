/* The options that choose a part of a run, and /symbolpath. Failures end the program. */
#ifndef COMMON_QUERY_CUT_OPTIONS_H
#define COMMON_QUERY_CUT_OPTIONS_H

#include "common/options.h"
#include "common/query/cut.h"

enum {
	OPTION_STARTMARK,
	OPTION_ENDMARK,
	OPTION_MARKSCOPE,
	OPTION_STARTTIME,
	OPTION_ENDTIME,
	OPTION_MSFILTER,
	OPTION_PROCESS,
	OPTION_THREAD,
	OPTION_SYMBOLPATH,
	OPTION_AFTER_CUT
};

extern const struct option_spec cut_options[];

struct choices {
	struct cut cut;
	ARRAY(const char *) processes, threads;
	ARRAY(char *) symbol_paths;
};

/* The arguments must outlive the choices. */
void choices_init(struct choices *choices, const struct arguments *arguments);
void choices_release(struct choices *choices);

#endif
