/* Telling that a command is Python, which implies --python. */
#pragma once

#include <stdbool.h>

/* Whether it is named as one, and has no hooks. That covers the shims of version managers. */
bool python_is_interpreter(const char *path);

/* By the ending of its name, or by its first lines. */
bool python_is_script(const char *path);

/*
 * If the command names a .py file, the words that run it, with python3 if the kernel cannot. They
 * are for words_destroy(). Otherwise NULL.
 */
char **python_command(char *const *command);
