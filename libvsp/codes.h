/* Values in the column of codes. An entry is CODE_RESERVED plus the function's id. */
#ifndef VSP_CODES_H
#define VSP_CODES_H

enum { CODE_EXIT, CODE_LEAVE, CODE_RESUME, CODE_OFF_CPU, CODE_STALL, CODE_ESCAPE, CODE_RESERVED };

#endif
