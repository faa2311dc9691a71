/* Reads and writes vsinstr's note. Lines that this version does not know are passed over. */
#include "collector/selection/note.h"

#include "collector/selection/trigger_options.h"
#include "common/program.h"

#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *vsinstr_note_read(Elf *elf)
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
		    note.n_namesz == sizeof(VSINSTR_NOTE_NAME) &&
		    !memcmp((char *)data->d_buf + name, VSINSTR_NOTE_NAME, note.n_namesz))
			return must(strndup((char *)data->d_buf + text, note.n_descsz));
	}
	return NULL;
}

char *vsinstr_note_write(const struct selection *selection)
{
	char *text = NULL;
	FILE *out = must_open_text(&text);

	array_each(rule, selection->rules)
		fprintf(out, "%s:%s\n", rule_role_key(rule->role), rule->text);
	if (selection->choices.no_small_functions)
		fputs("excludesmallfuncs\n", out);
	if (selection->choices.library_calls)
		fputs("libcalls\n", out);
	fclose(out);
	return text;
}

/* Returns false if there is no room for it. */
static bool add_rule(struct selection *selection, struct selected_module module,
		     enum rule_role role, char *text)
{
	struct selection_rule rule = { .role = role };
	const char *fault = role == RULE_TRIGGER ? trigger_parse(&rule, text) :
						   funcspec_init(&rule.spec, text, strlen(text));

	if (fault || !funcspec_matches_module(&rule.spec, module.path)) {
		selection_rule_release(&rule);
		return true;
	}
	if (!rule.text)
		rule.text = must_strdup(text);
	rule.matched = true;
	rule.carrier = module.number;
	return selection_add(selection, rule);
}

bool vsinstr_note_apply(char *text, struct selected_module module, struct selection *selection,
			struct probe_choices *choices)
{
	bool fits = true;

	for (char *line; (line = strsep(&text, "\n"));) {
		const char *key = strsep(&line, ":");

		for (enum rule_role role = RULE_INCLUDE; line && role <= RULE_TRIGGER; role++)
			if (!strcmp(key, rule_role_key(role)))
				fits &= add_rule(selection, module, role, line);
		choices->no_small_functions |= !strcmp(key, "excludesmallfuncs");
		choices->library_calls |= !strcmp(key, "libcalls");
	}
	return fits;
}
