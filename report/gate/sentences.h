/* Puts a figure and its limit into the words of a verdict. The caller frees each sentence. */
#ifndef REPORT_GATE_SENTENCES_H
#define REPORT_GATE_SENTENCES_H

#include "common/units.h"
#include "report/gate/jury.h"

struct figure gauge_figure(const struct gauge *gauge, uint64_t amount);

/* name is that of the function, or of the sum. */
char *describe_comparison(const char *name, const struct limit *limit,
			  const struct comparison *comparison);
char *describe_poll(const char *name, const struct limit *limit, const struct poll *poll);

#endif
