/* Collects the modules that have gone without probes, and writes a notice for each. */
#include "collector/monitor/catalog/coverage.h"

#include "collector/instrument/binary.h"
#include "common/symbols/symbols.h"
#include "common/text.h"

#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

bool coverage_note_unannounced(struct catalog *catalog, uint32_t tid, uint64_t address)
{
	const struct message_module loaded = { address };
	char magic[SELFMAG];
	int fd;
	char *path = catalog->os->mapped_file(tid, &loaded, NULL, &fd);

	if (path && fd >= 0 && pread(fd, magic, SELFMAG, 0) == SELFMAG &&
	    !memcmp(magic, ELFMAG, SELFMAG)) {
		catalog_module_numbered(catalog, catalog_module_file(catalog, path, fd, &loaded))
			->went_unannounced = true;
		return true;
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return false;
}

void coverage_note_generated(struct catalog *catalog, const char *program)
{
	const char *name = program ? path_base_name(program) : "a program";

	must_succeed(pool_add(&catalog->generators, name, strlen(name)));
}

/* A library of data alone has nothing to lose. */
static bool has_selected_code(struct catalog *catalog, const struct module *module)
{
	size_t count = 0;
	const struct symbol *all = module->symbols ? symbols_all(module->symbols, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (all[i].size && catalog_selects(catalog, module, all[i].address))
			return true;
	return (!module->symbols || module->is_program) && catalog_selects(catalog, module, 0);
}

/* Whoever records managed code by its tokens expects no probes in its runtime. */
static const char *why_unprobed(const struct catalog *catalog, const struct module *module)
{
	if (module->went_unannounced ||
	    (module->is_wanted && !module->planned && !module->record.source))
		return "the runtime did not hear of it before it could run, as with a loader of "
		       "the "
		       "program's own, a library without the usual start-up files, or dlmopen with "
		       "an "
		       "old C library or unwinder";
	if (module->record.source ||
	    (catalog->has_tokens && module->refusal && !strcmp(module->refusal, WALKS_STACKS)))
		return NULL;
	return module->refusal;
}

void coverage_report(struct catalog *catalog)
{
	array_each(module, catalog->modules) {
		const char *why = why_unprobed(catalog, module);

		if (why && has_selected_code(catalog, module))
			recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
					"%s was not probed: %s; /exclude:'%s!*' accepts that",
					module->path, why, path_base_name(module->path));
	}
	for (uint32_t number = 1; !catalog->has_tokens && !catalog->runtimes.traced &&
				  number <= catalog->generators.strings.count;
	     number++)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"%s made code as it ran, which has no probes, so its time counts "
				"as its callers'",
				pool_get(&catalog->generators, number));
}
