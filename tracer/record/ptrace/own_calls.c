#include "record/ptrace/own_calls.h"

#include <sys/auxv.h>

#include "base/text.h"
#include "record/symbolize/mapped_file.h"

void own_code_init(struct own_code *own, pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/exe", pid);
	struct binary *binary = mapped_file_open_at(path, path, "");
	const struct section section =
		binary ? binary_find_section(binary, RUNTIME_SECTION) : (struct section){ 0 };
	GElf_Ehdr header;

	*own = (struct own_code){ 0 };
	if (section.header.sh_size && gelf_getehdr(binary->elf, &header)) {
		own->spans->start = section.header.sh_addr + proc_entry_point(pid) - header.e_entry;
		own->spans[own->span_count++].size = section.header.sh_size;
	}
	binary_destroy(binary);
}

static bool holds(const struct own_code *own, uint64_t address)
{
	for (uint32_t i = 0; i < own->span_count; i++)
		if (address - own->spans[i].start < own->spans[i].size)
			return true;
	return false;
}

static bool opens_library(const char *libraries, const struct syscall *call, pid_t tid)
{
	AUTO_FREE char *path = syscall_path(call, tid);

	for (const char *word = libraries; path && *word; word += strspn(word, " :")) {
		size_t length = strcspn(word, " :");

		if (*word == '/' && length == strlen(path) && !memcmp(word, path, length))
			return true;
		word += length;
	}
	return false;
}

enum call_owner own_code_judge(const struct own_code *own, const char *libraries,
			       const struct syscall *call, pid_t tid, uint64_t address)
{
	const enum syscall_role role = call->kind->role;

	if (holds(own, address))
		return role == SYSCALL_WRAPPED ? OWNER_PROGRAM : OWNER_RUNTIME;
	if ((role == SYSCALL_MAP || role == SYSCALL_REMAP) && holds(own, call->arguments[0]))
		return OWNER_LOADER;
	if (role == SYSCALL_OPEN)
		return libraries && opens_library(libraries, call, tid) ? OWNER_LOADER :
									  OWNER_PROGRAM;

	const char *letter = strchr(call->kind->arguments, 'd');

	if (!own->is_loading || !letter)
		return OWNER_PROGRAM;
	const int descriptor = (int)call->arguments[letter - call->kind->arguments];

	return descriptor == own->descriptor ? OWNER_LOADER : OWNER_PROGRAM;
}

void own_code_learn(struct own_code *own, const struct syscall *call, int64_t result)
{
	const enum syscall_role role = call->kind->role;

	if (role == SYSCALL_OPEN || role == SYSCALL_CLOSE) {
		own->is_loading = role == SYSCALL_OPEN;
		own->is_mapped = false;
		own->descriptor = (int)result;
	} else if (role == SYSCALL_MAP && own->is_loading && !own->is_mapped &&
		   own->span_count < MAX_OWN_SPANS) {
		/* The first mapping takes the room for all. */
		own->is_mapped = true;
		own->spans[own->span_count++] =
			(struct ftr_span){ (uint64_t)result, call->arguments[1] };
	}
}
