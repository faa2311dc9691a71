/* vsptool info. */
#ifndef VSPTOOL_INFO_H
#define VSPTOOL_INFO_H

#include "libvsp/vsp.h"

/* Print what the file holds. error is set to the first thing that could not be read, if any. */
void info_print(struct vsp_reader *reader, struct vsp_error *error);

#endif
