#include "record/perf/resolver.h"

#include <xxhash.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/symbolize/mapped_file.h"
#include "symbols/coverage.h"

#define ANONYMOUS "[anon]"
#define TRAMPOLINE_AREA "[ftr]"
#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)

struct mapped_file {
	uint32_t module; /* for symbolizer_sampled_module */
	bool is_anonymous;
	uint64_t tracer_start, tracer_end; /* the runtime's code in it */
	uint64_t end; /* of its memory, as an address in the file */
	struct map addresses, functions; /* sampled addresses, and coarse ones, by address */
	struct map callers; /* functions, by an address in them */
};

void resolver_deinit(struct resolver *resolver)
{
	vector_each(file, &resolver->files) {
		map_deinit(&file->addresses);
		map_deinit(&file->functions);
		map_deinit(&file->callers);
	}
	vector_deinit(&resolver->files);
	map_deinit(&resolver->file_numbers);
	map_deinit(&resolver->numbers);
	vector_each(query, &resolver->in_kernel)
		free(query->name);
	vector_deinit(&resolver->in_kernel);
	map_deinit(&resolver->kernel_numbers);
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
	vector_append(&space->code, parent->code.items, parent->code.count);
	vector_append(&space->trampoline_areas, parent->trampoline_areas.items,
		      parent->trampoline_areas.count);
	space->executable = parent->executable;
}

static struct mapped_file *file_of(const struct resolver *resolver, uint32_t number)
{
	return &resolver->files.items[number - 1];
}

static struct object_file *module_of(const struct resolver *resolver, uint32_t file)
{
	return symbolizer_sampled_module(resolver->symbolizer, file_of(resolver, file)->module);
}

static void find_runtime(struct mapped_file *file, const struct object_file *module)
{
	GElf_Phdr segment;

	if (is_tracer_library(module->path) || !strcmp(module->path, TRAMPOLINE_AREA))
		file->tracer_end = UINT64_MAX;
	if (!module->binary || binary_changed(module->binary))
		return;
	const struct section section = binary_find_section(module->binary, RUNTIME_SECTION);

	if (section.header.sh_size) {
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

static uint32_t add_file(struct resolver *resolver, pid_t tid, const struct mapped_code *code,
			 const char *path)
{
	AUTO_FREE char *build_id = text_hex(code->build_id, code->build_id_size);
	struct binary *binary = NULL;

	if (*path == '/')
		binary = mapped_file_search(tid, code, path, build_id);
	else if (!strcmp(path, VDSO) && code->start > UINT32_MAX)
		binary = mapped_file_open_vdso();

	struct mapped_file file = {
		.module =
			symbolizer_add_sampled_module(resolver->symbolizer, path, build_id, binary),
		/* Compilers that may not write what they run map such a file twice. */
		.is_anonymous =
			!strcmp(path, ANONYMOUS) || (!binary && text_starts_with(path, "/memfd:")),
	};

	find_runtime(&file, symbolizer_sampled_module(resolver->symbolizer, file.module));
	vector_push(&resolver->files, file);
	return (uint32_t)resolver->files.count;
}

static uint32_t file_number(struct resolver *resolver, pid_t tid, const struct mapped_code *code)
{
	bool anonymous = is_anonymous(code->path);
	AUTO_FREE char *path = anonymous ? text_copy(ANONYMOUS) : mapped_file_path(code);
	uint64_t identity = *path == '/' ?
				    map_key_of(code->build_id, code->build_id_size, code->inode) :
				    !anonymous && code->start > UINT32_MAX;
	uint64_t key = map_key_of(path, strlen(path), identity);
	uint32_t number = map_get(&resolver->file_numbers, key);
	const struct binary *known = number ? module_of(resolver, number)->binary : NULL;

	if (!number || (known && binary_changed(known)))
		map_put(&resolver->file_numbers, key, number = add_file(resolver, tid, code, path));
	return number;
}

/* Where address 0 of the file lies, if the mapping holds code; else where its offset 0 does. */
static uint64_t base_of(const struct object_file *module, const struct mapped_code *code)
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

void resolver_map(struct resolver *resolver, struct code_space *space, pid_t tid,
		  const struct mapped_code *code)
{
	uint32_t file = file_number(resolver, tid, code);
	const bool has_no_file = file_of(resolver, file)->is_anonymous;
	const uint64_t base = has_no_file ? 0 : base_of(module_of(resolver, file), code);

	ranges_put(&space->code, (struct range){ code->start, code->end, base, file });
	if (!space->executable && *module_of(resolver, file)->path == '/')
		space->executable = file;
}

/* The runtime moves stubs and thunks into its zero-filled data, and the kernel reports no moves. */
static bool is_stub(const struct resolver *resolver, const struct range *before, uint64_t address)
{
	return before && address >= before->end && file_of(resolver, before->owner)->tracer_end &&
	       address - before->base < file_of(resolver, before->owner)->end;
}

void resolver_map_from_proc(struct resolver *resolver, struct code_space *space, pid_t tid,
			    uint64_t address)
{
	CLEANUP(proc_maps_deinit) struct proc_maps maps = proc_maps(tid);

	vector_each(code, &maps.all)
		if (code->is_executable &&
		    !is_stub(resolver, ranges_before(&space->code, code->start), code->start) &&
		    (!address || (address >= code->start && address < code->end)))
			resolver_map(resolver, space, tid, code);
}

uint32_t resolver_executable(struct resolver *resolver, const struct code_space *space)
{
	if (!space->executable)
		return 0;
	return symbolizer_module_number(resolver->symbolizer,
					module_of(resolver, space->executable));
}

/* Returns the number of the sampled address, which is written if it is new. */
static uint32_t number_of(struct resolver *resolver, struct object_file *module,
			  struct trace_sampled_address sampled)
{
	const uint64_t key = XXH3_64bits(&sampled, sizeof(sampled));

	if (!map_get(&resolver->numbers, key))
		map_put(&resolver->numbers, key,
			symbolizer_add_address(resolver->symbolizer, module, &sampled));
	return map_get(&resolver->numbers, key);
}

/* This frees the name. */
static uint32_t function_number(struct resolver *resolver, uint32_t file, struct code_symbol code)
{
	const uint32_t function =
		symbolizer_sampled_function(resolver->symbolizer, module_of(resolver, file), code);

	free((char *)code.name);
	return function;
}

static uint32_t address_number(struct resolver *resolver, uint32_t file, struct code_symbol code,
			       uint64_t address, uint64_t flags)
{
	return number_of(resolver, module_of(resolver, file),
			 (struct trace_sampled_address){ function_number(resolver, file, code),
							 .address = address, .flags = flags });
}

/* One sampled address for all of something that no file holds. */
static uint32_t whole_address(struct resolver *resolver, const char *path, const char *name,
			      uint64_t flags)
{
	return address_number(resolver,
			      file_number(resolver, 0, &(struct mapped_code){ .path = path }),
			      code_named(0, 0, name), 0, flags);
}

static bool leads_to_hook(const char *name)
{
	AUTO_FREE char *import = text_copy(name);
	char *suffix = strstr(import, "@plt");

	if (suffix)
		*suffix = '\0';
	return suffix && hook_named(import);
}

static uint32_t address_in_file(struct resolver *resolver, uint32_t number, uint64_t address,
				bool is_stub)
{
	struct mapped_file *file = file_of(resolver, number);
	bool is_tracer = is_stub || (address >= file->tracer_start && address < file->tracer_end);

	if (!map_get(&file->addresses, address)) {
		struct code_symbol code =
			is_stub ? code_named(0, 0, "[stubs]") :
				  code_name_in_file(module_of(resolver, number), address);

		is_tracer |= leads_to_hook(code.name);
		map_put(&file->addresses, address,
			address_number(resolver, number, code, is_stub ? 0 : address,
				       is_tracer ? ADDRESS_IN_TRACER : 0));
	}
	return map_get(&file->addresses, address);
}

static uint32_t user_address(struct resolver *resolver, struct code_space *space,
			     const struct perf_record *sample)
{
	const uint64_t address = sample->sample.address;
	const struct range *range = ranges_before(&space->code, address);

	if (is_stub(resolver, range, address))
		return address_in_file(resolver, range->owner, address - range->base, true);
	/* The mapping's perf record was lost, or the code has been moved. */
	if ((!range || address >= range->end) && address &&
	    sample->time >= space->searched_at + SEARCH_INTERVAL_NS) {
		space->searched_at = sample->time;
		resolver_map_from_proc(resolver, space, sample->tid, address);
	}
	range = ranges_find(&space->code, address);
	if (!range)
		return whole_address(resolver, UNKNOWN_CODE, UNKNOWN_CODE, 0);
	if (!file_of(resolver, range->owner)->is_anonymous)
		return address_in_file(resolver, range->owner, address - range->base, false);
	if (ranges_find(&space->trampoline_areas, address))
		return whole_address(resolver, TRAMPOLINE_AREA, "[trampolines]", ADDRESS_IN_TRACER);

	struct code_symbol code = code_name_in_jit(&space->jit, sample->pid, address, sample->time);

	/* JIT code has no source to annotate and endless addresses, so a function gets only one. */
	return address_number(resolver, range->owner, code, code.start, 0);
}

/* It has no address, since a trace may be read by those who must not know the kernel's. */
static struct trace_sampled_address kernel_record(struct symbolizer *symbolizer, const char *name,
						  uint64_t caller)
{
	return (struct trace_sampled_address){ symbolizer_kernel_function(symbolizer, name),
					       .flags = ADDRESS_IN_KERNEL, .caller = caller };
}

static uint32_t kernel_address(struct resolver *resolver, uint64_t address, uint32_t caller)
{
	struct symbolizer *symbolizer = resolver->symbolizer;
	const uint64_t key = map_key_of(&address, sizeof(address), caller);
	uint32_t number = map_get(&resolver->kernel_numbers, key);

	if (number)
		return number;
	const struct trace_sampled_address sampled =
		kernel_record(symbolizer, KERNEL_MODULE, caller);

	number = symbolizer_add_address(symbolizer, symbolizer->kernel, &sampled);
	map_put(&resolver->kernel_numbers, key, number);
	vector_push(&resolver->in_kernel, (struct kernel_query){ address, .number = number });
	return number;
}

bool resolver_is_tracers(const struct resolver *resolver, const struct code_space *space,
			 uint64_t address)
{
	const struct range *range = ranges_find(&space->code, address);

	if (is_stub(resolver, ranges_before(&space->code, address), address) ||
	    ranges_find(&space->trampoline_areas, address))
		return true;
	return range && address - range->base >= file_of(resolver, range->owner)->tracer_start &&
	       address - range->base < file_of(resolver, range->owner)->tracer_end;
}

uint32_t resolver_find(struct resolver *resolver, struct code_space *space,
		       const struct perf_record *sample, uint32_t caller)
{
	const uint64_t address = sample->sample.address;

	if (resolver_is_kernels(resolver, space, sample))
		return kernel_address(resolver, sample->sample.kernel_address, caller);

	const uint32_t number = user_address(resolver, space, sample);
	const struct range *range = ranges_find(&space->code, address);
	struct trace_sampled_address sampled = resolver->symbolizer->addresses.items[number];

	if (!caller || sampled.flags & ADDRESS_IN_TRACER)
		return number;
	sampled.caller = caller;
	sampled.source = sampled.line = 0;
	return number_of(resolver, range ? module_of(resolver, range->owner) : NULL, sampled);
}

bool resolver_is_kernels(const struct resolver *resolver, const struct code_space *space,
			 const struct perf_record *sample)
{
	const uint64_t address = sample->sample.address;
	/* Of a fault, what matters is the code that handed the kernel that memory. */
	const bool is_fault = resolver->counters->items[sample->sample.counter].kind->is_rare;

	return sample->sample.kernel_address && !resolver_is_tracers(resolver, space, address) &&
	       !(is_fault && ranges_find(&space->code, address));
}

struct code_place resolver_locate(const struct resolver *resolver, const struct code_space *space,
				  uint64_t address)
{
	const struct range *range = ranges_find(&space->code, address);
	const struct object_file *module = range ? module_of(resolver, range->owner) : NULL;

	const struct range *before = ranges_before(&space->code, address);

	if (is_stub(resolver, before, address))
		return (struct code_place){ { module_of(resolver, before->owner)->binary,
					      before->base },
					    .is_stub = true };
	if (ranges_find(&space->trampoline_areas, address))
		return (struct code_place){ .is_stub = true };
	return range ? (struct code_place){ { module->binary, range->base },
					    .path = module->path } :
		       (struct code_place){ 0 };
}

uint32_t resolver_caller(struct resolver *resolver, struct code_space *space,
			 const struct perf_record *sample, uint64_t address, uint32_t caller)
{
	const struct range *range = ranges_find(&space->code, address);
	struct mapped_file *file = file_of(resolver, range->owner);
	const uint64_t offset = address - range->base;
	uint32_t function = map_get(&file->callers, offset);

	if (file->is_anonymous) {
		function = function_number(
			resolver, range->owner,
			code_name_in_jit(&space->jit, sample->pid, address, sample->time));
	} else if (!function) {
		function = function_number(
			resolver, range->owner,
			code_name_in_file(module_of(resolver, range->owner), offset));
		map_put(&file->callers, offset, function);
	}
	return number_of(resolver, NULL,
			 (struct trace_sampled_address){ function, .caller = caller });
}

uint32_t resolver_made_up(struct resolver *resolver, const char *name, uint64_t flags,
			  uint32_t caller)
{
	const uint32_t file = file_number(resolver, 0, &(struct mapped_code){ .path = name });

	return number_of(resolver, NULL,
			 (struct trace_sampled_address){
				 function_number(resolver, file, code_named(0, 0, name)),
				 .flags = flags, .caller = caller });
}

uint32_t resolver_coarse_address(struct resolver *resolver, uint32_t function, uint64_t flags)
{
	return number_of(resolver, NULL,
			 (struct trace_sampled_address){ function, .flags = flags });
}

uint32_t resolver_find_function(struct resolver *resolver, const struct code_space *space,
				const struct perf_record *sample)
{
	const uint64_t address = sample->sample.address;
	const struct range *range = ranges_find(&space->code, address);

	if (resolver_is_tracers(resolver, space, address))
		return resolver_coarse_address(resolver, 0, ADDRESS_IN_TRACER);
	if (!range)
		return 0;

	struct map *known = &file_of(resolver, range->owner)->functions;
	struct object_file *module = module_of(resolver, range->owner);
	const uint64_t offset = address - range->base;

	if (map_get(known, offset) || !(module->symbols_wanted || module->counted_imports.count))
		return map_get(known, offset);

	const struct code_symbol code = code_name_in_file(module, offset);
	const uint32_t function = symbolizer_known_function(resolver->symbolizer, module, &code);

	if (function || leads_to_hook(code.name))
		map_put(known, offset,
			resolver_coarse_address(resolver, function,
						function ? 0 : ADDRESS_IN_TRACER));
	free((char *)code.name);
	return map_get(known, offset);
}

bool resolver_is_in_vdso(const struct resolver *resolver, const struct code_space *space,
			 const struct perf_record *sample)
{
	const struct range *range = ranges_find(&space->code, sample->sample.address);

	return range && !strcmp(module_of(resolver, range->owner)->path, VDSO);
}

uint32_t resolver_hooks_clock(struct resolver *resolver)
{
	return whole_address(resolver, TRAMPOLINE_AREA, "[clock]", ADDRESS_IN_TRACER);
}

void resolver_name_kernel(struct resolver *resolver)
{
	kernel_names_find(&resolver->in_kernel);
	vector_each(query, &resolver->in_kernel) {
		if (!query->name)
			continue;

		struct trace_sampled_address sampled =
			kernel_record(resolver->symbolizer, query->name,
				      resolver->symbolizer->addresses.items[query->number].caller);

		trace_writer_replace(resolver->symbolizer->writer, BLOCK_SAMPLED_ADDRESSES,
				     query->number, &sampled);
	}
}
