/*
 * Command lines, option files, FuncSpecs and times. The input is words with a zero byte after each,
 * and then, after a byte of 1, what every @file holds.
 */
#include "collector/cli/settings.h"
#include "collector/selection/trigger_options.h"
#include "common/query/funcspec_set.h"
#include "common/text.h"
#include "common/textfile.h"
#include "common/units.h"
#include "common/utf16.h"
#include "report/cli/command_line.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_WORDS = 64, MAX_BLOCKS = 1 << 14 };

/* A parser ends the program if it is refused, and leaves its memory. That is freed here. */
static struct {
	bool is_running;
	jmp_buf ended;
	void *blocks[MAX_BLOCKS];
	size_t block_count;
} parser;

static struct vsp_text file;

WRAPPED(exit);
WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(reallocarray);
WRAPPED(strdup);
WRAPPED(strndup);
WRAPPED(must_format);
WRAPPED(free);
WRAPPED(fopen);
WRAPPED(access);
WRAPPED(stat);

static void *track(void *block)
{
	if (parser.is_running) {
		REQUIRE(parser.block_count < MAX_BLOCKS);
		parser.blocks[parser.block_count++] = block;
	}
	return block;
}

static void *untrack(void *block)
{
	for (size_t i = parser.block_count; i--;) {
		if (parser.blocks[i] == block) {
			parser.blocks[i] = parser.blocks[--parser.block_count];
			break;
		}
	}
	return block;
}

void __wrap_exit(int status)
{
	if (parser.is_running)
		longjmp(parser.ended, 1);
	__real_exit(status);
}

void *__wrap_malloc(size_t size)
{
	return track(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
	return track(__real_calloc(count, size));
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
	return track(__real_reallocarray(untrack(block), count, size));
}

char *__wrap_strdup(const char *text)
{
	return track(__real_strdup(text));
}

char *__wrap_strndup(const char *text, size_t size)
{
	return track(__real_strndup(text, size));
}

PRINTF(1, 2) char *__wrap_must_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	return track(text);
}

void __wrap_free(void *block)
{
	__real_free(untrack(block));
}

/* No word reaches the file system. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
	if (!parser.is_running)
		return __real_fopen(path, mode);
	errno = ENOENT;
	return file.data ? fmemopen((void *)file.data, file.size, "r") : NULL;
}

int __wrap_access(const char *path, int mode)
{
	if (!parser.is_running)
		return __real_access(path, mode);
	return strcmp(path, "/tmp") != 0 ? -1 : 0;
}

int __wrap_stat(const char *path, struct stat *info)
{
	if (!parser.is_running)
		return __real_stat(path, info);
	*info = (struct stat){ .st_mode = S_IFDIR };
	return __wrap_access(path, F_OK);
}

static void run_parser(void (*parse)(int count, char **words), int count, char **words)
{
	parser.is_running = true;
	if (setjmp(parser.ended))
		while (parser.block_count)
			__real_free(parser.blocks[--parser.block_count]);
	else
		parse(count, words);
	parser.is_running = false;
	parser.block_count = 0;
}

static void select_among(struct selection *selection, int count, char **words)
{
	const struct selected_module module = { "/opt/app/libcore.so.1" };

	for (int i = 1; i < count; i++) {
		struct names names = { .shown = { &words[i], 1, 1 } };

		selection_takes(selection, module, &names);
		selection_triggers(selection, module, &names);
		selection_suggest(selection, words[i]);
	}
	array_each(rule, selection->rules)
		free(selection_warning(rule));
}

static void parse_recording(int count, char **words)
{
	static const struct command command = {
		"", "", { recording_options, selection_options, trigger_options }
	};
	struct session_options options;
	struct arguments arguments;

	options_parse(&arguments, &command, count, words);
	settings_read(&options, &arguments, NULL);
	triggers_read(&options.selection, &arguments);
	select_among(&options.selection, count, words);
	selection_release(&options.selection);
	arguments_release(&arguments);
}

static void parse_report(int count, char **words)
{
	struct job job;

	job_init(&job, count, words);
	job_release(&job);
}

/* A file reads the same once it has been written as UTF-16, unless it is not UTF-8. */
static void convert_file(int count, char **words)
{
	char *text = textfile_read(words[0]), *again, *bytes = NULL;
	FILE *out, *converted;
	size_t size;

	(void)count;
	if (!text)
		return;
	out = must(open_memstream(&bytes, &size));
	converted = utf16_open(out);
	fputs(text, converted);
	fclose(converted);
	fclose(out);
	file = (struct vsp_text){ bytes, size };
	again = textfile_read(words[0]);
	REQUIRE(again);
	free(bytes);
	bytes = must(text_clean(text, TEXT_DOCUMENT));
	REQUIRE(strcmp(bytes, text) != 0 || !strcmp(again, text));
	free(bytes);
	free(again);
	free(text);
}

/* Takes over text. */
static void require_match(char *text, const char *module, const char *name)
{
	struct funcspec spec;

	if (funcspec_init(&spec, text, strlen(text)) || !funcspec_matches_module(&spec, module) ||
	    !funcspec_matches_function(&spec, name))
		finding("the FuncSpec %s, which was made for %s, does not match it", text, name);
	funcspec_release(&spec);
	free(text);
}

static void check_word(const char *word)
{
	char exact[32];
	uint64_t ns, again;

	free(funcspec_for_name(word));
	if (*word)
		require_match(funcspec_for_function("app", word), "app", word);
	if (time_parse(word, strlen(word), &ns)) {
		snprintf(exact, sizeof(exact), "%" PRIu64 ".%09" PRIu64 "s", ns / NS_PER_S,
			 ns % NS_PER_S);
		REQUIRE(time_parse(exact, strlen(exact), &again) && again == ns);
		fprintf(nowhere(), "%s %s", figure_time(ns).text, figure_count(ns).text);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *at = (const char *)data, *mark = memchr(at, 1, size);
	const char *end = mark ? mark : at + size;
	char *words[MAX_WORDS] = { "vsperf" };
	int count = 1;

	file = (struct vsp_text){ 0 };
	if (mark)
		file = (struct vsp_text){ mark + 1, size - (size_t)(mark + 1 - at) };
	for (; at < end && count < MAX_WORDS; at += strlen(words[count++]) + 1) {
		words[count] = must(strndup(at, (size_t)(end - at)));
		check_word(words[count]);
	}
	run_parser(parse_recording, count, words);
	run_parser(parse_report, count, words);
	run_parser(convert_file, count, words);
	while (--count)
		free(words[count]);
	return 0;
}
