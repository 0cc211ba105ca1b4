#include "record/attach/target.h"

#include <errno.h>
#include <fcntl.h>
#include <ftr/protocol.h>
#include <gnu/lib-names.h>
#include <unistd.h>

#include "base/order.h"
#include "base/text.h"
#include "record/launch/launch.h"
#include "record/symbolize/mapped_file.h"
#include "symbols/imports.h"
#include "trace/records.h"

/* This much of a file holds its build id. */
#define HEAD_SIZE 1024

bool target_init(struct target *target, pid_t pid)
{
	*target = (struct target){ pid, proc_living_thread(pid), .memory = -1 };
	errno = ESRCH;
	if (!target->tid)
		return false;

	AUTO_FREE char *path = text_format("/proc/%d/mem", target->tid);

	target->memory = open(path, O_RDWR | O_CLOEXEC);
	if (target->memory < 0)
		return false;
	target_refresh(target);
	return true;
}

static void forget_pages(struct target *target)
{
	vector_each(page, &target->pages)
		free(*page);
	keyed_deinit(&target->pages);
}

static void forget_files(struct target *target)
{
	vector_each(file, &target->files) {
		free(file->path);
		binary_destroy(file->binary);
	}
	vector_deinit(&target->files);
}

void target_deinit(struct target *target)
{
	forget_pages(target);
	forget_files(target);
	proc_maps_deinit(&target->maps);
	if (target->memory >= 0)
		close(target->memory);
	*target = (struct target){ .memory = -1 };
}

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t size)
{
	return pread(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* No process has this address, so only one that has lost its memory reads it without an error. */
bool target_is_there(const struct target *target)
{
	char byte;

	return pread(target->memory, &byte, 1, INT64_MAX - 1);
}

/* The process may have it by a name that leads nowhere, so it is compared with our own. */
static struct binary *open_ours(const uint8_t head[HEAD_SIZE], const char *name)
{
	AUTO_FREE char *small = text_format(SMALL_RUNTIME_FOLDER "%s", name);
	const char *const names[] = { name, small };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *path = launch_look_for_library(names[i]);
		struct binary *binary = path ? binary_open(path) : NULL;
		const uint8_t *ours = binary ? binary_bytes(binary, 0, HEAD_SIZE) : NULL;

		if (ours && !memcmp(ours, head, HEAD_SIZE))
			return binary;
		binary_destroy(binary);
	}
	return NULL;
}

static enum file_role role_of(const struct target_file *file)
{
	if (is_tracer_library(file->path))
		return text_ends_with(file->path, PYTHON_RUNTIME) ? FILE_PYTHON_RUNTIME :
								    FILE_RUNTIME;
	if (!strcmp(file->path, VDSO))
		return FILE_VDSO;
	if (!file->binary)
		return FILE_PLAIN;
	if (binary_names(file->binary, DT_SONAME, LD_SO))
		return FILE_LOADER;
	if (binary_names(file->binary, DT_SONAME, LIBC_SO))
		return FILE_LIBC;
	return export_entry(file->binary, "malloc") ? FILE_ALLOCATOR : FILE_PLAIN;
}

static struct target_file open_file(const struct target *target, const struct mapped_code *first,
				    const struct mapped_code *code)
{
	struct target_file file = { first->start, code->end, .inode = first->inode,
				    .path = mapped_file_path(first) };
	uint8_t head[HEAD_SIZE] = { 0 };
	GElf_Phdr segment;

	target_read(target, file.start, head, sizeof(head));
	file.binary = is_tracer_library(file.path) ? open_ours(head, text_basename(file.path)) :
		      first->inode ? mapped_file_search(target->tid, first, file.path, "") :
				     mapped_file_open_vdso();
	file.role = role_of(&file);
	if (!file.binary)
		return file;
	file.bias = file.start - (file.binary->loads.items->address & -(uint64_t)FTR_PAGE);
	for (int i = 0; gelf_getphdr(file.binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			file.end = file.bias + segment.p_vaddr + segment.p_memsz;
	return file;
}

static struct target_file take_known(struct target *target, const struct mapped_code *first)
{
	struct target_file *known = target_file_at(target, first->start), taken = { 0 };

	if (known && known->start == first->start && known->inode == first->inode) {
		taken = *known;
		known->path = NULL;
		known->binary = NULL;
	}
	return taken;
}

void target_refresh(struct target *target)
{
	const uint64_t entry = proc_entry_point(target->tid);
	const struct mapped_code *first = NULL;
	typeof(target->files) files = { 0 };

	proc_maps_deinit(&target->maps);
	target->maps = proc_maps(target->tid);
	vector_each(code, &target->maps.all) {
		if (!code->offset && (code->inode || !strcmp(code->path, VDSO)) &&
		    !(first && code->inode && first->inode == code->inode))
			first = code;
		if (!code->is_executable || !first || first->inode != code->inode)
			continue;

		struct target_file file = take_known(target, first);

		file = file.path ? file : open_file(target, first, code);
		file.is_executable = entry >= file.start && entry < file.end;
		vector_push(&files, file);
		first = NULL;
	}
	forget_files(target);
	target->files = files;
}

struct target_file *target_file_at(const struct target *target, uint64_t address)
{
	const size_t count = vector_count_leading(file, &target->files, file->start <= address);

	return count && address < target->files.items[count - 1].end ?
		       &target->files.items[count - 1] :
		       NULL;
}

/* Of the copies that dlmopen makes, the first to be loaded lies highest. */
struct target_file *target_file_as(const struct target *target, enum file_role role)
{
	struct target_file *found = NULL;

	vector_each(file, &target->files)
		found = file->role == role ? file : found;
	return found;
}

struct target_file *target_executable(const struct target *target)
{
	vector_each(file, &target->files)
		if (file->is_executable)
			return file;
	return NULL;
}

const struct mapped_code *target_mapping_at(const struct target *target, uint64_t address)
{
	vector_each(mapping, &target->maps.all)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

uint64_t target_export(const struct target_file *file, const char *name)
{
	const uint64_t address = file && file->binary ? export_address(file->binary, name) : 0;

	return address ? file->bias + address : 0;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	struct target *target = context;
	const uint64_t offset = address % FTR_PAGE;

	if (offset > FTR_PAGE - sizeof(*word))
		return target_read(target, address, word, sizeof(*word));

	const bool is_new = !map_get(&target->pages.numbers, address - offset);
	uint8_t **page = keyed_get(&target->pages, address - offset);

	if (is_new && !target_read(target, address - offset, *page = NEW_ARRAY(uint8_t, FTR_PAGE),
				   FTR_PAGE)) {
		free(*page);
		*page = NULL;
	}
	if (*page)
		memcpy(word, *page + offset, sizeof(*word));
	return *page;
}

static struct located_code locate(void *context, uint64_t address)
{
	const struct target_file *file = target_file_at(context, address);

	return file ? (struct located_code){ file->binary, file->bias } :
		      (struct located_code){ 0 };
}

struct stack_walk target_walk(struct target *target)
{
	forget_pages(target);
	return (struct stack_walk){ read_word, locate, .context = target };
}
