#include "view/snapshot.h"

#include <sys/param.h>

static const char *const reasons[SNAPSHOT_REASONS] = { "", "exit", "crash", "trigger", "request" };

void json_snapshot(struct json *json, const struct trace_snapshot *snapshot)
{
	if (!snapshot->reason)
		return;
	json_open(json, "snapshot", '{');
	json_string(json, "reason",
		    snapshot->reason < SNAPSHOT_REASONS ? reasons[snapshot->reason] : "unknown");
	json_string(json, "cause", snapshot->cause);
	json_number(json, "ring_bytes", snapshot->ring_size);
	json_number(json, "from_ns", snapshot->from);
	json_number(json, "until_ns", snapshot->until);
	json_number(json, "overwritten_calls", snapshot->overwritten);
	if (snapshot->reason == SNAPSHOT_TRIGGER) {
		json_open(json, "call", '{');
		json_string(json, "name", snapshot->function);
		json_number(json, "tid", snapshot->tid);
		json_number(json, "start_ns", snapshot->call_start);
		json_number(json, "duration_ns",
			    snapshot->until - MIN(snapshot->call_start, snapshot->until));
		json_bool(json, "whole", !snapshot->lacks_call_start);
		json_close(json, '}');
	}
	json_close(json, '}');
}
