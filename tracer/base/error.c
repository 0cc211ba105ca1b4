#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = text_vformat(format, arguments);
	va_end(arguments);

	AUTO_FREE char *printable = text_printable(message);

	fprintf(stderr, "ftr: %s\n", printable);
}
