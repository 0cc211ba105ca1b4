#include "plan/image.h"

#include <sys/auxv.h>

#include "edits.h"
#include "system/bytes.h"
#include "system/kernel.h"

#define PAGE_OF(address) ((address) & -arch_page_size())

void image_init(struct image *image, const struct dl_phdr_info *info)
{
	*image = (struct image){ .bias = info->dlpi_addr,
				 .path = info->dlpi_name,
				 .segments = info->dlpi_phdr,
				 .segment_count = info->dlpi_phnum };
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uintptr_t start = image->bias + segment->p_vaddr;

		if (segment->p_type == PT_LOAD) {
			image->start = image->start ?: start;
			image->end = start + segment->p_memsz;
			image->code_end = segment->p_flags & PF_X ? image->end : image->code_end;
		} else if (segment->p_type == PT_GNU_PROPERTY) {
			image->properties = (const ElfW(Nhdr) *)start;
		} else if (segment->p_type == PT_DYNAMIC) {
			symbol_table_init(&image->symbols, (const ElfW(Dyn) *)start, image->bias);
		}
	}
}

uint32_t image_index(const struct image *image)
{
	/*
	 * The kernel gives no AT_BASE if the loader was run as the program. Otherwise _r_debug is
	 * avoided, since it may be stale.
	 */
	if (module_is_ours(image->start) ||
	    image_holds(image, getauxval(AT_BASE) ?: _r_debug.r_brk))
		return 0;
	return module_find(image->start).index;
}

void *image_bytes(const struct image *image, uint64_t address, size_t size)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uint64_t within = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
		    within < segment->p_memsz && size <= segment->p_memsz - within)
			return (void *)(image->bias + address);
	}
	return NULL;
}

struct pages {
	uintptr_t start, size;
	int protection;
};

static int code_protection(const struct image *image)
{
	return PROT_EXEC | (image->properties ? arch_code_guards(image->properties) : 0);
}

/* The pages that the loader has made read-only on behalf of a segment. */
static struct pages guarded_pages(const struct image *image, const ElfW(Phdr) *segment)
{
	uintptr_t start = image->bias + segment->p_vaddr, end = start + segment->p_memsz;

	if (segment->p_type == PT_GNU_RELRO)
		return (struct pages){ PAGE_OF(start), PAGE_OF(end) - PAGE_OF(start), PROT_READ };
	if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
		return (struct pages){ 0 };
	return (struct pages){ PAGE_OF(start), PAGE_OF(end + arch_page_size() - 1) - PAGE_OF(start),
			       PROT_READ | (segment->p_flags & PF_X ? code_protection(image) : 0) };
}

bool image_unprotect(struct image *image, const void *bytes)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		struct pages pages = guarded_pages(image, &image->segments[i]);

		if ((uintptr_t)bytes - pages.start >= pages.size)
			continue;
		if (i >= 64)
			return false;
		/*
		 * Code stays executable meanwhile, since a policy that forbids writable code would
		 * not make it executable again.
		 */
		if (!(image->unprotected >> i & 1) &&
		    SYSCALL(SYS_mprotect, pages.start, pages.size, pages.protection | PROT_WRITE))
			return false;
		image->unprotected |= 1ULL << i;
	}
	return true;
}

void image_protect(struct image *image)
{
	for (; image->unprotected; image->unprotected &= image->unprotected - 1) {
		struct pages pages =
			guarded_pages(image, &image->segments[__builtin_ctzll(image->unprotected)]);

		SYSCALL(SYS_mprotect, pages.start, pages.size, pages.protection);
	}
}

bool image_needs(const struct image *image, const struct image *other)
{
	const char *name = other->path;

	for (const char *at = name; *at; at++)
		name = *at == '/' ? at + 1 : name;
	for (const ElfW(Dyn) *entry = image->symbols.dynamic; entry && entry->d_tag != DT_NULL;
	     entry++) {
		const char *needed = image->symbols.strings + entry->d_un.d_val;

		if (entry->d_tag == DT_NEEDED &&
		    (text_equal(needed, name) || text_equal(needed, other->path)))
			return true;
	}
	return false;
}
