/*
 * Judges assemblies and Python files by their paths and names, which is all that tells an installed
 * package from its runtime's.
 */
#include "collector/monitor/managed/origins.h"

#include "common/text.h"
#include "common/words.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The SDK's folder has many third parties' assemblies, and lies beside the host's. */
static bool is_in_sdk(const char *path)
{
	bool is_there = false;

	for (const char *at = path; !is_there && (at = strstr(at, "/sdk/")); at++) {
		char *host = must_format("%.*s/host/fxr", (int)(at - path), path);

		is_there = !access(host, F_OK);
		free(host);
	}
	return is_there;
}

/* Only as the program, which is the first word that is no option: csc has others as arguments. */
static bool is_started_by(const char *path, const char *command)
{
	struct words words = { 0 };
	bool is_program = false;
	size_t i = 1;

	if (command && !words_split(&words, command)) {
		while (i < words.all.count &&
		       (words.all.items[i][0] == '-' || !strcmp(words.all.items[i], "exec") ||
			!fnmatch("*.json", words.all.items[i], 0)))
			i++;
		is_program = i < words.all.count &&
			     !strcmp(path_base_name(words.all.items[i]), path_base_name(path));
	}
	words_release(&words);
	return is_program;
}

bool assembly_is_foreign(const char *path, const char *command)
{
	/* A self-contained program has these in its own folder. */
	static const char *const names[] = {
		"System.",
		"mscorlib.",
		"netstandard.",
		"FSharp.Core.",
		"Microsoft.AspNetCore.",
		"Microsoft.CSharp.",
		"Microsoft.Extensions.",
		"Microsoft.JSInterop.",
		"Microsoft.Net.Http.",
		"Microsoft.VisualBasic.",
		"Microsoft.Win32.",
		"Microsoft.VisualStudio.Profiler.",
	};
	bool is_foreign = strstr(path, "/lib/mono/") || strstr(path, "/shared/Microsoft.");

	for (size_t i = 0; i < COUNT_OF(names); i++)
		is_foreign |= text_begins(path_base_name(path), names[i]);
	return (is_foreign || is_in_sdk(path)) && !is_started_by(path, command);
}

bool python_file_is_foreign(const struct message_unit *unit, const char *path)
{
	/* Our own, and those that installers have run at each start. */
	static const char *const names[] = { "vsperf", "_distutils_hack", "_virtualenv",
					     "__editable__*", "apport_python_hook" };

	if (unit->flags & UNIT_MAIN)
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!fnmatch(names[i], unit->name, 0))
			return true;
	if (*path == '<' && text_begins(unit->name, "namedtuple_"))
		return true;
	return unit->flags & UNIT_STANDARD && fnmatch("*/python3*/site-packages/*", path, 0);
}

/* A program is named as it would be if it were imported. */
char *python_module_name(const struct message_unit *unit, const char *path)
{
	const char *file = path_base_name(path), *suffix = strrchr(file, '.');
	int stem = (int)(suffix && text_begins(suffix, ".py") ? (size_t)(suffix - file) :
								strlen(file));

	if (*path == '<' && unit->flags & UNIT_MAIN)
		return must_strdup("__main__");
	if (*unit->name && !(unit->flags & UNIT_MAIN))
		return must_strdup(unit->name);
	return must_format("%s%s%.*s", unit->name, *unit->name ? "." : "", stem, file);
}

char *python_function_name(const char *module, const char *qualified_name)
{
	static const char locals[] = ".<locals>";
	char *name = must_format("%s.%s", module, qualified_name), *out = name;

	for (const char *at = name; *at;)
		if (text_begins(at, locals))
			at += strlen(locals);
		else
			*out++ = *at++;
	*out = 0;
	return name;
}
