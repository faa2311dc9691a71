/*
 * What every adapter needs: its runtime's functions, and the monitor's answers about units and
 * methods. The project builds without any runtime's headers, so each adapter declares what it uses.
 *
 * Unlike a probe, an adapter runs where its runtime calls it, and may call the runtime and libc.
 */
#ifndef COLLECTOR_RUNTIME_MANAGED_ADAPTER_H
#define COLLECTOR_RUNTIME_MANAGED_ADAPTER_H

#include "collector/protocol/managed.h"
#include "collector/runtime/core/methods.h"
#include "collector/runtime/core/rehearsal.h"
#include "collector/runtime/linking/dynamic.h"

/* For a list of a runtime's functions, each as X(result, name, parameters). */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member. */
#define AS_POINTER(result, name, parameters) result(*name) parameters;
#define AS_NAME(result, name, parameters) #name,

#define ADAPTER_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct adapter_news {
	enum adapter_state state;
	const char *details; /* may be NULL */
};

#pragma GCC visibility push(hidden)

/* Fill in a table of the module's functions. Returns the name of one that it lacks, or NULL. */
const char *vsperf_adapter_link(const struct dl_phdr_info *module, const char *const *names,
				void *table);

void vsperf_adapter_tell(enum call_source source, struct adapter_news news);
void vsperf_adapter_tell_paused(enum call_source source, struct adapter_news news);

/*
 * The monitor's answer about a unit, which the adapter knows by a handle: an aligned address, or a
 * hash. The first is false if the monitor must be asked.
 */
bool vsperf_unit_recall(uintptr_t handle, uint32_t *answer);
uint32_t vsperf_unit_ask(uintptr_t handle, const struct message_unit *unit, const char *path);
/* For one that the monitor need not hear of. */
void vsperf_unit_ignore(uintptr_t handle);
void vsperf_unit_forget(uintptr_t handle);

/* The id for a method's probes, or 0 if it is to have none. name may be NULL. */
uint32_t vsperf_method_id(struct message_method method, const char *name);

/* The runtime's own work is shown as calls. */
uint32_t vsperf_work_id(enum call_source source, enum runtime_work work);
void vsperf_work_probe(enum cell_kind kind, uint32_t id);

/* Measure the cost of an adapter's probes, once. It runs them in a pause, first to warm them up. */
void vsperf_adapter_calibrate(const struct rehearsal *rehearsal);

#pragma GCC visibility pop

#endif
