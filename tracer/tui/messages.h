/* Holds back what is logged on stderr, so that it can be shown in the screen and not over it. */
#pragma once

#include "base/memory.h"

typedef VECTOR(char *) message_list;

/* Whatever has not been taken by the end, or by an early exit, goes to stderr after all. */
void messages_begin(void);
void messages_end(void);

/* What has been logged since the last call, joined; or NULL. The caller frees it. */
char *messages_take(void);

/* All that has been taken, each once. */
const message_list *messages_taken(void);
