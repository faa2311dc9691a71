/* Lines that this version does not know are passed over. */
#include "collector/instrument/carried.h"

#include "common/program.h"

#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *carried_read(Elf *elf)
{
	size_t count = 0;

	elf_getphdrnum(elf, &count);
	for (size_t i = 0; i < count; i++) {
		size_t name, text;
		GElf_Phdr segment;
		GElf_Nhdr note;
		Elf_Data *data;

		if (!gelf_getphdr(elf, (int)i, &segment) || segment.p_type != PT_NOTE)
			continue;
		data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
					    ELF_T_NHDR);
		if (data && gelf_getnote(data, 0, &note, &name, &text) &&
		    note.n_namesz == sizeof(CARRIED_NOTE_NAME) &&
		    !memcmp((char *)data->d_buf + name, CARRIED_NOTE_NAME, note.n_namesz))
			return must(strndup((char *)data->d_buf + text, note.n_descsz));
	}
	return NULL;
}

char *carried_write(const struct selection *selection)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	array_each(rule, selection->rules)
		fprintf(out, "%s:%s\n", rule->excludes ? "exclude" : "include", rule->spec.text);
	if (selection->choices.no_small_functions)
		fputs("excludesmallfuncs\n", out);
	if (selection->choices.library_calls)
		fputs("libcalls\n", out);
	fclose(out);
	return must(text);
}

static char *as_literal(const char *path)
{
	char *pattern = must_calloc(2 * strlen(path) + 1, 1), *out = pattern;

	for (; *path; path++) {
		if (*path == '*' || *path == '\\')
			*out++ = '\\';
		*out++ = *path;
	}
	return pattern;
}

static void add_rule(struct selection *selection, const char *path, const char *line, size_t size)
{
	struct selection_rule rule = { .excludes = line[0] == 'e', .matched = true };
	size_t lead = strlen("include:");

	if (funcspec_init(&rule.spec, line + lead, size - lead) ||
	    !funcspec_matches_module(&rule.spec, path)) {
		funcspec_release(&rule.spec);
		return;
	}
	free(rule.spec.module);
	rule.spec.module = as_literal(path);
	array_push(selection->rules, rule);
}

void carried_apply(const char *text, const char *path, struct selection *selection,
		   struct probe_choices *choices)
{
	for (size_t size; *(text += strspn(text, "\n")); text += size) {
		size = strcspn(text, "\n");
		if (!strncmp(text, "include:", 8) || !strncmp(text, "exclude:", 8))
			add_rule(selection, path, text, size);
		choices->no_small_functions |= !strncmp(text, "excludesmallfuncs\n", size + 1);
		choices->library_calls |= !strncmp(text, "libcalls\n", size + 1);
	}
}
