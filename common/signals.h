/* The names of signals. Only glibc has a function for them, and only from 2.32. */
#ifndef COMMON_SIGNALS_H
#define COMMON_SIGNALS_H

/* Such as "SIGTERM". NULL for a number that has no name. */
const char *signal_name(int number);

#endif
