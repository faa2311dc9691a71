/* The table that describes every record. It drives the bytes, the text form and the rules. */
#ifndef VSP_RECORD_H
#define VSP_RECORD_H

#include "libvsp/bytes.h"
#include "libvsp/vsps.h"

enum field_kind {
	FIELD_NUMBER,
	FIELD_ADDRESS,
	FIELD_TIME,
	FIELD_SIGNED,
	FIELD_DEFINES,	/* an id in space */
	FIELD_REQUIRES, /* an id in space that is already defined */
	FIELD_MAY_USE,	/* the same, or 0 */
	FIELD_TEXT,
	FIELD_BYTES,
	FIELD_FRAMES, /* a text of varints, each the id of a function that is already defined */
};

enum id_space {
	SPACE_PROCESS,
	SPACE_THREAD,
	SPACE_MODULE,
	SPACE_FUNCTION,
	SPACE_SUBJECT,
	SPACE_COUNT
};

struct field {
	const char *name;
	size_t offset; /* in struct vsp_record */
	enum field_kind kind;
	enum id_space space;
	const char *const *words; /* names for a number's values, ending in NULL */
};

struct record_layout {
	const char *name;
	const struct field *fields; /* ending in one with no name */
};

/* Indexed by enum vsp_measure, and ending in NULL. */
extern const char *const measure_words[];

/* An unknown type gets a layout named "record" that has no fields. */
const struct record_layout *record_layout(uint64_t type);

static inline bool field_is_text(const struct field *field)
{
	return field->kind >= FIELD_TEXT;
}

uint64_t field_number(const struct vsp_record *record, const struct field *field);
struct vsp_text field_text(const struct vsp_record *record, const struct field *field);
void field_set_number(struct vsp_record *record, const struct field *field, uint64_t value);
void field_set_text(struct vsp_record *record, const struct field *field, struct vsp_text text);

enum vsp_status record_check_limits(const struct vsp_record *record, uint64_t offset,
				    struct vsp_error *error);
void record_encode(struct buffer *out, const struct vsp_record *record);
/* The record's texts point into the cursor's data. */
enum vsp_status record_decode(struct cursor *cursor, struct vsp_record *record, uint64_t offset,
			      struct vsp_error *error);

#endif
