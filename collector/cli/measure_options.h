/* Reads /locks, /allocs, /capture and /counter. */
#ifndef COLLECTOR_CLI_MEASURE_OPTIONS_H
#define COLLECTOR_CLI_MEASURE_OPTIONS_H

#include "collector/cli/settings.h"

/* After the mode and the sampler. Ends the program if they cannot be had. */
void measure_options_read(struct session_options *options, const struct arguments *arguments);

/* If /querycounters is given, answer it and end the program. */
void measure_options_answer_query(const struct arguments *arguments);

#endif
