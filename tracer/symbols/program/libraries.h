/* The shared libraries that a program would start with. */
#pragma once

/*
 * Asks the system's loader, which runs none of the libraries' code. The caller gives the list to
 * words_destroy.
 */
char **libraries_of(const char *program);
