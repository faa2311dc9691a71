/*
 * Runs a job again and again, with each of its allocations, reads and writes failing in turn. The
 * result must be an error of that kind or else the undisturbed answer, and nothing may be left
 * allocated or open.
 */
#ifndef TESTS_SUPPORT_TRIALS_H
#define TESTS_SUPPORT_TRIALS_H

#include "libvsp/vsp.h"
#include "tests/support/faults.h"

/* A file in memory, which can also be opened by its path. */
struct file {
	int fd;
	char path[32];
};

/* The sample trace, another variant of it, a damaged copy, and a file for jobs to write. */
extern struct file whole, other, damaged, scratch;
/* What the job is to read. Only with the damaged file may it report damage. */
extern const struct file *input;

/* Makes the four files. Any further file_init() comes before it. */
void trials_init(void);
void file_init(struct file *file);
/* The descriptor of a file that has been emptied. */
int emptied(const struct file *file);

/* The answer of a job is a hash of all that it has noted. */
void note_bytes(const void *bytes, size_t size);
void note_text(const char *text);
#define NOTE(...) note_bytes((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
/* Notes the trace in scratch, unless status is an error. Returns status. */
enum vsp_status note_written(enum vsp_status status);

/* A stream whose transfers can fail. What is written is noted; with no file, it is only noted. */
FILE *stream_open(struct file *file, const char *mode);
enum vsp_status dump_to(struct file *text, const struct file *trace, struct vsp_error *error);

/* Returns how many attempts ended in an error. */
uint64_t fail_each_call(enum vsp_status (*job)(struct vsp_error *), enum fault_kind kind,
			enum fault_manner manner);
/* With file as the input, fails each allocation and each transfer once. */
void try_each_once(enum vsp_status (*job)(struct vsp_error *), const struct file *file);
/* The same in every manner. */
void try_all(enum vsp_status (*job)(struct vsp_error *), const struct file *file);

/* Checks a reader's faults and notes them, as a callback of vsp_scan() and vsp_validate(). */
void note_fault(void *unused, const struct vsp_error *error);
/* Validates the input, as a job. */
enum vsp_status validate_job(struct vsp_error *error);

#endif
