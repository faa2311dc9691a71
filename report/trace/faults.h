/* What goes wrong in reading: an error that ends an analysis, and damage that it passes over. */
#ifndef REPORT_TRACE_FAULTS_H
#define REPORT_TRACE_FAULTS_H

#include "libvsp/vsp.h"

enum { MAX_FAULTS_KEPT = 5 };

struct fault {
	struct vsp_error error;
	uint32_t file;
};

/* Parts of files that could not be read. Start from zeroes. */
struct faults {
	uint64_t count;
	struct fault first[MAX_FAULTS_KEPT]; /* by file and offset */
};

void faults_add(struct faults *faults, uint32_t file, const struct vsp_error *error);
void faults_merge(struct faults *into, const struct faults *from);

/* These set error and return its status. */
enum vsp_status no_memory(struct vsp_error *error);
enum vsp_status refuse(struct vsp_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
