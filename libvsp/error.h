/* Filling in a struct vsp_error. Each macro's value is the status, ready to return. */
#ifndef VSP_ERROR_H
#define VSP_ERROR_H

#include "libvsp/vsp.h"

void error_set(struct vsp_error *error, enum vsp_status status, uint64_t offset, const char *rule,
	       const char *format, ...) __attribute__((format(printf, 5, 6)));
void error_set_errno(struct vsp_error *error, uint64_t offset);

#define fail(error, status, ...) (error_set(error, status, __VA_ARGS__), status)
#define fail_rule(error, ...) fail(error, VSP_CORRUPT, __VA_ARGS__)
#define fail_limit(error, offset, ...) fail(error, VSP_OVER_LIMIT, offset, "limit", __VA_ARGS__)
#define fail_memory(error) fail(error, VSP_NO_MEMORY, 0, NULL, "out of memory")
#define fail_errno(error, offset) (error_set_errno(error, offset), VSP_IO_ERROR)

#endif
