#include "plan/plans.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/gmon.h>

#include "plan/apply.h"
#include "plan/interpose.h"
#include "session/clock.h"
#include "session/session.h"
#include "session/thread.h"
#include "site/site.h"
#include "system/kernel.h"
#include "system/table.h"

#define FORK_POLL_NS 100000

/* All of this is guarded by the lock that dl_iterate_phdr holds. */
static struct image_list *images;
static struct known_file {
	uintptr_t start; /* 0 if this entry is free */
	const void *dynamic;
	uint32_t module; /* 0 unless it has hooks or a plan */
	bool is_taken_in; /* in this session */
	struct changes changes;
} * known;
static size_t known_count;
static PER_SESSION unsigned long long loads_and_unloads;
static PER_SESSION bool program_is_traced;
static const struct image *late_runtime; /* NULL if the loader has interposed the runtime */

static THREAD_LOCAL int opening_flags;
static THREAD_LOCAL bool has_opened;

static int list_image(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct image *image = &images->items[images->count];

	image_init(image, info);
	if (!image_holds(image, getauxval(AT_SYSINFO_EHDR)))
		images->count++;
	if (module_is_ours(image->start))
		late_runtime = symbol_table_is_interposed() ? NULL : image;
	return images->count == MAX_IMAGES;
}

static bool is_known_as(const struct image *image, const struct known_file *file)
{
	return file->start == image->start && changes_remain(&file->changes, image) &&
	       (file->module ? file->module == module_find(image->start).index :
			       file->dynamic == image->symbols.dynamic);
}

static void release_unloaded(void)
{
	for (struct known_file *file = known; file < known + known_count; file++) {
		size_t i = 0;

		while (i < images->count && !is_known_as(&images->items[i], file))
			i++;
		if (file->start && i == images->count) {
			changes_release(&file->changes);
			file->start = 0;
			file->is_taken_in = false;
		}
	}
}

static struct known_file *entry_for(const struct image *image)
{
	struct known_file *unused = &known[known_count];

	for (struct known_file *file = known; file < known + known_count; file++) {
		if (file->start == image->start)
			return file;
		unused = file->start ? unused : file;
	}
	known_count += unused == &known[known_count];
	return unused;
}

static bool gets_plan(const struct image *image)
{
	return shared->planning == FTR_PLAN_EVERYTHING || image == images->items;
}

/* A file with hooks may be deleted as soon as it is loaded, and long before they run. */
static void add_file(struct apply_context *context, struct known_file *file)
{
	const struct image *image = context->image;
	const bool has_hooks = image_imports_hooks(image), is_library = image != images->items;
	const struct interposition which = { late_runtime ? shared->rebinds_hooks :
							    has_hooks && is_library &&
								    images->binds_deeply,
					     image == late_runtime ? NULL : late_runtime,
					     images->items };

	file->start = image->start;
	file->dynamic = image->symbols.dynamic;
	file->module = has_hooks || gets_plan(image) ? module_find(image->start).index : 0;
	file->is_taken_in = true;
	file->changes.journal.module = file->module;
	file->changes.journal.file_start = image->start & -arch_page_size();
	if (has_hooks && is_library) {
		const struct module module = module_find(image->start);

		module_open(&module);
	}
	if (!image_interpose(image, which, &file->changes.journal))
		context->failure = FTR_FAILED_NO_ROOM;
}

static void update_file(struct image *image)
{
	struct known_file *file = entry_for(image);
	struct apply_context context = { images, image, .changes = &file->changes };
	const bool is_new = !file->is_taken_in;

	if (is_new)
		add_file(&context, file);
	if (gets_plan(image) && (is_new || file->changes.has_unresolved_thunks))
		context.plan = plan_await(image_index(image));
	if (context.plan && image == images->items)
		program_is_traced = context.plan->flags & FTR_PLAN_TRACED;
	context.program_is_traced = program_is_traced;
	if (context.plan)
		is_new ? plan_apply(&context) : plan_resolve_again(&context);
	if (is_new && !session_is_pending)
		changes_write(&context);
	if (context.failure)
		plan_report(image_index(image), context.failure);
}

static void request_plan(const struct image *image)
{
	const struct module module = module_find(image->start);

	if (!shared->modules[module.index].plan)
		module_note_mapping(&module);
	plan_request(image_index(image));
}

static void update_all(void)
{
	images->count = 0;
	images->binds_deeply = opening_flags & RTLD_DEEPBIND;
	dl_iterate_phdr(list_image, NULL);
	/* A runtime that starts late finds plugins among the first files, and those may go. */
	if (!images->permanent || images->permanent > images->count)
		images->permanent = images->count;
	/* libc unloads its own plugins without dlclose. */
	module_forget_unloaded(site_forget);
	release_unloaded();

	for (size_t i = 0; i < images->count && gets_plan(&images->items[i]); i++)
		request_plan(&images->items[i]);
	for (size_t i = 0; i < images->count; i++)
		update_file(&images->items[i]);
}

/* What dl_iterate_phdr returns. */
enum {
	UPDATE_DONE = 1,
	UPDATE_TOO_EARLY,
};

/*
 * The argument is the number of loads that are known to be complete. It is set to the number that
 * have begun.
 */
static int update_locked(struct dl_phdr_info *info, size_t size, void *argument)
{
	unsigned long long *settled_loads = argument;

	if (!session_active() || loads_and_unloads == info->dlpi_adds + info->dlpi_subs)
		return UPDATE_DONE;
	if (*settled_loads != info->dlpi_adds) {
		*settled_loads = info->dlpi_adds;
		return UPDATE_TOO_EARLY;
	}
	loads_and_unloads = info->dlpi_adds + info->dlpi_subs;
	images = images ?: table_take(sizeof(*images));
	known = known ?: table_take(MAX_IMAGES * sizeof(*known));
	/* The recorder ends the session and then reads the flag, before it takes changes back. */
	__atomic_store_n(&ftr_attachment.is_updating, true, __ATOMIC_SEQ_CST);
	if (images && known && session_active())
		update_all();
	__atomic_store_n(&ftr_attachment.is_updating, false, __ATOMIC_RELEASE);
	return UPDATE_DONE;
}

/*
 * The loader lists a file that another thread is still relocating. That thread holds a lock until
 * its dlopen is over, and dladdr waits for that lock.
 */
static void update_when_settled(void)
{
	unsigned long long settled_loads = 0;
	Dl_info unused;

	while (dl_iterate_phdr(update_locked, &settled_loads) == UPDATE_TOO_EARLY)
		dladdr(NULL, &unused);
}

void plans_update(void)
{
	if (!session_active())
		return;

	uint64_t start = clock_now(), mask = kernel_block_signals();
	int saved_errno = errno;

	this_thread.in_runtime = true;
	update_when_settled();
	this_thread.in_runtime = false;
	errno = saved_errno;
	kernel_restore_signals(mask);
	thread_record_overhead(start);
}

void plans_expect_load(int flags)
{
	opening_flags = flags;
	has_opened = true;
}

/* This updates only after a dlopen, since an update takes a lock that dlsym otherwise does not. */
void plans_catch_up(void)
{
	if (has_opened)
		plans_update();
	has_opened = false;
	opening_flags = 0;
}

/* A child would inherit the loader's lock, held by a thread that it does not have. */
static void wait_for_update(void)
{
	while (__atomic_load_n(&ftr_attachment.is_updating, __ATOMIC_ACQUIRE))
		SYSCALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = FORK_POLL_NS });
}

static void forget_update(void)
{
	ftr_attachment.is_updating = false;
}

/* A program linked with -pg has its own __gmon_start__, which comes here once. */
EXPORT void __monstartup(unsigned long low, unsigned long high)
{
	plans_update();
}

__attribute__((constructor)) void plans_start(void)
{
	static bool is_watching;

	plans_update();
	this_thread.in_runtime = true;
	if (session_active() && !is_watching)
		is_watching = !pthread_atfork(wait_for_update, NULL, forget_update);
	this_thread.in_runtime = false;
}

void plans_settle(void)
{
	for (struct known_file *file = known; file < known + known_count; file++)
		changes_settle(&file->changes);
}

void plans_retire(void)
{
	for (struct known_file *file = known; file < known + known_count; file++) {
		changes_retire(&file->changes);
		file->module = 0;
		file->is_taken_in = false;
	}
}
