/* The shared libraries that a program would start with. */
#pragma once

/* Asks the system's loader, which runs none of their code. A list for words_destroy. */
char **libraries_of(const char *program);
