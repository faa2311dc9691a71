/*
 * The debuginfod servers that the user names in DEBUGINFOD_URLS. Without that, none is asked.
 * Start from zeroes.
 */
#ifndef COMMON_SYMBOLS_SERVERS_H
#define COMMON_SYMBOLS_SERVERS_H

#include <stdbool.h>

#define SERVERS_FAILED "no debug files could be fetched from DEBUGINFOD_URLS: %s"

struct servers {
	void *library;
	struct debuginfod_client *client;
	char *problem; /* why they could not be asked. After that, they are asked no more. */
};

bool servers_are_named(void);

/*
 * The path of the debug file with this build id, in hexadecimal, in libdebuginfod's cache. The
 * caller frees it. NULL if there is none. This waits for the network.
 */
char *servers_fetch(struct servers *servers, const char *build_id);
void servers_release(struct servers *servers);

/* Where an earlier fetch would have left that file, or NULL. This uses no network. */
char *servers_cached_path(const char *build_id);

#endif
