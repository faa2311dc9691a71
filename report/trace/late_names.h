/* Names the functions of modules that were stripped when recorded, from /symbolpath. */
#ifndef REPORT_TRACE_LATE_NAMES_H
#define REPORT_TRACE_LATE_NAMES_H

#include "report/trace/loader.h"

/* For the functions of the file being read. Also notes which modules still lack names. */
void late_names_apply(struct loader *loader);

#endif
