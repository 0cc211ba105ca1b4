/* Follows the life of the process's interpreters, through an audit hook set before they start. */
#include <errno.h>
#include <ftr/synthetic.h>
#include <string.h>

#include "events.h"
#include "session.h"

#define PYMEM_DOMAIN_RAW 0
#define LATE_AUDIT_MINOR 15

static const struct events *events;
static bool has_started; /* some interpreter has, since Python was last initialised */

/*
 * CPython allocates a hook's entry now, and frees it with whatever allocator it has at the end. The
 * checking allocator of -X dev would abort on that, so this library lends the entry, and keeps it
 * from being freed.
 */
static void *hook_entry[8];
static struct allocator their_allocator;

static void *lend_entry(void *context, size_t size)
{
	return size <= sizeof(hook_entry) ? hook_entry : NULL;
}

static void free_all_but_entry(void *context, void *block)
{
	if (block != hook_entry) {
		their_allocator.free(context, block);
		return;
	}
	mute_begin();
	py.PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &their_allocator);
	mute_end();
}

static void change_allocator(struct allocator changes)
{
	py.PyMem_GetAllocator(PYMEM_DOMAIN_RAW, &their_allocator);

	struct allocator changed = their_allocator;

	changed.malloc = changes.malloc ?: changed.malloc;
	changed.free = changes.free ?: changed.free;
	py.PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &changed);
}

static void add_hook(void);

/*
 * By its first import, an interpreter is initialised far enough to be called. From 3.15 that is
 * audited only once it has begun, so the loading of importlib's frozen code is taken instead.
 */
static bool may_be_first(const char *event)
{
	return !strcmp(event, "import") ||
	       (py.minor >= LATE_AUDIT_MINOR && !strcmp(event, "marshal.loads"));
}

static void start_interpreter(void)
{
	TRACER_WORK;

	if (events_first_visit(interpreter_dictionary(), "ftr.seen"))
		events_start(!__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED), false);
}

static int on_audit(const char *event, struct object *arguments, void *data)
{
	if (!strcmp(event, "cpython._PySys_ClearAuditHooks")) {
		mute_begin();
		change_allocator((struct allocator){ .free = free_all_but_entry });
		events->finish();
		/* The program may initialise Python again. */
		py.Py_AtExit(add_hook);
		mute_end();
		return 0;
	}
	if (may_be_first(event))
		start_interpreter();
	if (events->audit)
		events->audit(event);
	return 0;
}

static void add_hook(void)
{
	has_started = false;
	mute_begin();
	change_allocator((struct allocator){ .malloc = lend_entry });

	int error = py.PySys_AddAuditHook(on_audit, NULL);

	py.PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &their_allocator);
	mute_end();
	if (error)
		ftr_synthetic_warn(
			"Python calls are missing: the interpreter refused an audit hook");
}

static bool start_in(const void *file)
{
	const int saved_errno = errno;

	mute_begin();

	const bool is_found = api_find(file);

	if (is_found) {
		events = events_of_version();
		session_watch_end();
		add_hook();
	}
	mute_end();
	errno = saved_errno;
	return is_found;
}

static void on_load(const void *file)
{
	start_in(file);
}

__attribute__((constructor)) static void start(void)
{
	if (ftr_synthetic_active() && !start_in(NULL))
		ftr_synthetic_watch_loads(on_load);
}
