#include "analysis/phases.h"

#include <sys/param.h>

#include "analysis/timeline.h"

struct phases phases_of(const struct selection *selection)
{
	struct selection outermost = *selection;
	struct phases phases = { 0 };
	struct timeline timeline;
	uint64_t last = 0, open = 0;
	bool begun = false;

	outermost.depth = 1;
	timeline_init(&timeline, &outermost);
	for (struct lane *lane; (lane = timeline_next(&timeline));) {
		struct event event = lane_take(lane);

		if (event.flags & EVENT_PAUSE)
			continue;
		*(open	? &phases.inside :
		  begun ? &phases.between :
			  &phases.before) += event.time - last;
		open += event.site ? 1 : -1;
		last = event.time;
		begun = true;
	}
	timeline_deinit(&timeline);
	phases.wall = MAX(selection->trace->end->time, last);
	*(begun ? &phases.after : &phases.before) = phases.wall - last;
	return phases;
}
