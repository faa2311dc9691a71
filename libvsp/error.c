/* Fills in a struct vsp_error, from a format or from errno. */
#include "libvsp/error.h"

#include <stdarg.h>

void error_set(struct vsp_error *error, enum vsp_status status, uint64_t offset, const char *rule,
	       const char *format, ...)
{
	va_list args;

	if (!error)
		return;
	*error = (struct vsp_error){ .status = status, .offset = offset, .rule = rule };
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
}

void error_set_errno(struct vsp_error *error, uint64_t offset)
{
	error_set(error, VSP_IO_ERROR, offset, NULL, "%m");
}
