/* Tells a framework's or a standard library's code from the user's, and names Python's modules. */
#ifndef COLLECTOR_MONITOR_MANAGED_ORIGINS_H
#define COLLECTOR_MONITOR_MANAGED_ORIGINS_H

#include "collector/protocol/managed.h"

#include <stdbool.h>

/* command is that of the process, or NULL. An assembly that it names is the user's. */
bool assembly_is_foreign(const char *path, const char *command);
bool python_file_is_foreign(const struct message_unit *unit, const char *path);

/* The caller frees these. */
char *python_module_name(const struct message_unit *unit, const char *path);
char *python_function_name(const char *module, const char *qualified_name);

#endif
