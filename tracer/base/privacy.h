/* A trace holds secrets, so what is made from it is no more readable than the trace is. */
#pragma once

#include <sys/stat.h>

/* Notes a file whose contents may reach this process's outputs. */
void privacy_note_source(const struct stat *source);

/* Gives an output the mode, less whatever would let more people read it than any source does. */
void privacy_set_mode(int fd, mode_t mode);
