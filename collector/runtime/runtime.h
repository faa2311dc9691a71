/*
 * The runtime's private interfaces.
 *
 * The runtime lives in someone else's program, and may be entered from a signal handler or from
 * that program's own malloc. So it never allocates, never waits for a lock of libc's that the
 * program could hold, keeps errno, and calls as little of libc as it can. Its global names all
 * begin with vsperf_, because they meet the program's in a static link.
 *
 * A probe either writes one cell and returns (probe.h), or pauses: signals are blocked, further
 * probes in the thread are ignored, and the time is reported as overhead. Everything below that is
 * marked "paused" must be called between vsperf_pause and vsperf_resume.
 */
#ifndef VSPERF_RUNTIME_H
#define VSPERF_RUNTIME_H

#include "collector/shared/arena.h"
#include "collector/shared/plan.h"
#include "collector/shared/system.h"

#include <link.h>
#include <stddef.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* The caller's stack pointer at the call. */
#define CALLER_STACK() ((uintptr_t)__builtin_dwarf_cfa())

enum mode {
	MODE_NEVER,
	MODE_COUNTER,
	MODE_SELECTIVE, /* the same, but some functions may be excluded */
	MODE_PORTABLE,
};

/* A page that the kernel zeroes in a child, however that was made, so probes need not check. */
struct unforked {
	_Alignas(MACHINE_PAGE_BYTES) _Atomic int mode;
	_Atomic uint32_t lineage;	       /* this process's count of forks, from 1 */
	_Atomic uint64_t counter_window_ticks; /* 0 sends every binary probe to the slow path */
	struct arena_header *_Atomic header;   /* and NULL, those while collection is off */
	_Atomic uint32_t site_lock, thinning_lock;
};

struct runtime {
	_Atomic int mode;
	struct arena arena;

	uint32_t last_lineage;
	uint32_t pid, process;
	uint32_t begins_off; /* the levels that have been stopped for triggers to start */
	int (*clock)(clockid_t, struct timespec *); /* the vDSO's, or NULL */
	pthread_key_t thread_end;
	bool has_thread_end, has_binary_probes;
};

/* While collection is off, probes carry no time, and only that form has a limit. */
enum cell_form { FORM_TIMED, FORM_UNTIMED, FORM_MESSAGE, CELL_FORMS };

/* Where a thread writes. A probe may be interrupted anywhere, so only a write changes these. */
struct ring {
	uint64_t head;
	uint64_t limits[CELL_FORMS]; /* within the lap; 0 sends a cell of that form to the slow path
				      */
	uint64_t *cells;
	uint64_t mask, lap;
	uint32_t shift;
	uint32_t off; /* OFF_ bits */
	uint64_t epoch;
	uint64_t window_start_ticks;
	uint64_t stack_base;
	uint64_t sync_ticks, sync_cpu_ns; /* as the last pause ended */
	uint64_t sync_head;
};

struct thread {
	struct ring ring;
	struct thread_slot *slot;
	uint64_t calibrated_head;
	uint32_t lineage;
	bool paused, lost, waited;
	struct message_fork child; /* reserved for the fork in progress; slot is its index plus 1 */
	uintptr_t vfork_stack;
	struct message_range stack, signal_stack;
	uint32_t active_triggers;
	bool switched; /* to another context, since the first of those began */
};

struct mapping {
	uintptr_t start;
	size_t size;
};

struct pause {
	uint64_t signals[2];
	uint64_t begin_ticks, begin_cpu_ns;
	bool in_vfork_child;
};

#pragma GCC visibility push(hidden)

extern struct runtime vsperf_runtime;
extern struct unforked vsperf_unforked;
extern __thread struct thread vsperf_thread __attribute__((tls_model("initial-exec")));

/* session.c */
uint64_t vsperf_portable_ticks(void);
uint64_t vsperf_ticks(void);
/* Tell the probes. */
void vsperf_set_probe_mode(enum mode mode);
/* Also notices that the session has ended. */
bool vsperf_in_session(void);

/* thread.c. vsperf_pause returns false if this thread cannot record; then do not resume. */
bool vsperf_pause(struct pause *pause);
/* probe is 0, or a probe's kind and function, to be written as of now. */
void vsperf_resume(struct pause *pause, uint64_t probe, uintptr_t stack);
/* Write the probe as vsperf_resume would, but stay paused, so that no signal handler comes between.
 */
void vsperf_pause_again(struct pause *pause, uint64_t probe, uintptr_t stack);
/* Until the pause ends, vsperf_pause_put changes the thread's frames, but records no call. */
void vsperf_pause_off(struct pause *pause);
void vsperf_pause_put(uint64_t probe, uintptr_t stack);
void vsperf_thread_init(void);
uint32_t vsperf_thread_off(void);
uint64_t vsperf_cpu_time_ns(void);
void vsperf_send_signal_stack(void);

/* ring.c, paused. Once the monitor has gone, what is written is dropped. */
void vsperf_ring_open(uint32_t slot);
void vsperf_ring_catch_up(void);
void vsperf_ring_prepare(void);
/* How many cells from the head on are vacant, and do not wrap. */
uint64_t vsperf_ring_spare(void);
void vsperf_ring_put(uint64_t cell);
void vsperf_ring_send(enum message_type type, const void *bytes, size_t size);
/* A message whose body is written in pieces, for one too large for the stack. */
struct body {
	uint64_t position, word, word_bits, size;
};
bool vsperf_body_begin(struct body *body, size_t most);
void vsperf_body_add(struct body *body, const void *bytes, size_t size);
void vsperf_body_send(struct body *body, enum message_type type);
/* Send, wait until the monitor has dealt with it, and return the answer or 0. */
uint32_t vsperf_ring_ask(enum message_type type, const void *body, size_t size);
/* Let probes write, or send them all to the slow path. */
void vsperf_ring_reopen(void);
void vsperf_ring_close(void);

/* probe.c */
void vsperf_probe_slow(uint64_t probe, uintptr_t stack);
void vsperf_probe_hidden(enum hidden_probe hidden, uintptr_t stack);
void vsperf_probe_address(enum message_type type, uintptr_t address);

/* control.c, paused. These act for the calling thread. */
void vsperf_control(int level, enum gate_action action);
void vsperf_mark(int64_t marker);
/* Start, or else stop unless another such Start at that level is still open. */
void vsperf_control_nested(int level, bool starts);
void vsperf_stop_all_threads(void);

/* triggers.c. Each of the first three writes its probe. */
/* An entry or exit of a function that has triggers. call_site is 0 unless it is a hook's. */
void vsperf_triggers_call(uint64_t cell, uintptr_t stack, uintptr_t call_site, enum mode mode);
/* While triggers are active: a hidden probe, and any that has not fitted the ring. */
void vsperf_triggers_hidden(enum hidden_probe hidden, uintptr_t stack, enum mode mode);
void vsperf_triggers_probe(uint64_t cell, uintptr_t stack);
/* Paused. Move the ring's window of addresses. False if there is no room for one. */
bool vsperf_triggers_fence(uintptr_t stack);
/* Paused. Stop the levels that newly loaded triggers start; end the thread's activations. */
void vsperf_triggers_begin(void);
void vsperf_triggers_end(void);

/* functions.c. Ids are 0 when the table is full. */
bool vsperf_functions_init(void);
uint32_t vsperf_function_id(uintptr_t address, const uintptr_t *frame, uintptr_t return_address);
uint32_t vsperf_token_id(uintptr_t function, uintptr_t module);
void vsperf_functions_forget(void);
/* Make the hooks take address for a function that they have seen. */
void vsperf_function_prime(uintptr_t address);

/* modules.c */
bool vsperf_module_find(uintptr_t address, uint32_t *id, uintptr_t *bias);
/* The plan whose stubs hold address, or NULL. */
const struct plan *vsperf_stub_find(uintptr_t address, uintptr_t *bias, uintptr_t *offset);
/* Paused. Imports are redirected only if every module is known to be fully relocated. */
void vsperf_modules_scan(bool redirect);
/* Paused, on the way into the function with this id: remove its module's excluded probes. */
void vsperf_modules_thin(uint32_t id);
/* Whether another copy of the runtime is the one that this process's code calls. */
bool vsperf_is_second_copy(void);

/* dynamic.c */
struct dynamic {
	uintptr_t bias;
	const ElfW(Sym) *symbols;
	const char *strings;
	const uint32_t *hash, *gnu_hash;
	const uint16_t *versions;
	const ElfW(Rela) *relocations[2];
	size_t relocation_bytes[2];
};
bool vsperf_dynamic_read(const struct dl_phdr_info *module, struct dynamic *dynamic);
/* The function that the module defines under this name, or 0. */
uintptr_t vsperf_dynamic_find(const struct dl_phdr_info *module, const char *name);
/* The same in the first module that has one. is_only may be NULL. */
uintptr_t vsperf_dynamic_search(const char *name, bool *is_only);
bool vsperf_same_text(const char *a, const char *b);

/* process.c */
void vsperf_process_init(void);
enum mode vsperf_mode_in_child(void);
/* Called paused: take a place in the session if this is a new child. */
bool vsperf_process_adopt(void);
void vsperf_before_exec(void);
void vsperf_before_exit(long code);
void vsperf_after_spawn(uint64_t ticks, uint32_t pid);

/* calibrate.c, paused */
void vsperf_calibrate(void);

/* Each CPU's directory. Paused. */
void vsperf_redirect_imports(const struct dl_phdr_info *module);
/* Returns where the stubs are. */
struct mapping vsperf_apply_plan(const struct dl_phdr_info *module, struct mapping extent,
				 const struct plan *plan);
/* One of a plan that has been applied. False if the code cannot be changed. */
bool vsperf_remove_probe(const struct patch *patch, uintptr_t bias, uintptr_t stubs,
			 bool is_writable);
/* The lowest address of the calling thread's stack, or 0 if it cannot be told. */
uintptr_t vsperf_stack_low(uintptr_t high);

#pragma GCC visibility pop

#endif
