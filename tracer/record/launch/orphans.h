/*
 * The program's descendants that outlive their parents. They become the recorder's children, so it
 * knows when the last has ended; but emulators and sandboxes may refuse that.
 */
#pragma once

#include <stdbool.h>

struct recording;

void orphans_adopt(void);

/* Whether any that could not be adopted is still traced, or is between two programs. */
bool orphans_are_at_large(struct recording *recording);
