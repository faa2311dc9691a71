/* The functions that an option such as /slowest:FuncSpec names. */
#ifndef REPORT_CLI_FUNCTION_OPTION_H
#define REPORT_CLI_FUNCTION_OPTION_H

#include "common/options.h"
#include "report/trace/trace.h"

/*
 * For each function, whether one of the option's specs matches it; the caller frees that. NULL
 * without the option. A spec that matches nothing ends the program.
 */
bool *match_functions(const struct trace *trace, const struct given_option *option);

#endif
