#include "trampoline_area.h"

#include "bytes.h"
#include "edits.h"
#include "kernel.h"
#include "process.h"
#include "session.h"
#include "site.h"
#include "table.h"

#define PLACEMENT_STEP (8 << 20)

typedef uint32_t __attribute__((aligned(1), may_alias)) loose_displacement;
typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;

static struct trampoline_area *trampoline_areas;
static size_t trampoline_areas_used;

/* The end of the code, or of the data that moved instructions name. Large arrays lie beyond it. */
static uintptr_t find_far_end(const struct image *image, const struct ftr_plan *plan)
{
	const struct ftr_fixup *fixups = ftr_plan_fixups(plan);
	uintptr_t end = image->code_end;

	for (const struct ftr_fixup *fixup = fixups; fixup < fixups + plan->fixups; fixup++) {
		if (!ARCH_TRAMPOLINE_AREA_REACHES_DATA || fixup->kind != FTR_FIXUP_DISPLACEMENT)
			continue;

		const uint32_t displacement =
			*(const loose_displacement *)((const char *)ftr_plan_trampoline_area(plan) +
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
		((loose_word *)start)[i] = words[i];
	for (const struct ftr_fixup *fixup = fixups; fixup < fixups + plan->fixups; fixup++) {
		void *word = start + fixup->offset;

		if (fixup->kind == FTR_FIXUP_DISPLACEMENT)
			*(loose_displacement *)word = arch_lengthen(*(loose_displacement *)word,
								    image->bias - (uintptr_t)start);
		else if (fixup->kind == FTR_FIXUP_ADDRESS)
			*(loose_word *)word += image->bias;
		else
			*(loose_word *)word = (uintptr_t)planned_hook;
	}
}

struct trampoline_area *trampoline_area_create(const struct image *image,
					       const struct ftr_plan *plan)
{
	size_t index = 0, size = align_up(plan->trampoline_area_size, arch_page_size());

	trampoline_areas = trampoline_areas ?: table_take(MAX_IMAGES * sizeof(*trampoline_areas));
	if (!trampoline_areas)
		return NULL;
	while (index < trampoline_areas_used && trampoline_areas[index].start)
		index++;

	uint8_t *start =
		index < MAX_IMAGES ? map_near(image, find_far_end(image, plan), size) : NULL;

	if (!start)
		return NULL;
	fill(start, image, plan);

	struct trampoline_area *trampoline_area = &trampoline_areas[index];

	trampoline_area->size = size;
	trampoline_area->has_code = plan->flags & FTR_PLAN_TRAMPOLINE_AREA_HAS_CODE;
	trampoline_area->unwind_table = plan->unwind_table ? start + plan->unwind_table : NULL;
	trampoline_area->file = image->start;
	__atomic_store_n(&trampoline_area->start, start, __ATOMIC_RELEASE);
	if (index == trampoline_areas_used)
		__atomic_store_n(&trampoline_areas_used, index + 1, __ATOMIC_RELEASE);
	return trampoline_area;
}

bool trampoline_area_seal(const struct trampoline_area *trampoline_area)
{
	struct ftr_span span = { (uintptr_t)trampoline_area->start, trampoline_area->size };

	if (trampoline_area->has_code)
		__builtin___clear_cache((char *)trampoline_area->start,
					(char *)trampoline_area->start + trampoline_area->size);
	if (trampoline_area->has_code && shared->is_sampled)
		process_notify(
			&(struct notice){ .kind = FTR_NOTICE_TRAMPOLINE_AREA, .span = &span });
	return !SYSCALL(SYS_mprotect, trampoline_area->start, trampoline_area->size,
			PROT_READ | (trampoline_area->has_code ? PROT_EXEC : 0));
}

void trampoline_area_destroy(struct trampoline_area *trampoline_area)
{
	if (!trampoline_area)
		return;

	uint8_t *start = __atomic_exchange_n(&trampoline_area->start, NULL, __ATOMIC_SEQ_CST);

	if (trampoline_area->unwind_table)
		site_forget((uintptr_t)start, (uintptr_t)start + trampoline_area->size);
	kernel_free(start, trampoline_area->size);
}

/* The trampoline area whose trampolines hold the address, or NULL. */
static const struct trampoline_area *trampoline_area_at(uintptr_t address)
{
	size_t used = __atomic_load_n(&trampoline_areas_used, __ATOMIC_ACQUIRE);

	for (size_t i = 0; i < used; i++) {
		const struct trampoline_area *trampoline_area = &trampoline_areas[i];
		uintptr_t start =
			(uintptr_t)__atomic_load_n(&trampoline_area->start, __ATOMIC_ACQUIRE);

		if (start && address - start < trampoline_area->size &&
		    trampoline_area->unwind_table)
			return trampoline_area;
	}
	return NULL;
}

int trampoline_area_find_object(void *address, struct dl_find_object *result)
{
	if (!_dl_find_object(address, result))
		return 0;

	const struct trampoline_area *trampoline_area = trampoline_area_at((uintptr_t)address);

	if (!trampoline_area || _dl_find_object((void *)trampoline_area->file, result))
		return -1;
	result->dlfo_map_start = trampoline_area->start;
	result->dlfo_map_end = trampoline_area->start + trampoline_area->size;
	result->dlfo_eh_frame = trampoline_area->unwind_table;
	return 0;
}

/*
 * An unwinder's request holds the address that it looks for: in the first word for libgcc, and in
 * the third for LLVM. Other code that lists the files must not be shown a trampoline area.
 */
static const struct trampoline_area *trampoline_area_sought(const void *request)
{
	const struct trampoline_area *trampoline_area = NULL;

	for (const loose_word *word = request, *end = word + 3;
	     word < end && !trampoline_area && kernel_can_read(word); word++)
		trampoline_area = trampoline_area_at(*word);
	return trampoline_area;
}

int trampoline_area_iterate(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
			    void *data)
{
	const int result = dl_iterate_phdr(visit, data);
	const struct trampoline_area *trampoline_area =
		result || !data ? NULL : trampoline_area_sought(data);

	if (!trampoline_area)
		return result;

	const size_t table =
		(size_t)((uint8_t *)trampoline_area->unwind_table - trampoline_area->start);
	const ElfW(Phdr) segments[] = {
		{ PT_LOAD, PF_R | PF_X, .p_memsz = trampoline_area->size },
		{ PT_GNU_EH_FRAME, PF_R, .p_vaddr = table,
		  .p_memsz = trampoline_area->size - table },
	};
	struct dl_phdr_info info = { (uintptr_t)trampoline_area->start, "", segments,
				     .dlpi_phnum = 2 };

	/* Without the counts of loads, an unwinder keeps no pointer to the segments. */
	return visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), data);
}
