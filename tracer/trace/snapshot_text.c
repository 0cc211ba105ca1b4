#include "trace/snapshot_text.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

char *snapshot_text(const struct trace_snapshot *snapshot)
{
	const uint64_t span = snapshot->until - MIN(snapshot->from, snapshot->until);

	if (!snapshot->from)
		return text_format("taken %s, %s into the run; nothing had been overwritten",
				   snapshot->cause, duration_text(snapshot->until).text);
	return text_format(
		"taken %s, %s into the run; it has all of the last %s, and %s earlier call%s overwritten%s",
		snapshot->cause, duration_text(snapshot->until).text, duration_text(span).text,
		count_text(snapshot->overwritten).text,
		snapshot->overwritten == 1 ? " was" : "s were",
		snapshot->lacks_call_start ?
			"; so was the start of that call, which needs a larger --ring" :
			"");
}

void log_snapshot(const char *path, const struct trace_snapshot *snapshot)
{
	if (!snapshot->reason)
		return;

	AUTO_FREE char *text = snapshot_text(snapshot);
	AUTO_FREE char *printable = text_printable(text);

	log_message("%s is a snapshot, %s", path, printable);
}
