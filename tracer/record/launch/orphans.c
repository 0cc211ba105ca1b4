#include "record/launch/orphans.h"

#include <sys/prctl.h>

#include "record/stream/drain.h"
#include "base/proc.h"
#include "record/recording.h"

static bool are_adopted;

void orphans_adopt(void)
{
	are_adopted = !prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool orphans_are_at_large(struct recording *recording)
{
	if (are_adopted)
		return false;
	/* An exec is announced before it detaches, and the new program attaches before it says so.
	 */
	if (segment_has_guests(&recording->segment))
		return true;
	drain_news(recording);
	vector_each(exec, &recording->processes.execs)
		if (exec->missing && proc_status(exec->pid).is_alive)
			return true;
	return segment_has_guests(&recording->segment);
}
