/*
 * What the runtime takes from the loader's interface for debuggers: the modules of other
 * namespaces, and word of modules whose start-up code would not call the runtime.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_LOADER_H
#define COLLECTOR_RUNTIME_LINKING_LOADER_H

#include "collector/runtime/core/runtime.h"

#include <link.h>

#pragma GCC visibility push(hidden)

/* hook is what each module's start-up code is to call. */
void vsperf_loader_init(void (*hook)(void));
/* From now on, have every new module call it, whichever definition the module would find. */
void vsperf_loader_watch(void);

/*
 * As dl_iterate_phdr, for the first namespace, or for all that dlmopen has made. The caller holds
 * the loader's lock. Returns how many modules the loader counts in them, if visit does not stop it.
 */
uint32_t vsperf_loader_each(bool foreign, int (*visit)(struct dl_phdr_info *, size_t, void *),
			    void *context);

/*
 * The same for the first namespace's modules after *last, which is moved to its end. False if that
 * has left some out, as it does all when *last is NULL.
 */
bool vsperf_loader_each_after(const struct link_map **last,
			      int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

#pragma GCC visibility pop

#endif
