/* The user's cache directory, in which nothing is ever needed: all failures are silent. */
#ifndef COMMON_CACHE_DIRECTORY_H
#define COMMON_CACHE_DIRECTORY_H

#include <stdbool.h>
#include <stdint.h>

/* Makes it if need be. -1 if there is none that is the user's own. */
int cache_directory_open(void);

/* To read. -1 unless it is a regular file of the user's own. */
int cache_file_open(int directory, const char *name);

/* Have fill write a file, which readers then see whole or not at all. */
void cache_file_store(int directory, const char *name, bool (*fill)(int fd, const void *context),
		      const void *context);

/* Of the files with a suffix in their names, remove the least lately touched beyond most_bytes. */
void cache_directory_trim(int directory, const char *suffix, uint64_t most_bytes);

#endif
