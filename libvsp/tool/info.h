/* vsptool info. */
#ifndef TOOL_INFO_H
#define TOOL_INFO_H

#include "libvsp/tool/contents.h"

void info_print(struct contents *contents);

#endif
