/* The rules that tie records to one another. The writer and the validator apply the same ones. */
#ifndef VSP_RULES_H
#define VSP_RULES_H

#include "libvsp/record.h"

struct thread_state {
	uint64_t time_ns; /* of its latest event, or of its beginning */
	uint32_t process, depth;
	bool ended;
	void *owner_data;
};

/* Start from zeroes. */
struct rules {
	uint32_t defined[SPACE_COUNT];
	struct buffer threads; /* of struct thread_state */
	uint64_t latest_ns, marks;
};

void rules_release(struct rules *rules);

/* Check a record against those before it and, if it passes, take it into account. */
enum vsp_status rules_apply(struct rules *rules, const struct vsp_record *record, uint64_t offset,
			    struct vsp_error *error);

/* Find a thread that may still have events. The pointer is valid until the next rules_apply. */
enum vsp_status rules_live_thread(struct rules *rules, uint64_t id, struct thread_state **out,
				  uint64_t offset, struct vsp_error *error);

/* Check that no frame is open in a thread. */
enum vsp_status rules_check_closed(const struct rules *rules, uint64_t id, uint64_t offset,
				   struct vsp_error *error);

enum vsp_status rules_check_open_frames(uint64_t frames, uint64_t offset, struct vsp_error *error);

static inline struct thread_state *rules_thread(const struct rules *rules, uint64_t id)
{
	return (struct thread_state *)rules->threads.data + (id - 1);
}

#endif
