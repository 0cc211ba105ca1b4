#include "record/perf/resolver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"
#include "base/units.h"
#include "base/proc.h"

#define VDSO "[vdso]"
#define ANONYMOUS "[anon]"
#define TRAMPOLINE_AREA "[ftr]"
#define DELETED " (deleted)"
/* Where libmcount.a keeps its code in a static program. */
#define RUNTIME_SECTION "ftr_runtime"
#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)

struct mapped_file {
	uint32_t module; /* for catalog_sampled_module */
	bool is_anonymous;
	uint64_t tracer_start, tracer_end; /* the runtime's code in it */
	uint64_t end; /* of its memory, as an address in the file */
	struct map spots; /* by address */
};

void spots_deinit(struct spots *spots)
{
	vector_each(file, &spots->files)
		map_deinit(&file->spots);
	vector_deinit(&spots->files);
	map_deinit(&spots->file_numbers);
	map_deinit(&spots->numbers);
	vector_each(query, &spots->in_kernel)
		free(query->name);
	vector_deinit(&spots->in_kernel);
	map_deinit(&spots->kernel_numbers);
}

void code_space_deinit(struct code_space *space)
{
	vector_deinit(&space->code);
	vector_deinit(&space->trampoline_areas);
	jit_names_deinit(&space->jit);
	*space = (struct code_space){ 0 };
}

void code_space_inherit(struct code_space *space, const struct code_space *parent)
{
	ranges_copy(&space->code, &parent->code);
	ranges_copy(&space->trampoline_areas, &parent->trampoline_areas);
	space->executable = parent->executable;
}

static struct mapped_file *file_of(const struct spots *spots, uint32_t number)
{
	return &spots->files.items[number - 1];
}

static struct catalog_module *module_of(const struct spots *spots, uint32_t file)
{
	return catalog_sampled_module(spots->catalog, file_of(spots, file)->module);
}

/* Every 64-bit process has the same as ours. */
static struct binary *open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return NULL;
	if (write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) > 0)
		return binary_create(fd, VDSO);
	close(fd);
	return NULL;
}

/* It may have been replaced or deleted, or be in another mount namespace. */
static struct binary *open_mapped(pid_t tid, const struct mapped_code *code, const char *path,
				  const char *build_id)
{
	AUTO_FREE char *rooted = text_format("/proc/%d/root%s", tid, path);
	AUTO_FREE char *executable = text_format("/proc/%d/exe", tid);
	AUTO_FREE char *mapped =
		text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, code->start, code->end);
	const char *const places[] = { path, rooted, executable, mapped };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct stat status;

		if (stat(places[i], &status) || !S_ISREG(status.st_mode) ||
		    (!*build_id && status.st_ino != code->inode))
			continue;

		struct binary *binary = catalog_open_binary(places[i], path, build_id);

		if (binary)
			return binary;
	}
	return NULL;
}

static void find_runtime(struct mapped_file *file, const struct catalog_module *module)
{
	GElf_Phdr segment;

	if (is_tracer_library(module->path) || !strcmp(module->path, TRAMPOLINE_AREA))
		file->tracer_end = UINT64_MAX;
	if (!module->binary || binary_changed(module->binary))
		return;
	for (struct section section = { 0 }; binary_next_section(module->binary, &section);) {
		if (strcmp(section.name, RUNTIME_SECTION) != 0)
			continue;
		file->tracer_start = section.header.sh_addr;
		file->tracer_end = section.header.sh_addr + section.header.sh_size;
	}
	for (int i = 0; gelf_getphdr(module->binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			file->end = segment.p_vaddr + segment.p_memsz;
}

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//",	   "[anon", "[heap]",	     "[stack",
					      "/dev/zero", "/SYSV", "/anon_hugepage" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(path, starts[i]))
			return true;
	return !*path;
}

static uint32_t add_file(struct spots *spots, pid_t tid, const struct mapped_code *code,
			 const char *path)
{
	AUTO_FREE char *build_id = text_hex(code->build_id, code->build_id_size);
	struct binary *binary = NULL;

	if (*path == '/')
		binary = open_mapped(tid, code, path, build_id);
	else if (!strcmp(path, VDSO) && code->start > UINT32_MAX)
		binary = open_vdso();

	struct mapped_file file = {
		.module = catalog_add_sampled_module(spots->catalog, path, build_id, binary),
		/* Compilers that may not write what they run map such a file twice. */
		.is_anonymous =
			!strcmp(path, ANONYMOUS) || (!binary && text_starts_with(path, "/memfd:")),
	};

	find_runtime(&file, catalog_sampled_module(spots->catalog, file.module));
	vector_push(&spots->files, file);
	return (uint32_t)spots->files.count;
}

static uint32_t file_number(struct spots *spots, pid_t tid, const struct mapped_code *code)
{
	bool anonymous = is_anonymous(code->path);
	AUTO_FREE char *path = text_copy(anonymous ? ANONYMOUS : code->path);
	size_t length = strlen(path);

	if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
		path[length -= strlen(DELETED)] = '\0';

	uint64_t identity = *path == '/' ? XXH3_64bits_withSeed(code->build_id, code->build_id_size,
								code->inode) :
					   !anonymous && code->start > UINT32_MAX;
	uint64_t key = XXH3_64bits_withSeed(path, length, identity);
	uint32_t number = map_get(&spots->file_numbers, key);
	const struct binary *known = number ? module_of(spots, number)->binary : NULL;

	if (!number || (known && binary_changed(known)))
		map_put(&spots->file_numbers, key, number = add_file(spots, tid, code, path));
	return number;
}

/* Where address 0 of the file lies, if the mapping holds code; else where its offset 0 does. */
static uint64_t base_of(const struct catalog_module *module, const struct mapped_code *code)
{
	const struct binary *binary = module->binary;
	uint64_t base = code->start - code->offset;
	GElf_Phdr segment;

	for (int i = 0; binary && gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_offset < code->offset + (code->end - code->start) &&
		    code->offset < segment.p_offset + segment.p_filesz)
			return base + segment.p_offset - segment.p_vaddr;
	return base;
}

void spots_map(struct spots *spots, struct code_space *space, pid_t tid,
	       const struct mapped_code *code)
{
	uint32_t file = file_number(spots, tid, code);
	uint64_t base =
		file_of(spots, file)->is_anonymous ? 0 : base_of(module_of(spots, file), code);

	ranges_put(&space->code, (struct range){ code->start, code->end, base, file });
	if (!space->executable && *module_of(spots, file)->path == '/')
		space->executable = file;
}

struct search {
	struct spots *spots;
	struct code_space *space;
	pid_t tid;
	uint64_t address; /* 0 for any */
};

static void map_found(void *context, const struct mapped_code *code)
{
	const struct search *search = context;

	if (!search->address || (search->address >= code->start && search->address < code->end))
		spots_map(search->spots, search->space, search->tid, code);
}

void spots_map_all(struct spots *spots, struct code_space *space, pid_t tid)
{
	proc_each_mapping(tid, map_found, &(struct search){ spots, space, tid, 0 });
}

uint32_t spots_executable(struct spots *spots, const struct code_space *space)
{
	return space->executable ?
		       catalog_module_number(spots->catalog, module_of(spots, space->executable)) :
		       0;
}

/* Frees the name. */
static uint32_t spot_number(struct spots *spots, uint32_t file, struct code_name code,
			    uint64_t address, uint64_t flags)
{
	struct catalog_module *module = module_of(spots, file);
	struct trace_sampled_address spot = {
		.function = catalog_sampled_function(
			spots->catalog, module,
			(struct catalog_code){ code.start, code.size, code.name, code.unit,
					       code.aliases, code.peers }),
		.address = address,
		.flags = flags,
	};
	uint64_t key = XXH3_64bits(&spot, sizeof(spot));

	free(code.name);
	if (!map_get(&spots->numbers, key))
		map_put(&spots->numbers, key, catalog_add_spot(spots->catalog, module, &spot));
	return map_get(&spots->numbers, key);
}

/* One spot for all of something that no file holds. */
static uint32_t whole_address(struct spots *spots, const char *path, const char *name,
			      uint64_t flags)
{
	return spot_number(spots, file_number(spots, 0, &(struct mapped_code){ .path = path }),
			   (struct code_name){ .name = text_copy(name), .unit = "" }, 0, flags);
}

static uint32_t spot_in_file(struct spots *spots, uint32_t number, uint64_t address, bool is_stub)
{
	struct mapped_file *file = file_of(spots, number);
	bool is_tracer = is_stub || (address >= file->tracer_start && address < file->tracer_end);

	if (!map_get(&file->spots, address)) {
		struct code_name code =
			is_stub ? (struct code_name){ .name = text_copy("[stubs]"), .unit = "" } :
				  code_name_in_file(module_of(spots, number), address);

		map_put(&file->spots, address,
			spot_number(spots, number, code, is_stub ? 0 : address,
				    is_tracer ? ADDRESS_IN_TRACER : 0));
	}
	return map_get(&file->spots, address);
}

/* The runtime moves stubs and thunks into its zero-filled data, and the kernel reports no moves. */
static bool is_stub(const struct spots *spots, const struct range *before, uint64_t address)
{
	return before && address >= before->end && file_of(spots, before->owner)->tracer_end &&
	       address - before->base < file_of(spots, before->owner)->end;
}

static uint32_t user_address(struct spots *spots, struct code_space *space,
			     const struct news *sample)
{
	const uint64_t address = sample->sample.address;
	const struct range *range = ranges_before(&space->code, address);

	if (is_stub(spots, range, address))
		return spot_in_file(spots, range->owner, address - range->base, true);
	/* Its record was lost, or it has been moved. */
	if ((!range || address >= range->end) && address &&
	    sample->time >= space->searched_at + SEARCH_INTERVAL_NS) {
		space->searched_at = sample->time;
		proc_each_mapping(sample->tid, map_found,
				  &(struct search){ spots, space, sample->tid, address });
	}
	range = ranges_find(&space->code, address);
	if (!range)
		return whole_address(spots, UNKNOWN_CODE, UNKNOWN_CODE, 0);
	if (!file_of(spots, range->owner)->is_anonymous)
		return spot_in_file(spots, range->owner, address - range->base, false);
	if (ranges_find(&space->trampoline_areas, address))
		return whole_address(spots, TRAMPOLINE_AREA, "[trampolines]", ADDRESS_IN_TRACER);

	struct code_name code = code_name_in_jit(&space->jit, sample->pid, address, sample->time);

	/* There is nothing to annotate, and such addresses are without number. */
	return spot_number(spots, range->owner, code, code.start, 0);
}

struct catalog_module *spots_kernel_module(struct spots *spots)
{
	return module_of(spots,
			 file_number(spots, 0, &(struct mapped_code){ .path = KERNEL_MODULE }));
}

/* It has no address, since a trace may be read by those who must not know the kernel's. */
static struct trace_sampled_address kernel_record(struct spots *spots, const char *name)
{
	struct catalog_code code = { .name = name, .unit = "" };

	return (struct trace_sampled_address){
		catalog_sampled_function(spots->catalog, spots_kernel_module(spots), code),
		.flags = ADDRESS_IN_KERNEL
	};
}

static uint32_t kernel_address(struct spots *spots, uint64_t address)
{
	uint32_t number = map_get(&spots->kernel_numbers, address);

	if (!number) {
		struct trace_sampled_address spot = kernel_record(spots, KERNEL_MODULE);

		number = catalog_add_spot(spots->catalog, spots_kernel_module(spots), &spot);
		map_put(&spots->kernel_numbers, address, number);
		vector_push(&spots->in_kernel, (struct kernel_query){ address, .spot = number });
	}
	return number;
}

static bool is_tracers(const struct spots *spots, const struct code_space *space, uint64_t address)
{
	const struct range *range = ranges_find(&space->code, address);

	if (is_stub(spots, ranges_before(&space->code, address), address) ||
	    ranges_find(&space->trampoline_areas, address))
		return true;
	return range && address - range->base >= file_of(spots, range->owner)->tracer_start &&
	       address - range->base < file_of(spots, range->owner)->tracer_end;
}

uint32_t spots_find(struct spots *spots, struct code_space *space, const struct news *sample)
{
	const uint64_t address = sample->sample.address;
	/* Of a fault, what matters is the code that handed the kernel that memory. */
	const bool is_fault = spots->counters->items[sample->sample.counter - 1].kind->is_rare;

	if (!sample->sample.kernel_address || is_tracers(spots, space, address) ||
	    (is_fault && ranges_find(&space->code, address)))
		return user_address(spots, space, sample);
	return kernel_address(spots, sample->sample.kernel_address);
}

void spots_name_kernel(struct spots *spots)
{
	kernel_names_find(&spots->in_kernel);
	vector_each(query, &spots->in_kernel) {
		if (!query->name)
			continue;

		struct trace_sampled_address spot = kernel_record(spots, query->name);

		trace_writer_replace(spots->catalog->writer, BLOCK_SAMPLED_ADDRESSES, query->spot,
				     &spot);
	}
}
