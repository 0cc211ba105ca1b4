#include "plan/trampoline_area.h"

#include "edits.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"
#include "site/site.h"
#include "system/bytes.h"
#include "system/kernel.h"
#include "system/table.h"

#define PLACEMENT_STEP (8 << 20)

typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_displacement;
typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_word;

static struct trampoline_area *areas;
static size_t areas_used;

/* The end of the code, or of the data that moved instructions name. Large arrays lie beyond it. */
static uintptr_t find_far_end(const struct image *image, const struct ftr_plan *plan)
{
	const struct ftr_fixup *fixups = ftr_plan_fixups(plan);
	uintptr_t end = image->code_end;

	for (const struct ftr_fixup *fixup = fixups; fixup < fixups + plan->fixups; fixup++) {
		if (!ARCH_TRAMPOLINES_REACH_DATA || fixup->kind != FTR_FIXUP_DISPLACEMENT)
			continue;

		const uint32_t displacement =
			*(const unaligned_displacement *)((const char *)ftr_plan_trampoline_area(
								  plan) +
							  fixup->offset);
		const uintptr_t target = image->bias + (uint32_t)(fixup->offset + displacement);

		end = target > end && target < image->end ? target : end;
	}
	return end;
}

static uint8_t *map_if_near(const struct image *image, uintptr_t far_end, uintptr_t hint,
			    size_t size)
{
	uintptr_t start = (uintptr_t)SYSCALL(SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (kernel_failed((long)start))
		return NULL;
	if (start < image->start ? far_end - start < ARCH_REACH :
				   start + size - image->start < ARCH_REACH)
		return (uint8_t *)start;
	kernel_free((void *)start, size);
	return NULL;
}

/*
 * Tries below the file first. Above the file it starts as far off as it can, since a heap may be
 * growing there.
 */
static uint8_t *map_near(const struct image *image, uintptr_t far_end, size_t size)
{
	uintptr_t base = image->start & -arch_page_size();
	uint8_t *start = NULL;

	for (uintptr_t gap = size; !start && gap < base && gap < ARCH_REACH; gap += PLACEMENT_STEP)
		start = map_if_near(image, far_end, base - gap, size);
	for (uintptr_t gap = size + arch_page_size(); !start && gap < ARCH_REACH;
	     gap += PLACEMENT_STEP)
		start = map_if_near(image, far_end, base + ARCH_REACH - gap, size);
	return start;
}

static void fill(uint8_t *start, const struct image *image, const struct ftr_plan *plan)
{
	const uint64_t *words = ftr_plan_trampoline_area(plan);
	const struct ftr_fixup *fixups = ftr_plan_fixups(plan);

	for (size_t i = 0, count = plan->trampoline_area_size / sizeof(*words); i < count; i++)
		((unaligned_word *)start)[i] = words[i];
	for (const struct ftr_fixup *fixup = fixups; fixup < fixups + plan->fixups; fixup++) {
		void *word = start + fixup->offset;

		if (fixup->kind == FTR_FIXUP_DISPLACEMENT)
			*(unaligned_displacement *)word = arch_move_target(
				*(unaligned_displacement *)word, image->bias - (uintptr_t)start);
		else if (fixup->kind == FTR_FIXUP_ADDRESS)
			*(unaligned_word *)word += image->bias;
		else if (fixup->kind == FTR_FIXUP_TOGGLES)
			*(unaligned_word *)word = (uintptr_t)&toggle_page.bytes[SHARED_TOGGLES];
		else if (fixup->kind == FTR_FIXUP_COUNTS)
			*(unaligned_displacement *)word =
				(uint32_t)((char *)&own_thread.counts -
					   (char *)__builtin_thread_pointer());
		else
			*(unaligned_word *)word = (uintptr_t)planned_hook;
	}
}

struct trampoline_area *trampoline_area_create(const struct image *image,
					       const struct ftr_plan *plan)
{
	size_t index = 0, size = align_up(plan->trampoline_area_size, arch_page_size());
	const size_t cells = align_up(plan->count_cells * sizeof(uint64_t), arch_page_size());

	areas = areas ?: table_take(MAX_IMAGES * sizeof(*areas));
	if (!areas)
		return NULL;
	while (index < areas_used && areas[index].start)
		index++;

	uint8_t *start = index < MAX_IMAGES ?
				 map_near(image, find_far_end(image, plan), cells + size) :
				 NULL;

	if (!start)
		return NULL;
	start += cells;
	fill(start, image, plan);

	struct trampoline_area *area = &areas[index];

	area->size = size;
	area->count_cells_size = cells;
	area->has_code = plan->flags & FTR_PLAN_TRAMPOLINE_AREA_HAS_CODE;
	area->unwind_table = plan->unwind_table ? start + plan->unwind_table : NULL;
	area->file = image->start;
	__atomic_store_n(&area->start, start, __ATOMIC_RELEASE);
	if (index == areas_used)
		__atomic_store_n(&areas_used, index + 1, __ATOMIC_RELEASE);
	return area;
}

bool trampoline_area_seal(const struct trampoline_area *area)
{
	struct ftr_span span = { (uintptr_t)area->start, area->size };

	if (area->has_code)
		__builtin___clear_cache((char *)area->start, (char *)area->start + area->size);
	if (area->has_code && shared->is_sampled && !session_is_pending)
		process_notify(
			&(struct notice){ .kind = FTR_NOTICE_TRAMPOLINE_AREA, .span = &span });
	return !SYSCALL(SYS_mprotect, area->start, area->size,
			PROT_READ | (area->has_code ? PROT_EXEC : 0));
}

void trampoline_area_destroy(struct trampoline_area *area)
{
	if (!area)
		return;

	uint8_t *start = __atomic_exchange_n(&area->start, NULL, __ATOMIC_SEQ_CST);

	if (area->unwind_table)
		site_forget((uintptr_t)start, (uintptr_t)start + area->size);
	kernel_free(start - area->count_cells_size, area->count_cells_size + area->size);
}

/* The trampoline area whose trampolines hold the address, or NULL. */
static const struct trampoline_area *area_at(uintptr_t address)
{
	size_t used = __atomic_load_n(&areas_used, __ATOMIC_ACQUIRE);

	for (size_t i = 0; i < used; i++) {
		const struct trampoline_area *area = &areas[i];
		uintptr_t start = (uintptr_t)__atomic_load_n(&area->start, __ATOMIC_ACQUIRE);

		if (start && address - start < area->size && area->unwind_table)
			return area;
	}
	return NULL;
}

int trampoline_area_find_object(void *address, struct dl_find_object *result)
{
	if (!_dl_find_object(address, result))
		return 0;

	const struct trampoline_area *area = area_at((uintptr_t)address);

	if (!area || _dl_find_object((void *)area->file, result))
		return -1;
	result->dlfo_map_start = area->start;
	result->dlfo_map_end = area->start + area->size;
	result->dlfo_eh_frame = area->unwind_table;
	return 0;
}

/*
 * An unwinder's request holds the address that it looks for: in the first word for libgcc, and in
 * the third for LLVM. Other code that lists the files must not be shown a trampoline area.
 */
static const struct trampoline_area *area_sought(const void *request)
{
	const struct trampoline_area *area = NULL;

	for (const unaligned_word *word = request, *end = word + 3;
	     word < end && !area && kernel_can_read(word); word++)
		area = area_at(*word);
	return area;
}

int trampoline_area_iterate(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
			    void *data)
{
	const int result = dl_iterate_phdr(visit, data);
	const struct trampoline_area *area = result || !data ? NULL : area_sought(data);

	if (!area)
		return result;

	const size_t table = (size_t)((uint8_t *)area->unwind_table - area->start);
	const ElfW(Phdr) segments[] = {
		{ PT_LOAD, PF_R | PF_X, .p_memsz = area->size },
		{ PT_GNU_EH_FRAME, PF_R, .p_vaddr = table, .p_memsz = area->size - table },
	};
	struct dl_phdr_info info = { (uintptr_t)area->start, "", segments, .dlpi_phnum = 2 };

	/* Without the counts of loads, an unwinder keeps no pointer to the segments. */
	return visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), data);
}
