/* Telling that a command is a Python script, which implies --python. */
#pragma once

#include <stdbool.h>

/* By the ending of its name, or by its "#!" line. */
bool python_is_script(const char *path);

/*
 * If the command names a .py file, the words that run it, with python3 if the kernel cannot. They
 * are for words_destroy(). Otherwise NULL.
 */
char **python_command(char *const *command);
