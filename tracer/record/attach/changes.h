/* Makes and takes back the changes in a process's journals. All its threads must be stopped. */
#pragma once

#include <ftr/attach.h>

#include "record/attach/borrowed.h"

struct session_facts {
	uint64_t nonce;
	pid_t recorder; /* 0 once the session is over */
};

/* False if the process has joined no session, or has left it. Its threads may be running. */
bool session_facts_read(struct session_facts *facts, const struct target *target);

/* A copy of what the process has. Pointers in it are the process's. */
struct changes {
	struct ftr_attachment state;
	VECTOR(struct ftr_journal) journals;
	VECTOR(struct ftr_edit) edits; /* of one journal after another */
	struct map patches; /* an index in edits plus one, by address */
};

/* False if the process has no runtime of this build, or has overwritten its journals. */
bool changes_read(struct changes *changes, const struct target *target);
void changes_deinit(struct changes *changes);

/* The patch that begins at the address, or NULL. */
const struct ftr_edit *changes_patch_at(const struct changes *changes, uint64_t address);

/*
 * If the thread would go on from within a patch, now or after a signal handler, has it go on from
 * the copy in the trampoline. That is right whether or not the patch is then made.
 */
void changes_move_thread(const struct changes *changes, struct target *target,
			 struct held_thread *thread, const struct thread_stack *stack);

/* False while a file that has been loaded again is waiting to be relocated. */
bool changes_fit_slots(const struct changes *changes, const struct target *target);

/*
 * Each passes over bytes that are not as expected, and the first notes that among the plans. The
 * borrowed thread, if there is one, makes the few changes that lie in two pages.
 */
void changes_make(const struct changes *changes, struct halt *halt, struct borrowed *borrowed);
bool changes_take_back(const struct changes *changes, struct halt *halt, struct borrowed *borrowed);

/* Whether the thread is in the midst of the runtime's code, or of a trampoline. */
bool changes_are_in_use(const struct changes *changes, const struct target *target,
			const struct held_thread *thread, const struct thread_stack *stack);
