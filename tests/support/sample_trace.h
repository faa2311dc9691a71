/* Writes a small trace of two processes and three threads, with marks, and damages one. */
#ifndef TESTS_SUPPORT_SAMPLE_TRACE_H
#define TESTS_SUPPORT_SAMPLE_TRACE_H

#include "libvsp/vsp.h"

enum { THREADS = 3, FUNCTIONS = 12, CHUNKS = 5, CALLS_PER_CHUNK = 6, DEPTH = 6 };
enum { CALLS = THREADS * (1 + CHUNKS * CALLS_PER_CHUNK * DEPTH) };

/* Each variant is another session, with other names for its functions. Returns the first error. */
enum vsp_status sample_trace_write(int fd, uint8_t variant, struct vsp_error *error);

/*
 * Damage fd, a copy of the sample at whole_path: one chunk loses its header, two others their
 * payloads, and the file its end.
 */
void sample_trace_damage(int fd, const char *whole_path);

#endif
