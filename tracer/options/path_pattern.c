#include "options/path_pattern.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "options/options.h"

/* These two move the code past what they use, and give a new string or NULL. */
static char *take_variable(const char **code, const char *pattern)
{
	const char *end = strchr(*code, '}');

	if (**code != '{' || !end || end == *code + 1) {
		log_message("%%q in '%s' needs a variable's name in braces, as in %%q{RANK}",
			    pattern);
		return NULL;
	}

	AUTO_FREE char *name = must(strndup(*code + 1, (size_t)(end - *code - 1)));
	const char *value = getenv(name);

	*code = end + 1;
	/* Without a value, every process would write to the same file. */
	if (value && *value)
		return text_copy(value);
	log_message("'%s' needs the environment variable %s, which is %s", pattern, name,
		    value ? "empty" : "not set");
	return NULL;
}

static char *take_code(const char **code, const char *pattern)
{
	struct utsname system = { 0 };
	uint32_t unused;
	const char *start = (*code)++;

	switch (*start) {
	case '%':
		return text_copy("%");
	case 'p':
		return text_format("%d", getpid());
	case 'h':
		uname(&system);
		return text_copy(system.nodename);
	case 'q':
		return take_variable(code, pattern);
	default:
		log_message(
			"unknown code '%%%.*s' in '%s'; use %%p, %%h, %%q{VAR}, or %%%% for a percent sign",
			*start ? (int)(text_decode(start, &unused) ?: 1) : 0, start, pattern);
		return NULL;
	}
}

char *expand_trace_path(const char *pattern)
{
	byte_buffer path = { 0 };

	for (const char *at = pattern; *at;) {
		if (*at++ != '%') {
			put_bytes(&path, at - 1, 1);
			continue;
		}

		AUTO_FREE char *value = take_code(&at, pattern);

		if (!value) {
			vector_deinit(&path);
			exit(STATUS_USAGE);
		}
		put_bytes(&path, value, strlen(value));
	}
	vector_push(&path, '\0');
	return (char *)path.items;
}
