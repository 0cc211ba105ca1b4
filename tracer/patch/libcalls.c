#include "patch/libcalls.h"

#include "base/text.h"
#include "patch/slots.h"
#include "symbols/coverage.h"

static bool starts_with_any(const char *name, const char *const *prefixes)
{
	while (*prefixes && !text_starts_with(name, *prefixes))
		prefixes++;
	return *prefixes;
}

/* Calls that the toolchain has inserted, and the programmer has not written. */
static bool is_toolchain_call(const char *name)
{
	static const char *const prefixes[] = {
		"__libc_start_main",
		"__cxa_finalize",
		"__gmon_start__",
		"__monstartup",
		"_mcleanup",
		"_ITM_registerTMCloneTable",
		"_ITM_deregisterTMCloneTable",
		"__tls_get_addr",
		"__getauxval",
		API_IMPORT,
		"ftr_request",
		"_dl_audit_preinit",
		"__asan_",
		"__hwasan_",
		"__lsan_",
		"__msan_",
		"__tsan_",
		"__ubsan_",
		"__sanitizer_",
		NULL,
	};

	return hook_named(name) || starts_with_any(name, prefixes);
}

static bool is_loader_function(const char *name)
{
	static const char *const names[] = { "dlopen", "dlmopen", "dlsym", "dlvsym" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* These functions would show the stub, or crash on it. */
static bool is_unwinder_function(const char *name)
{
	static const char *const prefixes[] = {
		"_Unwind_Backtrace", "unw_",	    "_Ux86_64_", "_ULx86_64_",
		"_Uaarch64_",	     "_ULaarch64_", NULL
	};

	return starts_with_any(name, prefixes);
}

/* A file that has landing pads and imports no unwinder was linked with a copy of one. */
static bool has_own_unwinder(const struct binary *binary, const import_list *imports)
{
	bool has_landing_pads = binary_find_section(binary, ".gcc_except_table").handle;

	vector_each(import, imports)
		has_landing_pads &= !text_starts_with(import->name, "_Unwind_");
	return has_landing_pads || export_entry(binary, "_Unwind_Find_FDE");
}

void libcalls_plan(struct plan_builder *builder, struct binary *binary, const import_list *imports,
		   bool traced, bool trampolines)
{
	CLEANUP(slot_search_deinit) struct slot_search search;

	slot_search_init(&search, builder, binary);
	vector_each(import, imports) {
		struct ftr_import planned = { import->slot, import->name_address,
					      import->relocation, 0, 0 };

		if (trampolines && !strcmp(import->name, "_dl_find_object"))
			planned.flags = FTR_IMPORT_FINDS_FILE;
		else if (trampolines && !strcmp(import->name, "dl_iterate_phdr") &&
			 has_own_unwinder(binary, imports))
			planned.flags = FTR_IMPORT_LISTS_FILES;
		else if (!traced || is_toolchain_call(import->name))
			continue;
		else if (is_loader_function(import->name))
			planned.flags = FTR_IMPORT_LOADER;
		else if (is_unwinder_function(import->name))
			planned.flags = FTR_IMPORT_ENTRY_ONLY;
		if (import->relocation)
			vector_push(&builder->imports, planned);
		else
			slot_search_add(&search, &planned);
	}
	vector_each(load, &binary->loads)
		if (load->is_code && search.candidates.count)
			patcher_of(binary)->redirect_calls(&search, load);
}
