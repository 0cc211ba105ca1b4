/* The text of a program's marks. */
#pragma once

#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

/* From the annotation of an EVENT_MARK. It is safe to print, and the caller frees it. */
static inline char *mark_text(struct cursor bytes)
{
	size_t length = cursor_left(&bytes);
	AUTO_FREE char *text = must(strndup(length ? (const char *)bytes.at : "", length));

	return text_printable(text);
}
