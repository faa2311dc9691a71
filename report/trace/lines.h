/* Builds a trace's table of the source lines of sampled addresses. */
#ifndef REPORT_TRACE_LINES_H
#define REPORT_TRACE_LINES_H

#include "report/trace/loader.h"

void lines_take(struct loader *loader, const struct vsp_line *record);
/* Once the file's functions are among the trace's. */
void lines_end_file(struct loader *loader);
/* Once all files are read, and the functions have their final indexes. */
void lines_finish(struct trace *trace);

#endif
