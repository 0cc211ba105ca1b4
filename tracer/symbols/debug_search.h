/*
 * Where libdw looks for separate debug files. The settings are the whole process's, and must be
 * made before the first binary is opened. Without them, nothing is ever downloaded.
 */
#pragma once

#include "symbols/binary.h"

extern const Dwfl_Callbacks debug_search_callbacks;

/* The path of the separate debug file that libdw reads, or NULL. It lasts as long as the binary. */
const char *debug_search_find(const struct binary *binary);

/*
 * The directory is searched before the usual places, and after those added earlier. Fails with a
 * message.
 */
bool debug_search_add_directory(const char *directory);

/* Lets libdw ask the servers in DEBUGINFOD_URLS. Fails with a message if libdw could ask none. */
bool debug_search_allow_downloads(void);

bool debug_search_downloads(void);

/* The first search changes the environment. This does that now, so that a thread may search. */
void debug_search_settle(void);
