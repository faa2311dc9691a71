/* vsptool info: prints what a file holds, and where its bytes go. */
#ifndef TOOL_INFO_H
#define TOOL_INFO_H

#include "libvsp/tool/contents.h"

void info_print(struct contents *contents);

#endif
