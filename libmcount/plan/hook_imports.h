/* A loaded file's references to the hooks. */
#pragma once

#include "plan/image.h"

/* Whether the file was compiled with hooks. */
bool image_imports_hooks(const struct image *image);

/*
 * Points those references at the runtime's hooks, in a file that RTLD_DEEPBIND has bound to libc's
 * empty ones.
 */
void image_rebind_hooks(struct image *image);
