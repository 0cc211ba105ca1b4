#include "plans.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/gmon.h>

#include "apply.h"
#include "clock.h"
#include "kernel.h"
#include "session.h"
#include "site.h"
#include "thread.h"

#define FORK_POLL_NS 100000

/* All of this is guarded by the lock that dl_iterate_phdr holds. */
static struct image_list images;
static struct known_file {
	uintptr_t start; /* 0 if this entry is free */
	uint32_t module;
	struct changes changes;
} known[MOST_IMAGES];
static size_t known_count;
static unsigned long long loads_and_unloads;
static bool program_is_traced;

static bool started, updating;
static THREAD_LOCAL int opening_flags;
static THREAD_LOCAL bool has_opened;

static int list_image(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct image *image = &images.items[images.count];

	image_init(image, info);
	if (!image_holds(image, getauxval(AT_SYSINFO_EHDR)))
		images.count++;
	return images.count == MOST_IMAGES;
}

static bool is_known_as(const struct image *image, const struct known_file *file)
{
	return file->start == image->start && file->module == module_find(image->start).index &&
	       changes_remain(&file->changes, image);
}

static void release_unloaded(void)
{
	for (struct known_file *file = known; file < known + known_count; file++) {
		size_t i = 0;

		while (i < images.count && !is_known_as(&images.items[i], file))
			i++;
		if (file->start && i == images.count) {
			changes_release(&file->changes);
			file->start = 0;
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

static void update_file(struct image *image)
{
	struct known_file *file = entry_for(image);
	bool is_new = !file->start;

	if (!is_new && !file->changes.has_open_thunks)
		return;
	file->start = image->start;
	file->module = module_find(image->start).index;

	struct application application = { .images = &images,
					   .image = image,
					   .plan = plan_await(image_index(image)),
					   .changes = &file->changes };

	if (!application.plan)
		return;
	if (image == images.items)
		program_is_traced = application.plan->flags & FTR_PLAN_TRACED;
	application.program_is_traced = program_is_traced;
	if (is_new)
		plan_apply(&application);
	else
		plan_reconsider(&application);
}

/* What dl_iterate_phdr returns. */
enum {
	UPDATE_DONE = 1,
	UPDATE_TOO_EARLY,
};

/* The argument is how many loads are known to be over. It becomes how many have begun. */
static int update_locked(struct dl_phdr_info *info, size_t size, void *argument)
{
	unsigned long long *settled_loads = argument;

	if (loads_and_unloads == info->dlpi_adds + info->dlpi_subs)
		return UPDATE_DONE;
	if (*settled_loads != info->dlpi_adds) {
		*settled_loads = info->dlpi_adds;
		return UPDATE_TOO_EARLY;
	}
	loads_and_unloads = info->dlpi_adds + info->dlpi_subs;
	__atomic_store_n(&updating, true, __ATOMIC_SEQ_CST);
	images.count = 0;
	images.binds_deeply = opening_flags & RTLD_DEEPBIND;
	dl_iterate_phdr(list_image, NULL);
	images.permanent = images.permanent ?: images.count;
	/* libc unloads its own plugins without dlclose. */
	module_forget_unloaded(site_forget);
	release_unloaded();

	size_t count = shared->planning == FTR_PLAN_EVERYTHING ? images.count : 1;

	for (size_t i = 0; i < count; i++)
		plan_request(image_index(&images.items[i]));
	for (size_t i = 0; i < count; i++)
		update_file(&images.items[i]);
	__atomic_store_n(&updating, false, __ATOMIC_RELEASE);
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

static bool is_wanted(void)
{
	if (!session_active() || shared->planning == FTR_PLAN_NOTHING)
		return false;
	return !started || shared->planning == FTR_PLAN_EVERYTHING ||
	       known->changes.has_open_thunks;
}

void plans_update(void)
{
	if (!is_wanted())
		return;

	uint64_t start = clock_now(), mask = kernel_block_signals();
	int saved_errno = errno;

	started = this_thread.in_runtime = true;
	update_when_settled();
	this_thread.in_runtime = false;
	errno = saved_errno;
	kernel_restore_signals(mask);
	thread_record_pause(start);
}

void plans_expect_load(int flags)
{
	opening_flags = flags;
	has_opened = true;
}

/* Only after a dlopen, since this takes a lock that dlsym otherwise does not. */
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
	while (__atomic_load_n(&updating, __ATOMIC_ACQUIRE))
		SYSCALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = FORK_POLL_NS });
}

static void forget_update(void)
{
	updating = false;
}

/* A file's _init calls this: after all new files are relocated, and before their constructors. */
EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
	plans_update();
}

/* A program linked with -pg has its own __gmon_start__, which comes here once. */
EXPORT void __monstartup(unsigned long low, unsigned long high)
{
	if (session_active() && shared->planning == FTR_PLAN_EVERYTHING)
		plans_update();
}

__attribute__((constructor)) static void start_plans(void)
{
	plans_update();
	this_thread.in_runtime = true;
	if (is_wanted())
		pthread_atfork(wait_for_update, NULL, forget_update);
	this_thread.in_runtime = false;
}
