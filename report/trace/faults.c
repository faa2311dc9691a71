/* Fills in errors, and keeps the first few of a trace's faults. */
#include "report/trace/faults.h"
#include "common/array.h"

#include <stdarg.h>

enum vsp_status no_memory(struct vsp_error *error)
{
	*error = (struct vsp_error){ .status = VSP_NO_MEMORY, .message = "out of memory" };
	return VSP_NO_MEMORY;
}

enum vsp_status refuse(struct vsp_error *error, const char *format, ...)
{
	va_list args;

	*error = (struct vsp_error){ .status = VSP_UNSUPPORTED };
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return VSP_UNSUPPORTED;
}

static bool comes_after(const struct fault *a, const struct fault *b)
{
	return a->file != b->file ? a->file > b->file : a->error.offset > b->error.offset;
}

static void keep(struct faults *faults, size_t kept, const struct fault *fault)
{
	size_t at = kept < MAX_FAULTS_KEPT ? kept : MAX_FAULTS_KEPT;

	for (; at && comes_after(&faults->first[at - 1], fault); at--)
		if (at < MAX_FAULTS_KEPT)
			faults->first[at] = faults->first[at - 1];
	if (at < MAX_FAULTS_KEPT)
		faults->first[at] = *fault;
}

void faults_add(struct faults *faults, uint32_t file, const struct vsp_error *error)
{
	keep(faults, faults->count++, &(struct fault){ *error, file });
}

void faults_merge(struct faults *into, const struct faults *from)
{
	for (size_t i = 0; i < from->count && i < MAX_FAULTS_KEPT; i++)
		keep(into, into->count + i, &from->first[i]);
	into->count += from->count;
}
