#include "system/link_map.h"

#include <sys/auxv.h>

#include "system/bytes.h"
#include "system/kernel.h"

/* A walk starts again only when another thread unloads the very file that it has reached. */
#define MAX_WALKS 100
/* No code model puts a dynamic section further from its file's start. */
#define MAX_FILE_SPAN (1ULL << 32)

static bool holds(const struct loaded_file *file, uintptr_t address)
{
	return address >= file->start && address < file->end;
}

static void add_segment(struct loaded_file *file, const ElfW(Phdr) *segment)
{
	uintptr_t start = file->bias + segment->p_vaddr;

	if (segment->p_type == PT_DYNAMIC)
		file->dynamic = (const ElfW(Dyn) *)start;
	if (segment->p_type != PT_LOAD)
		return;
	if (!file->end)
		file->start = start & -arch_page_size();
	file->end = start + segment->p_memsz;
}

/* The loader would give each segment of an executable that has holes as a file of its own. */
static struct loaded_file describe_executable(void)
{
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
	const size_t count = getauxval(AT_PHNUM);
	struct loaded_file file = { .name = "" };

	/*
	 * PT_PHDR comes first, and wins. A static program may lack it, but begins with its headers.
	 */
	for (size_t i = count; i--;)
		if (segments[i].p_type == PT_PHDR)
			file.bias = (uintptr_t)segments - segments[i].p_vaddr;
		else if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
			file.bias = ((uintptr_t)segments & -arch_page_size()) - segments[i].p_vaddr;
	for (size_t i = 0; i < count; i++)
		add_segment(&file, &segments[i]);
	return file;
}

/* Returns false unless the ELF header at that address belongs to the map's file. */
static bool describe_by_header(const struct link_map *map, uintptr_t address,
			       struct loaded_file *file)
{
	ElfW(Ehdr) header = { 0 };
	ElfW(Phdr) segment = { 0 };

	*file = (struct loaded_file){ .bias = map->l_addr, .name = map->l_name };
	if (!kernel_read(&header, address, sizeof(header)) ||
	    !bytes_equal(header.e_ident, ELFMAG, SELFMAG))
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (!kernel_read(&segment, address + header.e_phoff + i * sizeof(segment),
				 sizeof(segment)))
			return false;
		add_segment(file, &segment);
	}
	return file->dynamic == map->l_ld;
}

/* Nearly every library is linked at address 0, which puts its header at its bias. */
static bool describe_library(const struct link_map *map, struct loaded_file *file)
{
	const uintptr_t dynamic = (uintptr_t)map->l_ld & -arch_page_size();

	if (describe_by_header(map, map->l_addr, file))
		return true;
	/* The search ends at once if the file has just been unloaded. */
	for (uintptr_t back = 0; back < MAX_FILE_SPAN && kernel_can_read(map->l_ld);
	     back += arch_page_size())
		if (describe_by_header(map, dynamic - back, file))
			return true;
	return false;
}

enum walk_result {
	WALK_FOUND,
	WALK_NOT_FOUND,
	WALK_DISTURBED,
};

/*
 * dl_iterate_phdr would take a lock, which may never be released in a forked child. Without the
 * lock any entry may be freed, so each is copied by the kernel, and trusted if it is still linked.
 */
static enum walk_result walk(uintptr_t address, struct loaded_file *file)
{
	struct link_map *previous = NULL, *linked = NULL, map = { 0 };

	for (struct link_map *entry = _r_debug.r_map; entry; previous = entry, entry = map.l_next) {
		if (!kernel_read(&map, (uintptr_t)entry, sizeof(map)) || map.l_prev != previous)
			return WALK_DISTURBED;
		/* The first is the executable. */
		if (!previous)
			continue;
		if (!kernel_read(&linked, (uintptr_t)&previous->l_next, sizeof(uintptr_t)) ||
		    linked != entry)
			return WALK_DISTURBED;
		if (describe_library(&map, file) && holds(file, address))
			return WALK_FOUND;
	}
	return WALK_NOT_FOUND;
}

static bool ask_loader(uintptr_t address, struct loaded_file *file)
{
	struct dl_find_object object;

	if (_dl_find_object((void *)address, &object))
		return false;
	*file = (struct loaded_file){ (uintptr_t)object.dlfo_map_start,
				      (uintptr_t)object.dlfo_map_end, object.dlfo_link_map->l_addr,
				      object.dlfo_link_map->l_ld, object.dlfo_link_map->l_name };
	return true;
}

bool link_map_find(uintptr_t address, struct loaded_file *file)
{
	enum walk_result result = WALK_DISTURBED;

	*file = describe_executable();
	if (holds(file, address))
		return true;
	if (_dl_find_object)
		return ask_loader(address, file);
	for (int walks = 0; walks < MAX_WALKS && result == WALK_DISTURBED; walks++)
		result = walk(address, file);
	return result == WALK_FOUND;
}
