/* A list that owns its names. All zero is empty. */
#pragma once

#include "base/memory.h"

typedef VECTOR(char *) name_list;

void name_list_deinit(name_list *list);

/* Sorts the list, and leaves each name once. */
void name_list_sort(name_list *list);
