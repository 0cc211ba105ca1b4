#include "record/attach/restoring.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/attach/changes.h"
#include "record/attach/refusals.h"

/* A chain of processes that each fork and end could go on for ever. */
#define MAX_SEARCHES 16

struct survey {
	struct held_thread *helper; /* one that can be borrowed, or NULL */
	bool is_in_use, is_sandboxed;
};

static struct survey survey_threads(struct halt *halt, const struct changes *changes)
{
	struct survey survey = { .helper = borrowable_thread(halt) };
	AUTO_FREE char *obstacle = survey.helper ? sandbox_obstacle(survey.helper->tid) : NULL;

	survey.is_sandboxed = obstacle;
	halt_each(thread, halt)
	{
		AUTO_FREE struct thread_stack stack =
			thread_stack_walk(halt->target, &thread->registers);

		survey.is_in_use |= changes_are_in_use(changes, halt->target, thread, &stack);
	}
	return survey;
}

/* With all threads stopped. Returns whether another attempt might get further. */
static bool attempt(struct halt *halt, enum restoration *result)
{
	CLEANUP(changes_deinit) struct changes changes = { 0 };
	CLEANUP(borrowed_end) struct borrowed borrowed = { 0 };
	struct libc_places libc;

	target_refresh(halt->target);
	if (!changes_read(&changes, halt->target) || changes.state.is_updating)
		return changes.state.is_updating;

	const struct survey survey = survey_threads(halt, &changes);
	const bool may_borrow = !survey.is_sandboxed && libc_places_find(&libc, halt->target);
	const bool has_helper = may_borrow && survey.helper &&
				borrowed_begin(&borrowed, halt, survey.helper, libc, 0);

	if (!changes_take_back(&changes, halt, has_helper ? &borrowed : NULL))
		return false;
	*result = RESTORED_CODE;
	if (survey.is_in_use || !has_helper)
		return may_borrow;
	borrowed_call(&borrowed,
		      target_export(target_file_as(halt->target, FILE_RUNTIME), "ftr_attach"),
		      FTR_ATTACH_RELEASE, 0, 0);
	*result = borrowed.is_lost ? RESTORED_CODE : RESTORED_ALL;
	return false;
}

enum restoration restore_process(struct halt *halt)
{
	enum restoration result = NOT_RESTORED;

	for (unsigned attempts = 0;
	     halt_all(halt) && attempt(halt, &result) && halt_pause(halt, attempts); attempts++)
		continue;
	halt_end(halt);
	return target_is_there(halt->target) ? result : RESTORED_ALL;
}

static bool has_segment(pid_t pid, const struct shared_segment *segment)
{
	CLEANUP(proc_maps_deinit) struct proc_maps maps = proc_maps(proc_living_thread(pid));

	vector_each(mapping, &maps.all)
		if (mapping->inode == (uint64_t)segment->id &&
		    text_starts_with(mapping->path, "/SYSV"))
			return true;
	return false;
}

/* Another IPC namespace may have a segment with the same id. */
static bool is_in_session(const struct target *target, const struct shared_segment *segment)
{
	struct session_facts facts;

	return session_facts_read(&facts, target) && facts.nonce == segment->nonce;
}

static void restore_member(pid_t pid, struct plans *plans, struct notes *notes, size_t *failures)
{
	CLEANUP(target_deinit) struct target target;
	CLEANUP(halt_deinit) struct halt halt = { &target, .plans = plans };

	halt_be_patient(&halt);
	if (target_init(&target, pid) ? !is_in_session(&target, plans->segment) : errno == ESRCH)
		return;
	if ((target.memory < 0 || !restore_process(&halt)) &&
	    (*failures)++ < MAX_WARNINGS_OF_A_KIND)
		note(notes,
		     "process %d keeps its patches, which now do nothing: it could not be stopped%s; attaching to it again removes them",
		     pid, proc_lineage(pid).tracer ? ", since another tracer has it" : "");
}

struct member {
	pid_t pid, parent;
	uint64_t start_time;
};

static int by_age(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(a->start_time, b->start_time) ?: COMPARE(a->pid, b->pid);
}

/* The runtime tells of a child only at its first call, so all younger processes are looked at. */
void restore_family(pid_t pid, struct plans *plans, struct notes *notes)
{
	const uint64_t our_start = proc_status(getpid()).start_time;
	CLEANUP(map_deinit) struct map seen = { 0 };
	size_t failures = 0;

	map_put(&seen, (uint32_t)getpid(), 1);
	map_put(&seen, (uint32_t)pid, 1);
	restore_member(pid, plans, notes, &failures);
	for (int searches = 0, found = 1; found && searches < MAX_SEARCHES; searches++) {
		AUTO_FREE pid_list all = proc_all();
		AUTO_FREE VECTOR(struct member) members = { 0 };

		vector_each(each, &all) {
			const struct proc_status status = map_get(&seen, (uint32_t)*each) ?
								  (struct proc_status){ 0 } :
								  proc_status(*each);

			map_put(&seen, (uint32_t)*each, 1);
			if (status.start_time >= our_start && has_segment(*each, plans->segment))
				vector_push(&members, (struct member){ *each, status.parent,
								       status.start_time });
		}
		vector_sort(&members, by_age);
		/* A child of vfork has its parent's memory, whose threads would not be stopped. */
		vector_each(member, &members)
			if (syscall(SYS_kcmp, member->pid, member->parent, KCMP_VM, 0, 0))
				restore_member(member->pid, plans, notes, &failures);
		found = (int)members.count;
	}
}
