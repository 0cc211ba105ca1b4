#include "analysis/source/listing.h"

#include <sys/param.h>

#include "analysis/source/call_locations.h"
#include "base/text.h"

struct builder {
	struct listing *listing;
	struct listing_inputs *inputs;
	struct scopes *scopes;
	struct map verdicts; /* by scope: 1 if it is another function's, 2 if this one's */
	struct map file_numbers; /* by the address of the path, from 1 */
	struct map line_numbers; /* by file and line, from 1 */
};

/* A location as the listed function's own source has it. */
struct own_location {
	struct source_location location;
	const struct scope *callee; /* the function that is inlined there, if the code is its */
};

static bool is_own_scope(struct builder *builder, const struct scope *scope)
{
	if (!map_get(&builder->verdicts, (uintptr_t)scope))
		map_put(&builder->verdicts, (uintptr_t)scope,
			1 + function_code_has_scope(&builder->listing->code, scope));
	return map_get(&builder->verdicts, (uintptr_t)scope) == 2;
}

/* gcc's line table gives some instructions of an inlined copy a line of the function around it. */
static bool is_hosts_line(struct builder *builder, const struct scope *copy,
			  struct source_location location)
{
	struct source_location own = builder->listing->code.definition;

	if (location.file == own.file && location.line < own.line)
		return true;
	for (const struct scope *outer = copy->outer; outer; outer = outer->outer) {
		struct source_location host = scope_definition(builder->scopes, outer);

		if (location.file == host.file && location.line >= host.line &&
		    (host.file != own.file || host.line > own.line))
			return true;
	}
	return false;
}

static struct own_location own_location(struct builder *builder, const struct scope *scope,
					struct source_location location)
{
	struct own_location own = { location, NULL };

	for (; scope && scope->outer && !is_own_scope(builder, scope); scope = scope->outer)
		own = (struct own_location){ scope_call(builder->scopes, scope), scope };
	if (!own.location.line ||
	    (scope && scope->outer && is_hosts_line(builder, scope, own.location)))
		own.location =
			(struct source_location){ builder->listing->code.definition.file, 0 };
	return own;
}

static struct own_location own_location_at(struct builder *builder, uint64_t address)
{
	return own_location(builder, scope_at(builder->scopes, address),
			    source_location_at(builder->scopes, address));
}

static size_t file_number(struct builder *builder, const char *path)
{
	struct listing *listing = builder->listing;
	const struct timespec *built = &listing->code.image->binary->status.st_mtim;
	struct listed_file file = { .path = path };
	const size_t number = map_number(&builder->file_numbers, (uintptr_t)path) - 1;

	if (number < listing->files.count)
		return number;
	source_text_init(&file.source, path, builder->inputs->maps,
			 builder->inputs->selection->trace->run->directory);
	file.is_newer = (COMPARE(file.source.written.tv_sec, built->tv_sec) ?:
				 COMPARE(file.source.written.tv_nsec, built->tv_nsec)) > 0;
	vector_push(&listing->files, file);
	return number;
}

static uint64_t line_key(struct builder *builder, struct source_location location)
{
	return (uint64_t)file_number(builder, location.file) << 32 | location.line;
}

/*
 * Finds or adds the location's line; NULL if the location has no file. Adding a line moves the
 * others.
 */
static struct listed_line *line_at(struct builder *builder, struct source_location location)
{
	struct listing *listing = builder->listing;

	if (!location.file)
		return NULL;

	uint64_t key = line_key(builder, location);

	if (!map_get(&builder->line_numbers, key)) {
		const char *text =
			source_text_line(&listing->files.items[key >> 32].source, location.line);

		vector_push(&listing->lines,
			    (struct listed_line){ .location = location, .text = text });
		map_put(&builder->line_numbers, key, (uint32_t)listing->lines.count);
	}
	return &listing->lines.items[map_get(&builder->line_numbers, key) - 1];
}

static struct inlined_code *inlined_at(struct listed_line *line, const struct scope *callee)
{
	const char *symbol = scope_symbol(callee);

	vector_each(known, &line->inlined)
		if (!strcmp(known->symbol, symbol))
			return known;
	vector_push(&line->inlined, (struct inlined_code){ .symbol = symbol });
	return &vector_last(&line->inlined);
}

static void add_instruction(struct builder *builder, const struct code_range *part,
			    const struct disassembled *decoded)
{
	struct own_location own = own_location_at(builder, decoded->address);
	struct listed_line *line = line_at(builder, own.location);
	struct listed_instruction instruction = { .address = decoded->address,
						  .size = decoded->size,
						  .text = text_copy(decoded->text),
						  .target = decoded->symbol,
						  .target_offset = decoded->offset,
						  .part = part };

	if (line)
		line->has_code = true;
	if (line && own.callee) {
		inlined_at(line, own.callee);
		instruction.inlined = scope_symbol(scope_at(builder->scopes, decoded->address));
		instruction.inner = source_location_at(builder->scopes, decoded->address);
	}
	vector_push(&builder->listing->instructions, instruction);
}

static void add_instructions(struct builder *builder)
{
	const struct function_code *code = &builder->listing->code;
	struct disassembled decoded;

	vector_each(part, &code->ranges) {
		struct code bytes =
			code_at(code->image->binary, part->start, part->end - part->start);

		while (disassemble_next(code->image->disassembler, &bytes, &decoded))
			add_instruction(builder, part, &decoded);
	}
}

static int holds_address(const void *key, const void *item)
{
	const struct listed_instruction *instruction = item;
	uint64_t address = *(const uint64_t *)key;

	return address < instruction->address ? -1 :
						address - instruction->address >= instruction->size;
}

static struct listed_instruction *instruction_at(const struct listing *listing, uint64_t module,
						 uint64_t address)
{
	if (module != listing->code.module || !listing->instructions.count)
		return NULL;
	return bsearch(&address, listing->instructions.items, listing->instructions.count,
		       sizeof(*listing->instructions.items), holds_address);
}

static void add_samples(struct builder *builder)
{
	const struct trace *trace = builder->inputs->selection->trace;
	struct listing *listing = builder->listing;

	vector_each(sampled_address, &trace->sampled_addresses) {
		struct sample_count count =
			builder->inputs
				->by_address[sampled_address - trace->sampled_addresses.items];
		struct listed_instruction *instruction = instruction_at(
			listing, trace->functions.items[sampled_address->function].module,
			sampled_address->address);

		if (!count.samples || !instruction)
			continue;

		struct own_location own = own_location_at(builder, instruction->address);
		struct listed_line *line = line_at(builder, own.location);

		sample_count_add(&listing->activity.sampled, count);
		sample_count_add(&instruction->activity.sampled, count);
		if (line)
			sample_count_add(&line->activity.sampled, count);
		if (line && own.callee)
			sample_count_add(&inlined_at(line, own.callee)->sampled, count);
	}
}

void activity_add_call(struct activity *activity, uint32_t function,
		       const struct arc_figures *figures)
{
	vector_push(&activity->callees, (struct listed_call){ .function = function,
							      .calls = figures->calls,
							      .time = figures->of_caller });
	activity->calls += figures->calls;
	activity->time += figures->of_caller;
}

/* Finding a location reads its unit, so most arcs must be ruled out without that. */
static bool may_be_made_here(const struct function_code *code, const struct trace_site *site,
			     const struct trace_function *caller)
{
	if (site->flags & SITE_INLINED)
		return code_range_at(code, site->hook_module, site->hook_address - 1);
	if (!(site->flags & SITE_TAIL))
		return code_range_at(code, site->caller_module, site->caller_address - 1);
	vector_each(part, &code->ranges)
		if (caller->module == code->module && part->start - caller->address < caller->size)
			return true;
	return false;
}

/* With -finstrument-functions an inlined function is a call, and has its own calls within it. */
static bool is_inlined_callers(struct builder *builder, const struct scope *scope,
			       const struct trace_function *caller)
{
	CLEANUP(spellings_deinit) struct spellings wanted = { .symbol = caller->name };

	for (; scope && scope->outer && !is_own_scope(builder, scope); scope = scope->outer) {
		CLEANUP(spellings_deinit) struct spellings name = { .symbol = scope_symbol(scope) };

		if (*name.symbol && name_ends_with(spellings_stem(&wanted), spellings_stem(&name)))
			return true;
	}
	return false;
}

/*
 * Whether the scope is the function's own or is inlined in it, and not one that the function is
 * inlined in.
 */
static bool is_within(struct builder *builder, const struct scope *scope)
{
	while (scope && !is_own_scope(builder, scope))
		scope = scope->outer;
	return scope;
}

static bool location_arc(struct builder *builder, const struct arc *arc, uint32_t callee,
			 const struct trace_function *caller)
{
	struct listing *listing = builder->listing;
	struct images *images = &builder->inputs->images;

	if (!may_be_made_here(&listing->code, &images->trace->sites.items[arc->site], caller))
		return false;

	struct call_location call = call_location_of(images, arc->site, caller);
	struct listed_instruction *instruction = instruction_at(listing, call.module, call.address);

	if (!instruction || (instruction->part->is_inlined && !is_within(builder, call.scope)))
		return false;
	if (!function_code_has_function(&listing->code, caller) &&
	    is_inlined_callers(builder, call.scope, caller))
		return true;

	struct listed_line *line =
		line_at(builder, own_location(builder, call.scope, call.location).location);

	activity_add_call(&listing->activity, callee, &arc->figures);
	activity_add_call(&instruction->activity, callee, &arc->figures);
	if (line)
		activity_add_call(&line->activity, callee, &arc->figures);
	listing->recurses |= arc->figures.of_caller < arc->figures.total;
	return true;
}

static void add_calls(struct builder *builder)
{
	const struct selection *selection = builder->inputs->selection;
	const struct logical_function *functions = selection->names.functions.items;
	struct listing *listing = builder->listing;

	vector_each(site, &selection->trace->sites)
		listing->is_traced |= function_code_has_function(
			&listing->code, &selection->trace->functions.items[site->function]);
	vector_each(arc, &builder->inputs->arcs.all) {
		const uint32_t callee = arc->callee;
		const struct trace_function *caller = functions[arc->caller].first_copy;
		bool is_under = function_code_has_function(&listing->code, caller);

		if (!location_arc(builder, arc, callee, caller) && is_under)
			activity_add_call(&listing->unplaced, callee, &arc->figures);
		/* The time of a counted function is in arcs that have no site. */
		if (!function_code_has_function(
			    &listing->code,
			    arc->site ? trace_site_function(selection->trace, arc->site) :
					functions[callee].first_copy))
			continue;
		listing->self += arc->figures.self;
		/* Going on in f.part.0 is no new call of f. */
		if (!is_under || callee == arc->caller) {
			listing->calls += arc->figures.calls;
			listing->total += arc->figures.of_callee;
		}
	}
}

/*
 * Lists the source from the definition to the last code. A line of code before the definition
 * stands alone.
 */
static void add_source_between(struct builder *builder, const struct listed_file *file)
{
	struct source_location definition = builder->listing->code.definition;
	uint32_t first = UINT32_MAX, last = 0;

	vector_each(line, &builder->listing->lines)
		if (line->location.file == file->path && line->location.line) {
			first = MIN(first, line->location.line);
			last = MAX(last, line->location.line);
		}
	if (file->path == definition.file && definition.line)
		first = definition.line;

	/* An optimised function's closing brace often has no code. */
	const char *next = source_text_line(&file->source, last + 1UL);

	last += next && next[strspn(next, " \t")] == '}';
	for (uint32_t line = first; line <= last && line <= file->source.lines.count; line++)
		line_at(builder, (struct source_location){ file->path, line });
}

static int by_location(const void *left, const void *right, void *builder)
{
	uint64_t a = line_key(builder, ((const struct listed_line *)left)->location);
	uint64_t b = line_key(builder, ((const struct listed_line *)right)->location);

	return COMPARE(a, b);
}

static int longest_first(const void *left, const void *right)
{
	const struct listed_call *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: COMPARE(a->function, b->function);
}

static int by_function(const void *left, const void *right)
{
	return COMPARE(((const struct listed_call *)left)->function,
		       ((const struct listed_call *)right)->function);
}

void activity_sort(struct activity *activity)
{
	struct listed_call *callees = activity->callees.items;
	size_t kept = 0;

	vector_sort(&activity->callees, by_function);
	vector_each(call, &activity->callees) {
		if (kept && callees[kept - 1].function == call->function) {
			callees[kept - 1].calls += call->calls;
			callees[kept - 1].time += call->time;
		} else {
			callees[kept++] = *call;
		}
	}
	activity->callees.count = kept;
	vector_sort(&activity->callees, longest_first);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct inlined_code *a = left, *b = right;

	return COMPARE(b->sampled.weight, a->sampled.weight) ?: strcmp(a->symbol, b->symbol);
}

static void put_in_order(struct builder *builder)
{
	struct listing *listing = builder->listing;

	if (listing->lines.count)
		qsort_r(listing->lines.items, listing->lines.count, sizeof(*listing->lines.items),
			by_location, builder);
	vector_each(line, &listing->lines) {
		map_put(&builder->line_numbers, line_key(builder, line->location),
			(uint32_t)(line - listing->lines.items) + 1);
		activity_sort(&line->activity);
		vector_sort(&line->inlined, heaviest_first);
	}
	vector_each(instruction, &listing->instructions) {
		instruction->line =
			line_at(builder, own_location_at(builder, instruction->address).location);
		activity_sort(&instruction->activity);
	}
	activity_sort(&listing->activity);
	activity_sort(&listing->unplaced);
}

void listing_init(struct listing *listing, const struct function_code *code,
		  struct listing_inputs *inputs)
{
	struct builder builder = { .listing = listing,
				   .inputs = inputs,
				   .scopes = &code->image->scopes };

	*listing = (struct listing){ .code = *code };
	vector_each(part, &code->ranges)
		listing->is_resolver |=
			!part->is_inlined && is_resolver(code->image->binary, part->start);
	if (code->definition.line)
		line_at(&builder, code->definition);
	add_instructions(&builder);
	add_samples(&builder);
	add_calls(&builder);
	vector_each(file, &listing->files)
		add_source_between(&builder, file);
	put_in_order(&builder);
	map_deinit(&builder.verdicts);
	map_deinit(&builder.file_numbers);
	map_deinit(&builder.line_numbers);
}

void listing_deinit(struct listing *listing)
{
	vector_each(file, &listing->files)
		source_text_deinit(&file->source);
	vector_each(line, &listing->lines) {
		vector_deinit(&line->activity.callees);
		vector_deinit(&line->inlined);
	}
	vector_each(instruction, &listing->instructions) {
		vector_deinit(&instruction->activity.callees);
		free(instruction->text);
	}
	vector_deinit(&listing->files);
	vector_deinit(&listing->lines);
	vector_deinit(&listing->instructions);
	vector_deinit(&listing->activity.callees);
	vector_deinit(&listing->unplaced.callees);
	function_code_deinit(&listing->code);
}
