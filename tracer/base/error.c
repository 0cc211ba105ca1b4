#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"

static const char *location_path;
static unsigned location_line;

static bool avoids_repeats;
static VECTOR(char *) printed;

void log_drop_repeats(void)
{
	avoids_repeats = true;
}

static bool is_repeat(const char *message)
{
	vector_each(earlier, &printed)
		if (!strcmp(*earlier, message))
			return true;
	vector_push(&printed, text_copy(message));
	return false;
}

void log_set_location(const char *path, unsigned line)
{
	location_path = path;
	location_line = line;
}

void log_message(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = text_vformat(format, arguments);
	va_end(arguments);

	AUTO_FREE char *placed =
		location_path ? text_format("%s:%u: %s", location_path, location_line, message) :
				NULL;
	AUTO_FREE char *printable = text_printable(placed ?: message);

	progress_clear();
	if (!avoids_repeats || !is_repeat(printable))
		fprintf(stderr, "ftr: %s\n", printable);
}
