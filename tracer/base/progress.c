#include "base/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#define FIRST_DELAY NS_PER_SECOND
#define INTERVAL (100 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static bool is_shown;
static uint64_t start, due;

static bool has_terminal(void)
{
	const char *terminal = getenv("TERM");

	/* A job in the background would write over the prompt. */
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")) &&
	       (foreground <= 0 || foreground == getpgrp());
}

static void show_on_stderr(const char *text)
{
	struct winsize size = { 0 };

	if (!has_terminal())
		return;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);

	/*
	 * A line that wrapped could not be erased. No character takes more columns than it has
	 * bytes.
	 */
	size_t room = size.ws_col ?: 80, length = strlen(text);

	if (length + sizeof("ftr: ") > room)
		length = room > sizeof("ftr: ") ? room - sizeof("ftr: ") : 0;
	while (length && is_continuation_byte(text[length]))
		length--;
	fprintf(stderr, ERASE_LINE "%s%.*s", length ? "ftr: " : "", (int)length, text);
}

static progress_display *show = show_on_stderr;

void progress_update(const char *verb, const char *object, uint64_t done, uint64_t total)
{
	if (!show || !total)
		return;

	uint64_t now = monotonic_ns();

	if (!start) {
		start = now;
		due = now + FIRST_DELAY;
	}
	if (now < due)
		return;
	due = now + INTERVAL;

	uint64_t earlier_passes = done ? (done - 1) / total : 0;
	AUTO_FREE char *pass =
		earlier_passes ? text_format(", pass %" PRIu64, earlier_passes + 1) : NULL;
	AUTO_FREE char *text =
		text_format("%s %s: %.0f%%%s, %llu s", verb, object,
			    100 * (double)(done - earlier_passes * total) / (double)total,
			    pass ?: "", (now - start) / NS_PER_SECOND);
	AUTO_FREE char *printable = text_printable(text);

	is_shown = true;
	show(printable);
}

void progress_clear(void)
{
	if (!is_shown)
		return;
	is_shown = false;
	show("");
}

void progress_end(void)
{
	progress_clear();
	start = 0;
}

void progress_set_display(progress_display *display)
{
	progress_clear();
	show = display;
}
