#include "record/record_request.h"

#include "base/proc.h"
#include "base/text.h"
#include "patch/late_hooks.h"
#include "record/launch/python.h"
#include "record/symbolize/plans.h"
#include "symbols/program/libraries.h"

bool record_request_traces_machine_code(const struct record_request *request)
{
	return request->patching.force || patch_choice_patches(&request->patching);
}

bool record_request_needs_runtime(const struct record_request *request)
{
	return record_request_traces_machine_code(request) || request->python;
}

void record_request_deinit(struct record_request *request)
{
	patch_choice_deinit(&request->patching);
	rules_deinit(&request->rules);
	words_destroy(request->filters);
	map_deinit(&request->steps);
}

void record_request_take_steps(struct record_request *request, const struct trace *trace)
{
	vector_each(site, &trace->sites) {
		const char *name = trace->functions.items[site->function].name;
		const uint64_t key = step_name_key(name, site->style == HOOK_LIBRARY);

		if (site->flags & SITE_COUNTED && *name &&
		    map_get(&request->steps, key) != FTR_STEP_OFF)
			map_put(&request->steps, key,
				site->flags & SITE_OFF ? FTR_STEP_OFF : FTR_STEP_COUNTED);
	}
}

/* An option that traces an interpreter's own code is taken to be all that is wanted. */
bool record_request_wants_python(const struct record_request *request, const char *path,
				 bool is_script)
{
	const bool wants_other = request->patching.rules.count || request->patching.force ||
				 request->counters.count || request->syscalls ||
				 request->max_overhead > 0;

	return request->python ||
	       (!request->no_python && (is_script || python_is_script(path) ||
					(!wants_other && python_is_interpreter(path))));
}

static void meet_module(struct record_request *request, const char *path)
{
	rules_meet_module(&request->rules, path);
	patch_choice_meet_module(&request->patching, path);
}

static void meet_modules_of(struct record_request *request, const char *path)
{
	bool names_modules = false;

	vector_each(rule, &request->rules.all)
		names_modules |= rule->pattern.module != NULL;
	vector_each(rule, &request->patching.rules)
		names_modules |= rule->pattern.module != NULL;

	/* Finding the libraries takes a process. */
	char **files = names_modules ? libraries_of(path) : words_copy(NULL);

	words_add(&files, path);
	for (char **file = files; *file; file++)
		meet_module(request, *file);
	words_destroy(files);
}

void record_request_fit_program(struct record_request *request, const char *path, bool with_python)
{
	if (!with_python && !request->no_python && request->patching.rules.count &&
	    request->patching.rules.items->pattern.module && python_is_interpreter(path))
		log_message("with -P, Python's own calls are traced only if --python is given too");
	/* Only Python's library calls are hooked even so, and need the filter. */
	request->rules.no_libcall = request->patching.no_libcall && with_python;
	request->patching.counts = request->max_overhead > 0;
	if (request->patching.counts || request->allocations)
		patch_choice_cover_bare(&request->patching, path);
	meet_modules_of(request, path);
	request->patching.expects_late_hooks = program_may_have_late_hooks(path);
}

void record_request_fit_process(struct record_request *request)
{
	AUTO_FREE char *path = text_format("/proc/%d/exe", request->pid);
	CLEANUP(proc_maps_deinit) struct proc_maps maps = proc_maps(request->pid);

	vector_each(code, &maps.all)
		meet_module(request, code->path);
	request->rules.no_libcall &= request->python;
	request->patching.no_libcall |= !record_request_traces_machine_code(request);
	request->patching.counts = request->max_overhead > 0;
	request->patching.expects_late_hooks =
		record_request_traces_machine_code(request) && program_may_have_late_hooks(path);
}
