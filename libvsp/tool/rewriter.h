/* The state of a rewrite. Ids are given anew, in order of use, so a valid file keeps its own. */
#ifndef TOOL_REWRITER_H
#define TOOL_REWRITER_H

#include "libvsp/tool/escape_numbers.h"
#include "libvsp/tool/rewrite.h"

enum id_kind { ID_PROCESS, ID_THREAD, ID_MODULE, ID_FUNCTION, ID_SUBJECT, ID_KINDS };

struct track {
	const struct known_thread *known; /* NULL for one that is only mentioned */
	struct spans spans;
	uint64_t chunks_left;
	struct vsp_record *end; /* its thread-end, which waits for its last chunk */

	uint64_t ordinal, time_ns; /* at which its next chunk should begin */
	ARRAY(uint32_t) stack;	   /* of the input's ids */
	bool is_shown;		   /* those frames are open in the output too */
	bool is_adrift;		   /* a chunk was passed over, so the stack is not known */
	bool is_broken;		   /* because it was damaged */
	uint64_t lost_calls;
};

struct rewriter {
	const struct contents *contents;
	const struct rewrite_plan *plan;
	struct rewrite_outcome *outcome;
	struct vsp_error *error; /* its status stays set, and nothing more is written */
	struct vsp_decoder *decoder;
	struct vsp_writer *writer;
	struct map ids[ID_KINDS]; /* from the input's to the output's */
	uint32_t defined[ID_KINDS];
	ARRAY(struct track) tracks; /* by the output's id, less 1 */

	ARRAY(struct vsp_event) taken, made;
	struct escape_numbers escape;
	uint64_t open_frames, edge_frames, losses;
};

/* The stretches of a thread's time that are kept. */
static inline struct spans rewriter_spans(const struct rewriter *rewriter,
					  const struct known_thread *thread)
{
	static const struct span always = { 0, UINT64_MAX };
	const struct keeping *keeping = rewriter->plan->keeping;

	return keeping ? keeping->of_thread[thread - rewriter->contents->threads.items] :
			 (struct spans){ &always, &always + 1 };
}

/* rewrite_records.c. The context is a rewriter. */
enum vsp_status rewrite_record(void *context, const struct vsp_record *original);
/* The output's id for what the input uses, with a stand-in if it is not defined. 0 on failure. */
uint32_t rewriter_use(struct rewriter *rewriter, enum id_kind kind, uint64_t id);
void rewriter_put(struct rewriter *rewriter, const struct vsp_record *record);
void rewriter_end_thread(struct rewriter *rewriter, struct track *track);

/* rewrite_events.c. A chunk that is not needed is not read. */
void rewrite_events(struct rewriter *rewriter, const struct vsp_chunk *chunk, bool is_needed);

#endif
