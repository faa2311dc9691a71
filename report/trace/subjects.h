/* Loads what measures are about, and the charges, and finds which measures a trace knows. */
#ifndef REPORT_TRACE_SUBJECTS_H
#define REPORT_TRACE_SUBJECTS_H

#include "report/trace/loader.h"

void subjects_take(struct loader *loader, const struct vsp_subject *record);
void subjects_take_charge(struct loader *loader, const struct vsp_charge *record, uint32_t thread);
void subjects_end_file(struct loader *loader);

/* After the last file. */
void subjects_finish(struct loader *loader);

#endif
