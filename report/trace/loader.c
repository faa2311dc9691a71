/* Keeps and frees the state that the steps of opening a trace share. */
#include "report/trace/loader.h"

#include <stdlib.h>

/* The most that a report was measured to need for each, with room for arrays that double. */
enum { MEMBER_BYTES = 640, DEFINITION_BYTES = 512, OTHER_BYTES = 160 };

const char *loader_keep(struct loader *loader, struct vsp_text text)
{
	uint32_t number = pool_add(&loader->trace->strings, text.data, text.size);

	loader->failed |= !number;
	return pool_get(&loader->trace->strings, number);
}

bool loader_has_room(struct loader *loader)
{
	const struct trace *trace = loader->trace;
	uint64_t members = trace->processes.count + trace->threads.count;
	uint64_t definitions = trace->modules.count + loader->modules.count +
			       trace->functions.count + loader->functions.count;
	uint64_t others = trace->marks.count + trace->aliases.count + trace->lines.count +
			  trace->notices.count + trace->properties.count + trace->chunks.count +
			  loader->calibrations.count + loader->sums + trace->subjects.count +
			  loader->subjects.count + trace->charges.count;

	loader->is_too_large = !memory_has_room(
		&loader->room, members * MEMBER_BYTES + definitions * DEFINITION_BYTES +
				       others * OTHER_BYTES + trace->strings.bytes +
				       2 * sizeof(uint32_t) * trace->charge_frames.count);
	return !loader->is_too_large;
}

void loader_forget_file(struct loader *loader)
{
	map_release(&loader->process_of_id);
	map_release(&loader->thread_of_id);
	map_release(&loader->module_of_id);
	map_release(&loader->function_of_id);
	array_release(loader->modules);
	array_release(loader->functions);
	array_release(loader->calibrations);
	map_release(&loader->subject_of_id);
	array_release(loader->subjects);
	loader->vsps_depth = 0;
}

void loader_release(struct loader *loader)
{
	loader_forget_file(loader);
	symbol_search_release(&loader->symbol_search);
	pool_release(&loader->module_keys);
	pool_release(&loader->function_keys);
	pool_release(&loader->subject_keys);
	map_release(&loader->path_of_build);
	map_release(&loader->file_of_session);
}
