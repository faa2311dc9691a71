/* Reads one file's records into the tables of the trace that is being opened. */
#ifndef REPORT_TRACE_RECORDS_H
#define REPORT_TRACE_RECORDS_H

#include "report/trace/loader.h"

void records_take(struct loader *loader, const struct vsp_record *record);
/* The index of the thread with the file's id, or NO_INDEX for lack of memory. */
uint32_t records_thread(struct loader *loader, uint64_t id);
/* After the file's last record. */
void records_end_file(struct loader *loader);

#endif
