#include "plans.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/gmon.h>

#include "apply.h"
#include "kernel.h"
#include "session.h"
#include "site.h"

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

static bool started;

static int list_image(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct image *image = &images.items[images.count];
	struct dl_find_object object;

	image_init(image, info);
	/* Another thread is still relocating it, so look again next time. */
	if (_dl_find_object((void *)image->start, &object))
		loads_and_unloads = 0;
	else if (!image_holds(image, getauxval(AT_SYSINFO_EHDR)))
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

/* Where to note the file, or NULL if it is known already. */
static struct known_file *entry_for_new(const struct image *image)
{
	struct known_file *unused = &known[known_count];

	for (struct known_file *file = known; file < known + known_count; file++) {
		if (file->start == image->start)
			return NULL;
		unused = file->start ? unused : file;
	}
	return unused;
}

static void apply_if_new(struct image *image)
{
	struct known_file *file = entry_for_new(image);

	if (!file)
		return;
	known_count += file == &known[known_count];
	file->start = image->start;
	file->module = module_find(image->start).index;

	const struct ftr_plan *plan = plan_await(image);

	if (!plan)
		return;
	if (image == images.items)
		program_is_traced = plan->flags & FTR_PLAN_TRACED;
	plan_apply(&(struct application){ .images = &images,
					  .image = image,
					  .plan = plan,
					  .changes = &file->changes,
					  .program_is_traced = program_is_traced });
}

static int update_locked(struct dl_phdr_info *info, size_t size, void *unused)
{
	if (loads_and_unloads == info->dlpi_adds + info->dlpi_subs)
		return 1;
	loads_and_unloads = info->dlpi_adds + info->dlpi_subs;
	images.count = 0;
	dl_iterate_phdr(list_image, NULL);
	images.permanent = images.permanent ?: images.count;
	/* libc unloads its own plugins without dlclose. */
	module_forget_unloaded(site_forget);
	release_unloaded();

	size_t count = shared->planning == FTR_PLAN_EVERYTHING ? images.count : 1;

	for (size_t i = 0; i < count; i++)
		plan_request(&images.items[i]);
	for (size_t i = 0; i < count; i++)
		apply_if_new(&images.items[i]);
	return 1;
}

void plans_update(void)
{
	if (!session_active() || shared->planning == FTR_PLAN_NOTHING ||
	    (started && shared->planning != FTR_PLAN_EVERYTHING))
		return;

	uint64_t mask = kernel_block_signals();
	int saved_errno = errno;

	started = true;
	dl_iterate_phdr(update_locked, NULL);
	errno = saved_errno;
	kernel_restore_signals(mask);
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
}
