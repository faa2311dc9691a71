/* Makes one function, or one module, of all that the files of one trace define alike. */
#ifndef REPORT_TRACE_IDENTITIES_H
#define REPORT_TRACE_IDENTITIES_H

#include "report/trace/loader.h"

/* Add the modules and functions of the file being read to the trace's. */
void identities_add(struct loader *loader);
/* Once all files are read: order the functions, and give them the addresses that reports show. */
void identities_finish(struct loader *loader);

#endif
