/*
 * Splits a file of options into words, much as a shell would, but expands nothing and keeps the
 * backslashes of a regex. Files are never freed, because commands keep their options' texts.
 */
#pragma once

struct option_file;

/* The includer is the file that names this one, or NULL. Fails on a cycle, and past the limits. */
const struct option_file *option_file_read(const char *path, const struct option_file *includer);

/* NULL ends them. */
char **option_file_words(const struct option_file *file);

/*
 * If the text lies in a word of any option file, later messages start with its file and line.
 * Any other text, or NULL, ends that. For values that are checked after all have been parsed.
 */
void option_file_blame(const char *text);
