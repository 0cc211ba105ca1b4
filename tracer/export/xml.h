/* Text within an XML element. */
#pragma once

#include <stddef.h>

/* Writes at most so many characters of a text that is safe to print. XML bars two more of them. */
void out_xml(const char *text, size_t limit);
