/* Makes a file from its text form. It goes through the writer, so what it makes is valid. */
#include "libvsp/error.h"
#include "libvsp/escapes.h"
#include "libvsp/record.h"
#include "libvsp/text.h"
#include "libvsp/writer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
	MAX_WORDS = 2 + MAX_SPELLED_TEXTS,
	PIECE_BYTES = 4096,
	/* The longest that a dump has is a chunk's payload in hexadecimal. */
	LIMIT_LINE_BYTES = 2 * LIMIT_PAYLOAD_BYTES + (1 << 20),
	LIMIT_IDLE_BYTES = 1 << 24,
};

/* One word of a line: a bare value, or key=value. Quotes and escapes are undone in place. */
struct word {
	const char *key; /* NULL for a bare value */
	char *value;	 /* terminated, though it may hold zero bytes too */
	size_t size;
	bool used;
};

struct assembler {
	int fd;
	struct vsp_writer *writer;
	uint32_t thread;
	bool finished, is_stream;
	uint64_t stream_bytes;
	uint64_t idle_bytes; /* since the last line that put anything in the file */
	struct word words[MAX_WORDS];
	size_t count;
	struct buffer escape;	/* the bytes of one that is given in words */
	struct vsp_error error; /* the first on this line */
};

#define syntax_error(assembler, ...)                                                       \
	do {                                                                               \
		if (!(assembler)->error.status)                                            \
			error_set(&(assembler)->error, VSP_CORRUPT, 0, NULL, __VA_ARGS__); \
	} while (0)

/* The byte that two hexadecimal digits stand for, or -1. */
static int hex_pair(const char *at)
{
	if (!isxdigit((uint8_t)at[0]) || !isxdigit((uint8_t)at[1]))
		return -1;
	return (int)strtol((char[]){ at[0], at[1], 0 }, NULL, 16);
}

/* Returns the place after the closing quote. */
static char *unquote(struct assembler *assembler, struct word *word, char *at)
{
	char *out = word->value;

	for (at++; *at != '"'; at++) {
		if (!*at) {
			syntax_error(assembler, "a closing quote is missing");
			return at;
		}
		if (*at != '\\') {
			*out++ = *at;
		} else if (at[1] == '"' || at[1] == '\\') {
			*out++ = *++at;
		} else if (at[1] == 'x' && hex_pair(at + 2) >= 0) {
			*out++ = (char)hex_pair(at + 2);
			at += 3;
		} else {
			syntax_error(assembler, "only \\\", \\\\ and \\xNN may follow a backslash");
		}
	}
	*out = 0;
	word->size = out - word->value;
	return at + 1;
}

static void split(struct assembler *assembler, char *at)
{
	static const char spaces[] = " \t\r\n";

	assembler->count = 0;
	while (*(at += strspn(at, spaces)) && *at != '#' && !assembler->error.status) {
		struct word *word = &assembler->words[assembler->count];
		size_t length = strcspn(at, " \t\r\n=\"");

		if (assembler->count++ == MAX_WORDS) {
			syntax_error(assembler, "the line has too many words");
			return;
		}
		*word = (struct word){ 0 };
		if (at[length] == '=') {
			at[length] = 0;
			word->key = at;
			at += length + 1;
		}
		word->value = at;
		if (*at == '"') {
			at = unquote(assembler, word, at);
		} else {
			word->size = strcspn(at, spaces);
			at += word->size;
			if (*at)
				*at++ = 0;
		}
	}
}

/* The word with this key or, for NULL, the next bare one. */
static struct word *take(struct assembler *assembler, const char *key)
{
	for (struct word *word = assembler->words; word < assembler->words + assembler->count;
	     word++) {
		if (!word->used && (key ? word->key && !strcmp(word->key, key) : !word->key)) {
			word->used = true;
			return word;
		}
	}
	return NULL;
}

static int find_word(const char *const *words, const struct word *word)
{
	for (int i = 0; word && words && words[i]; i++)
		if (!strcmp(words[i], word->value))
			return i;
	return -1;
}

static uint64_t as_number(struct assembler *assembler, const struct word *word, uint64_t most)
{
	uint64_t value;
	char *end;

	if (!word)
		return 0;
	errno = 0;
	value = strtoull(word->value, &end, strncmp(word->value, "0x", 2) ? 10 : 16);
	if (!isdigit((uint8_t)word->value[0]) || *end || errno || value > most)
		syntax_error(assembler, "'%.40s' is not a valid %s", word->value,
			     word->key ? word->key : "number");
	return value;
}

static uint64_t as_signed(struct assembler *assembler, struct word *word)
{
	if (word->value[0] != '-')
		return as_number(assembler, word, INT64_MAX);
	word->value++;
	return -as_number(assembler, word, (uint64_t)INT64_MAX + 1);
}

static struct vsp_text as_bytes(struct assembler *assembler, struct word *word)
{
	if (!word)
		return (struct vsp_text){ 0 };
	for (size_t i = 0; i < word->size; i += 2) {
		int byte = hex_pair(word->value + i);

		if (byte < 0)
			syntax_error(assembler, "%s takes pairs of hexadecimal digits",
				     word->key ? word->key : "an escape");
		word->value[i / 2] = (char)byte;
	}
	return (struct vsp_text){ word->value, word->size / 2 };
}

static size_t copy_bytes(struct assembler *assembler, const char *key, uint8_t *out, size_t most)
{
	struct vsp_text bytes = as_bytes(assembler, take(assembler, key));

	if (bytes.size > most)
		syntax_error(assembler, "%s is longer than %zu bytes", key, most);
	else if (bytes.size)
		memcpy(out, bytes.data, bytes.size);
	return bytes.size;
}

/* Whether the whole line has been understood, so that it can be acted on. */
static bool understood(struct assembler *assembler)
{
	for (struct word *word = assembler->words; word < assembler->words + assembler->count;
	     word++)
		if (!word->used)
			syntax_error(assembler, "'%.40s' is unknown or repeated here",
				     word->key ? word->key : word->value);
	return !assembler->error.status;
}

static void do_header(struct assembler *assembler)
{
	struct vsp_header header = {
		.version = (uint32_t)as_number(assembler, take(assembler, "version"), UINT16_MAX),
		.content = (uint32_t)as_number(assembler, take(assembler, "content"), CONTENT_VSPS),
		.origin_ns = as_number(assembler, take(assembler, "origin"), UINT64_MAX),
	};

	copy_bytes(assembler, "session", header.session_id, sizeof(header.session_id));
	copy_bytes(assembler, "boot", header.boot_id, sizeof(header.boot_id));
	if (understood(assembler))
		vsp_writer_new(&assembler->writer, assembler->fd, &header, &assembler->error);
}

/*
 * Numbers, each followed by the next of marks in turn, as varints. The last mark is the comma. The
 * first number after a comma may be one of words.
 */
static void add_list(struct assembler *assembler, const struct word *list, const char *marks,
		     const char *const *words)
{
	char *at = list ? list->value : NULL;

	for (size_t i = 0; at; i++) {
		char *next = strchr(at, marks[i % strlen(marks)]);
		const struct word item = { .value = at };
		int named;

		if (next)
			*next++ = 0;
		named = i % strlen(marks) ? -1 : find_word(words, &item);
		buffer_varint(&assembler->escape, named >= 0 ?
							  (uint64_t)named :
							  as_number(assembler, &item, UINT64_MAX));
		at = next;
	}
}

static void add_texts(struct assembler *assembler, const struct word *text)
{
	for (; text; text = take(assembler, NULL)) {
		buffer_varint(&assembler->escape, text->size);
		buffer_append(&assembler->escape, text->value, text->size);
	}
}

static void spell_escape(struct assembler *assembler, enum escape_kind kind,
			 struct vsp_event *event)
{
	static const char *const needs[] = {
		[ESCAPE_SAMPLE] = "sample needs a weight, a function and an offset",
		[ESCAPE_CALLS] = "calls needs a list, as in 0>1:5,1>2:7",
		[ESCAPE_READY] = "ready needs a number",
		[ESCAPE_MEASURES] =
			"measures needs a list, as in allocated:0:1:64,lock-wait:1:1:500",
		[ESCAPE_ARGUMENTS] = "arguments needs names and values",
		[ESCAPE_RESULT] = "result needs a value",
	};
	struct word *last = take(assembler, NULL);
	uint64_t offset;

	assembler->escape.size = 0;
	buffer_varint(&assembler->escape, kind);
	if (kind == ESCAPE_SAMPLE || kind == ESCAPE_READY)
		buffer_varint(&assembler->escape, as_number(assembler, last, UINT64_MAX));
	if (kind == ESCAPE_SAMPLE) {
		buffer_varint(&assembler->escape,
			      as_number(assembler, take(assembler, NULL), UINT64_MAX));
		last = take(assembler, NULL);
		offset = last ? as_signed(assembler, last) : 0;
		buffer_varint(&assembler->escape, (offset << 1) ^ -(offset >> 63));
	}
	if (!last)
		syntax_error(assembler, "%s", needs[kind]);
	if (kind == ESCAPE_SAMPLE)
		add_list(assembler, take(assembler, NULL), ",", NULL);
	else if (kind == ESCAPE_CALLS)
		add_list(assembler, last, ">:,", NULL);
	else if (kind == ESCAPE_MEASURES)
		add_list(assembler, last, ":::,", measure_words);
	else if (kind != ESCAPE_READY)
		add_texts(assembler, last);
	if (assembler->escape.failed)
		(void)fail_memory(&assembler->error);
	event->kind = VSP_EVENT_ESCAPE;
	event->as.data = (const char *)assembler->escape.data;
	event->size =
		assembler->escape.size > UINT32_MAX ? UINT32_MAX : (uint32_t)assembler->escape.size;
}

static void do_event(struct assembler *assembler, const struct word *time)
{
	struct vsp_event event = { .time_ns = as_number(assembler, time, UINT64_MAX) };
	const struct word *name = take(assembler, NULL);
	int kind = find_word(event_words, name), escape = find_word(escape_words, name);

	event.kind = (uint32_t)kind;
	if (escape >= 0) {
		spell_escape(assembler, ESCAPE_SAMPLE + escape, &event);
	} else if (kind < 0) {
		syntax_error(assembler, "a time must be followed by enter, exit, resume, leave, "
					"offcpu, stall, sample, calls, ready, measures, arguments, "
					"result or escape");
	} else if (kind == VSP_EVENT_ESCAPE) {
		struct vsp_text bytes = as_bytes(assembler, take(assembler, NULL));

		event.as.data = bytes.data;
		event.size = bytes.size > UINT32_MAX ? UINT32_MAX : (uint32_t)bytes.size;
	} else if (kind != VSP_EVENT_EXIT && kind != VSP_EVENT_LEAVE) {
		const struct word *value = take(assembler, NULL);

		if (!value)
			syntax_error(assembler, "%s needs a number", event_words[kind]);
		event.as.value = as_number(assembler, value, UINT64_MAX);
	}
	if (!assembler->thread)
		syntax_error(assembler, "an event must follow a line 'events thread=N'");
	if (understood(assembler))
		vsp_writer_events(assembler->writer, assembler->thread, &event, 1,
				  &assembler->error);
}

static void do_events(struct assembler *assembler)
{
	uint32_t previous = assembler->thread;

	assembler->thread = (uint32_t)as_number(assembler, take(assembler, "thread"), UINT32_MAX);
	if (understood(assembler) &&
	    !vsp_writer_flush(assembler->writer, previous, &assembler->error))
		vsp_writer_events(assembler->writer, assembler->thread, NULL, 0, &assembler->error);
}

static void do_chunk(struct assembler *assembler)
{
	struct vsp_text payload = as_bytes(assembler, take(assembler, "payload"));
	struct frame frame = {
		.type = (uint16_t)as_number(assembler, take(assembler, "type"), UINT16_MAX),
		.flags = (uint16_t)as_number(assembler, take(assembler, "flags"), UINT16_MAX),
	};

	frame.summary_bytes =
		(uint32_t)copy_bytes(assembler, "summary", frame.summary, sizeof(frame.summary));
	if (frame.type >= VSP_CHUNK_RECORDS && frame.type <= VSP_CHUNK_END)
		syntax_error(assembler, "chunks of type %u cannot be given as bytes", frame.type);
	if (frame.flags & VSP_CHUNK_CRITICAL)
		syntax_error(assembler,
			     "a critical chunk of unknown type would make the file unreadable");
	if (understood(assembler) &&
	    !vsp_writer_flush(assembler->writer, assembler->thread, &assembler->error))
		writer_foreign_chunk(assembler->writer, &frame, payload, &assembler->error);
}

static void do_end(struct assembler *assembler)
{
	uint64_t time_ns = as_number(assembler, take(assembler, "time"), UINT64_MAX);

	assembler->finished = true;
	if (understood(assembler) &&
	    !vsp_writer_flush(assembler->writer, assembler->thread, &assembler->error))
		vsp_writer_finish(assembler->writer, time_ns, &assembler->error);
}

/* They are valid until the next line. */
static struct vsp_text as_frames(struct assembler *assembler, const struct word *list)
{
	assembler->escape.size = 0;
	add_list(assembler, list, ",", NULL);
	if (assembler->escape.failed)
		(void)fail_memory(&assembler->error);
	return (struct vsp_text){ (const char *)assembler->escape.data, assembler->escape.size };
}

static void take_field(struct assembler *assembler, struct vsp_record *record,
		       const struct field *field)
{
	struct word *word = take(assembler, field->name);
	int named = find_word(field->words, word);

	if (!word)
		return;
	if (field->kind == FIELD_TEXT)
		field_set_text(record, field, (struct vsp_text){ word->value, word->size });
	else if (field->kind == FIELD_BYTES)
		field_set_text(record, field, as_bytes(assembler, word));
	else if (field->kind == FIELD_FRAMES)
		field_set_text(record, field, as_frames(assembler, word));
	else if (field->kind == FIELD_SIGNED)
		field_set_number(record, field, as_signed(assembler, word));
	else
		field_set_number(record, field,
				 named >= 0 ? (uint64_t)named :
					      as_number(assembler, word, UINT64_MAX));
}

static void do_record(struct assembler *assembler, const char *name)
{
	struct vsp_record record = { 0 };

	while (strcmp(record_layout(record.type)->name, name) != 0) {
		if (++record.type == RECORD_TYPE_END) {
			syntax_error(assembler, "no line begins with '%.40s'", name);
			return;
		}
	}
	if (!record.type) {
		record.type = as_number(assembler, take(assembler, "type"), UINT64_MAX);
		if (record_layout(record.type) != record_layout(0))
			syntax_error(assembler, "write this record as '%s'",
				     record_layout(record.type)->name);
	}
	for (const struct field *field = record_layout(record.type)->fields; field->name; field++)
		take_field(assembler, &record, field);
	record.extra = as_bytes(assembler, take(assembler, "extra"));
	if (understood(assembler) &&
	    (!assembler->thread ||
	     !vsp_writer_flush(assembler->writer, assembler->thread, &assembler->error)))
		vsp_writer_record(assembler->writer, &record, &assembler->error);
	assembler->thread = 0;
}

static void do_line(struct assembler *assembler, char *line, size_t size)
{
	const struct word *first;

	if (strlen(line) != size)
		syntax_error(assembler, "this is not UTF-8 text");
	split(assembler, line);
	if (assembler->error.status || !assembler->count)
		return;
	first = &assembler->words[0];
	assembler->words[0].used = true;
	if (first->key)
		syntax_error(assembler, "a line cannot begin with a field");
	else if (assembler->finished)
		syntax_error(assembler, "nothing may follow 'end'");
	else if (!assembler->writer != !strcmp(first->value, "vsp"))
		syntax_error(assembler, "the first line, and no other, must begin with 'vsp'");
	else if (!assembler->writer)
		do_header(assembler);
	else if (isdigit((uint8_t)first->value[0]))
		do_event(assembler, first);
	else if (!strcmp(first->value, "events"))
		do_events(assembler);
	else if (!strcmp(first->value, "chunk"))
		do_chunk(assembler);
	else if (!strcmp(first->value, "end"))
		do_end(assembler);
	else
		do_record(assembler, first->value);
}

/* A zero byte ends the line too, since it is an error. VSP_END after the last line. */
static enum vsp_status read_line(struct assembler *assembler, FILE *text, struct buffer *line)
{
	uint8_t piece[PIECE_BYTES];
	int byte = ' ';

	for (line->size = 0; byte > 0 && byte != '\n' && !line->failed;) {
		size_t size = 0;

		while (size < sizeof(piece) && byte && byte != '\n' &&
		       (byte = getc_unlocked(text)) != EOF)
			piece[size++] = (uint8_t)byte;
		if (size > LIMIT_LINE_BYTES - line->size)
			return fail_limit(&assembler->error, 0,
					  "the line is longer than the limit of %d MiB",
					  LIMIT_LINE_BYTES >> 20);
		buffer_append(line, piece, size);
	}
	if (ferror(text))
		return fail_errno(&assembler->error, 0);
	buffer_append(line, "", 1);
	if (line->failed)
		return fail_memory(&assembler->error);
	return --line->size ? VSP_OK : VSP_END;
}

static void count_bytes(struct assembler *assembler, size_t size)
{
	bool is_idle = !assembler->count || !strcmp(assembler->words[0].value, "events");

	assembler->idle_bytes = is_idle ? assembler->idle_bytes + size : 0;
	assembler->stream_bytes += assembler->is_stream ? size : 0;
	if (assembler->idle_bytes > LIMIT_IDLE_BYTES)
		(void)fail_limit(&assembler->error, 0,
				 "the text has gone on without a record or an event for more than "
				 "the limit of %d MiB",
				 LIMIT_IDLE_BYTES >> 20);
	if (assembler->stream_bytes > LIMIT_STREAM_BYTES)
		(void)fail_limit(&assembler->error, 0,
				 "the stream is over the limit of %d GiB; save it as a file, and "
				 "name that",
				 (int)(LIMIT_STREAM_BYTES >> 30));
}

enum vsp_status vsp_assemble(FILE *text, int fd, struct vsp_error *error)
{
	struct assembler assembler = { .fd = fd };
	struct buffer line = { 0 };
	uint64_t number = 0;
	struct stat info;

	assembler.is_stream = fstat(fileno(text), &info) || !S_ISREG(info.st_mode);
	while (!assembler.error.status && read_line(&assembler, text, &line) != VSP_END) {
		char *start = (char *)line.data;
		size_t byte_order_mark;

		number++;
		if (assembler.error.status)
			break;
		byte_order_mark = number == 1 && !strncmp(start, "\xef\xbb\xbf", 3) ? 3 : 0;
		do_line(&assembler, start + byte_order_mark, line.size - byte_order_mark);
		if (!assembler.error.status)
			count_bytes(&assembler, line.size);
	}
	if (!assembler.finished)
		syntax_error(&assembler, "the text stops before a line 'end'");
	buffer_release(&line);
	buffer_release(&assembler.escape);
	vsp_writer_free(assembler.writer);
	assembler.error.offset = number;
	if (error)
		*error = assembler.error;
	return assembler.error.status;
}
