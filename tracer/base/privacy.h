/*
 * A trace holds secrets, so a file that is made from a trace is no more readable than the trace is.
 */
#pragma once

#include <sys/stat.h>

/* Notes a file whose contents may reach this process's outputs. */
void privacy_note_source(const struct stat *source);

/*
 * Gives an output the mode, without any permission that would let more people read the output than
 * can read its sources.
 */
void privacy_set_mode(int fd, mode_t mode);
