/* The other names of a trace's functions. */
#ifndef REPORT_TRACE_ALIASES_H
#define REPORT_TRACE_ALIASES_H

#include "report/trace/loader.h"

/* id is that of the file being read. */
void aliases_take(struct loader *loader, uint64_t id, struct vsp_text name);
/* Once the file's functions have their indexes. */
void aliases_end_file(struct loader *loader);
/* Once those indexes are final: give each function its aliases. */
void aliases_finish(struct trace *trace);

#endif
