/*
 * What the recorder and the runtime share in order to attach to a process that is running. The
 * recorder loads the runtime with dlopen, calls ftr_attach in a thread that it has borrowed, and
 * reads ftr_attachment from the process's memory.
 *
 * While other threads may be running a file's code, the runtime only lists its changes in a
 * journal. The recorder makes them, and later takes them back, with all threads stopped. If it is
 * killed meanwhile the threads run on, and nobody is left writing.
 */
#pragma once

#include <ftr/plan.h>
#include <ftr/protocol.h>

/* The changes to one loaded file, in order. The addresses and the bytes are those in memory. */
struct ftr_journal {
	struct ftr_journal *next;
	struct ftr_edit *edits;
	uint32_t count, capacity;
	uint32_t module; /* the file's shared index, or 0 */
	uint64_t file_start;
	struct ftr_span trampoline_area;
};

/* A journal begins with the changes to its file's slots. */
static inline uint32_t ftr_count_slots(const struct ftr_edit *edits, uint32_t count)
{
	uint32_t slots = 0;

	while (slots < count && edits[slots].is_word)
		slots++;
	return slots;
}

struct ftr_attachment {
	struct ftr_shared *segment; /* or NULL */
	struct ftr_journal *journals;
	uint32_t is_updating; /* a thread is in the midst of changing the journals */
};

/* A call that was open when the threads were stopped. */
struct ftr_open_call {
	uint16_t kind; /* enum ftr_site_kind */
	uint16_t flags; /* FTR_SITE_NO_RETURN if its return address must stay as it is */
	uint32_t site; /* the runtime sets this to the shared index, unless the call is ignored */
	uint64_t hook, function; /* as in struct ftr_site, but addresses in memory */
	uint64_t caller; /* the runtime changes this to what belongs in the return slot */
};

enum ftr_attach_request {
	/*
	 * Joins the session that the FTR_SESSION entry at the data names, and fills the journals.
	 * This takes the loader's locks, and allocates. It gives 0 if the segment is out of reach.
	 */
	FTR_ATTACH_PREPARE = 1,
	/*
	 * Begins to record, once the changes are made, and gives the process's id. The data are so
	 * many open calls. This and the next take no lock, and the other threads must be stopped.
	 */
	FTR_ATTACH_BEGIN,
	/*
	 * Frees all but the return stubs and the thunks, once the changes have been taken back. No
	 * thread may be in the midst of a hook.
	 */
	FTR_ATTACH_RELEASE,
};

/*
 * A stop ends a blocked write that has done a part. The recorder has the thread go on at
 * ftr_finish_transfer, with the rest of the call in its registers, and this below its red zone.
 */
struct ftr_transfer_frame {
	uint64_t done;
	uint64_t arguments[6]; /* as the program gave them */
	uint64_t return_address;
};

/* That function is padded to this size. It needs no session. */
#define FTR_FINISH_TRANSFER_SIZE 32

#pragma GCC visibility push(default)

extern struct ftr_attachment ftr_attachment;

uint64_t ftr_attach(enum ftr_attach_request request, void *data, uint64_t count);

/*
 * These are in Python's library. The first takes an address in the interpreter's file. It returns
 * at once, and the second is set until a thread of its own has got the GIL and set the hooks.
 */
uint64_t ftr_python_attach(const void *interpreter);
extern uint8_t ftr_python_is_starting;

#pragma GCC visibility pop
