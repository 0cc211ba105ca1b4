#include "record/core/notes.h"

#include "base/text.h"

void note(struct recording *recording, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	warning("%s", text);
	trace_writer_add(&recording->writer, BLOCK_NOTES, &(struct trace_note){ text });
}
