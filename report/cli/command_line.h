/* Reads vsperfreport's command line into a job. Failures end the program with a message. */
#ifndef REPORT_CLI_COMMAND_LINE_H
#define REPORT_CLI_COMMAND_LINE_H

#include "report/cli/job.h"

void job_init(struct job *job, int argc, char **argv);

#endif
