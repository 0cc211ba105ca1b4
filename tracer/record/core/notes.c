#include "record/core/notes.h"

#include <xxhash.h>

#include "base/text.h"

void note(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	warning("%s", text);
	trace_writer_add(notes->writer, BLOCK_NOTES, &(struct trace_note){ text });
}

void note_from_runtime(struct notes *notes, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);
	const uint64_t hash = XXH3_64bits(text, strlen(text));

	for (size_t i = 0; i < notes->runtime_warnings; i++)
		if (notes->hashes[i] == hash)
			return;
	if (notes->runtime_warnings < MAX_RUNTIME_WARNINGS) {
		notes->hashes[notes->runtime_warnings++] = hash;
		note(notes, "%s", printable);
	}
}
