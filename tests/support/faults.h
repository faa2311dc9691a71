/*
 * Makes the Nth allocation, read or write of a test program fail, and counts the blocks that are
 * allocated. The linker sends those calls here: link with $(fault_wraps) of tests/Makefile.inc.
 */
#ifndef TESTS_SUPPORT_FAULTS_H
#define TESTS_SUPPORT_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum fault_kind { ALLOCATION, TRANSFER };

enum fault_manner {
	ONCE,
	FOR_GOOD,    /* every later call fails too */
	INTERRUPTED, /* by a signal, which is no error */
	SHORT,	     /* half of the bytes are moved, which is no error */
};

struct injected_fault {
	enum fault_kind kind;
	enum fault_manner manner;
	uint64_t turn;		/* the call that fails, from 1; 0 lets every call through */
	_Atomic uint64_t calls; /* of this kind, while armed */
	bool armed;
};

extern struct injected_fault fault;

size_t fault_live_blocks(void);

/* Count a transfer that the linker cannot reach, such as a stream's, and say if it must fail. */
bool fault_transfer_fails(void);

/* read() and write(), neither counted nor failing. */
ssize_t fault_free_read(int fd, void *bytes, size_t size);
ssize_t fault_free_write(int fd, const void *bytes, size_t size);

#endif
