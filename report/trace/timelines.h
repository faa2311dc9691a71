/* Places the files of a trace in time, relative to one another. */
#ifndef REPORT_TRACE_TIMELINES_H
#define REPORT_TRACE_TIMELINES_H

#include "report/trace/loader.h"

/* Once all files are read: give each its time line, and sort the marks and the chunks. */
void timelines_arrange(struct loader *loader);

#endif
