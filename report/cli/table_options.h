/* The options of vsperfreport's default job. Failures end the program with a message. */
#ifndef REPORT_CLI_TABLE_OPTIONS_H
#define REPORT_CLI_TABLE_OPTIONS_H

#include "report/cli/job.h"

void table_options_read(struct job *job);

#endif
