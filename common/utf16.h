/* Output in UTF-16, for Windows programs that want it. */
#ifndef COMMON_UTF16_H
#define COMMON_UTF16_H

#include <stdio.h>

/*
 * A stream that takes valid UTF-8, and passes it to out as little-endian UTF-16 after a byte-order
 * mark. Closing it leaves out open, and a failure shows in out's error flag too.
 */
FILE *utf16_open(FILE *out);

#endif
