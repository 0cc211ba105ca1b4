#include "record/attach/open_calls.h"

#include "symbols/unwind.h"

#define ENDBR_SIZE 4
#define DIRECT_CALL_SIZE 5
#define SLOT_CALL_SIZE 6

void open_calls_deinit(struct open_calls *open)
{
	vector_deinit(&open->calls);
	vector_deinit(&open->places);
}

static bool decode_at(struct decoder *decoder, const struct binary *binary, uint64_t address,
		      struct instruction *instruction)
{
	struct code code = code_at(binary, address, UINT64_MAX);

	return decode_next(decoder, &code, instruction) &&
	       (instruction->kind != INSTRUCTION_ENDBR || decode_next(decoder, &code, instruction));
}

/* The slot of the GOT that the call which returns here went through, or 0. */
static uint64_t slot_called(const struct target_file *file, uint64_t return_address)
{
	CLEANUP(decoder_deinit) struct decoder decoder = { 0 };
	const uint64_t end = return_address - file->bias;
	struct instruction call, jump;

	if (decode_at(&decoder, file->binary, end - SLOT_CALL_SIZE, &call) &&
	    call.kind == INSTRUCTION_CALL && instruction_end(&call) == end && call.memory)
		return file->bias + call.memory;
	if (decode_at(&decoder, file->binary, end - DIRECT_CALL_SIZE, &call) &&
	    call.kind == INSTRUCTION_CALL && call.target &&
	    decode_at(&decoder, file->binary, call.target, &jump) &&
	    jump.kind == INSTRUCTION_JUMP && jump.memory)
		return file->bias + jump.memory;
	return 0;
}

/* The function's first call of a hook, in the file's own addresses. */
static struct ftr_open_call first_hook(struct object_file *module, const struct symbol *symbol)
{
	struct code code = code_at(module->binary, symbol->address, symbol->size);

	/* A part or a clone of a function has its hooks, but not its address. */
	if (!module->hooks || !module->hooks->kinds ||
	    strchr(symbol_name(&module->symtab, symbol), '.'))
		return (struct ftr_open_call){ 0 };
	for (struct instruction call; decode_next(&module->hooks->decoder, &code, &call);) {
		const unsigned kind = hook_finder_called(module->hooks, &call);

		if (kind && call.kind == INSTRUCTION_CALL)
			return (struct ftr_open_call){ kind & HOOKS_CYG	   ? FTR_SITE_ENTER :
						       kind & HOOKS_MCOUNT ? FTR_SITE_MCOUNT :
									     FTR_SITE_FENTRY,
						       .hook = instruction_end(&call),
						       .function = kind & HOOKS_CYG ?
									   symbol->address :
									   0 };
	}
	return (struct ftr_open_call){ 0 };
}

/* Of kind 0 if the function is not traced, or has yet to come to its hook. */
static struct ftr_open_call call_of(const struct open_calls *open, const struct changes *changes,
				    const struct target_file *file,
				    const struct thread_frame *frame)
{
	struct object_file *module = symbolizer_module(open->symbolizer, file->module);
	const struct symbol *symbol =
		symtab_find(&module->symtab, frame->pc - frame->is_caller - file->bias);
	struct ftr_open_call call = { 0 };

	if (!symbol)
		return call;

	const uint64_t start = file->bias + symbol->address;
	const struct ftr_edit *patch = changes_patch_at(changes, start) ?:
					       symbol->size > ENDBR_SIZE ?
					       changes_patch_at(changes, start + ENDBR_SIZE) :
					       NULL;

	if (patch)
		return frame->pc > patch->address ?
			       (struct ftr_open_call){ FTR_SITE_PATCH,
						       .hook = patch->address + 1 } :
			       call;
	if (open->has_hooks)
		call = first_hook(module, symbol);
	call.hook += file->bias;
	call.function += call.function ? file->bias : 0;
	return frame->pc > call.hook ? call : (struct ftr_open_call){ 0 };
}

/*
 * An exception may be on its way, with nothing on the stack to show it. The unwinder knows the
 * handler that it has found by the frame next to it, which must not become a stub's.
 */
static bool may_catch(const struct target *target, const struct thread_frame *frame)
{
	const struct target_file *file = frame_file(target, frame);
	AUTO_FREE landing_list landings = { 0 };

	if (!file || !file->binary)
		return true;

	const uint64_t place = frame->pc - 1 - file->bias;
	const struct unwind_table table = unwind_table_of(file->binary);
	const struct unwind_entry entry = unwind_find(&table, place);

	if (!unwind_landings(file->binary, &entry, &landings))
		return true;
	vector_each(landing, &landings)
		if (place >= landing->start && place < landing->end)
			return landing->may_catch;
	return entry.size && unwind_has_bare_personality(file->binary, &entry);
}

void open_calls_find(struct open_calls *open, const struct changes *changes,
		     const struct target *target, const struct held_thread *thread,
		     const struct thread_stack *stack)
{
	const struct thread_frame *innermost = stack->frames.items, *outermost = innermost;

	while (outermost < &vector_last(&stack->frames) && !outermost[1].is_guessed)
		if (!(++outermost)->is_caller)
			innermost = outermost;

	/* A function that looks at its return address has done so long before it blocks. */
	const bool is_blocked = innermost == stack->frames.items && held_thread_was_blocked(thread);

	for (const struct thread_frame *caller = outermost; caller > innermost; caller--) {
		const struct thread_frame *frame = caller - 1, *origin = caller;
		const struct target_file *file = frame_file(target, frame);

		/* A stub of an earlier session may lie between the two. */
		if (origin < outermost && origin[1].sp == origin->sp)
			origin++;

		const struct target_file *from = frame_file(target, origin);
		struct ftr_open_call call = file && file->module ?
						    call_of(open, changes, file, frame) :
						    (struct ftr_open_call){ 0 };

		if (!call.kind && is_blocked && file && file->role != FILE_RUNTIME && from &&
		    from != file && from->binary && (call.hook = slot_called(from, origin->pc)))
			call.kind = FTR_SITE_LIBRARY;
		if (!call.kind || caller->saved_at != caller->sp - sizeof(uint64_t))
			continue;
		call.caller = caller->pc;
		if (!call.function && origin == caller && may_catch(target, caller))
			call.flags = FTR_SITE_NO_RETURN;
		vector_push(&open->calls, call);
		vector_push(&open->places,
			    (struct open_call_place){ thread->tid, caller->saved_at,
						      call.function ? frame->sp : caller->saved_at,
						      caller->pc });
	}
}

void open_calls_hook_returns(const struct open_calls *open, const struct target *target)
{
	for (size_t i = 0; i < open->calls.count; i++) {
		const struct ftr_open_call *call = &open->calls.items[i];

		if (call->caller != open->places.items[i].return_address)
			target_write(target, open->places.items[i].slot, &call->caller,
				     sizeof(call->caller));
	}
}

void open_calls_resume(const struct open_calls *open, struct streams *streams,
		       struct process *process, uint64_t time)
{
	for (size_t i = 0; i < open->calls.count; i++) {
		const struct open_call_place *place = &open->places.items[i];

		if (open->calls.items[i].site)
			pipeline_resume(
				&streams_expect(streams, process, place->tid, time)->pipeline,
				open->calls.items[i].site, ftr_position(place->position), time);
	}
}
