#include "model_machine.h"

#include "unit.h"

struct machine machine;

void machine_reset(unsigned habits)
{
	free(machine.sites.items);
	free(machine.events.items);
	free(machine.facts.items);
	free(machine.output.items);
	map_deinit(&machine.site_numbers);
	machine = (struct machine){ .habits = habits, .stack = machine.stacks };
	vector_grow(&machine.sites, 1);
	vector_grow(&machine.facts, 4 * STEPS);
	for (int i = 1; i <= FUNCTIONS; i++)
		machine.frame_sizes[i] = 2 + 2 * random_below(16);
}

static uint32_t site_number(struct call_site site)
{
	uint64_t key = site.caller << 32 | site.place << 16 | site.function << 8 | site.flags << 2 |
		       site.role;

	if (!map_get(&machine.site_numbers, key)) {
		site.output = (uint32_t)machine.sites.count;
		map_put(&machine.site_numbers, key, site.output);
		vector_push(&machine.sites, site);
	}
	return map_get(&machine.site_numbers, key);
}

uint64_t machine_emit(uint32_t tag, uint32_t position)
{
	struct ftr_event event = { machine.events.count + 1, tag, position };

	vector_push(&machine.events, event);
	return event.time;
}

struct call *machine_top(void)
{
	return &machine.stack->calls[machine.stack->depth];
}

static uint32_t stack_pointer(const struct call *call)
{
	return call->slot - machine.frame_sizes[call->host];
}

static void enter(struct call call, uint8_t flags, uint64_t parent)
{
	bool cyg = machine.habits & CYG;

	call.copy = 1U << call.function | (call.inlined ? machine_top()->copy : 0);
	call.site = site_number((struct call_site){
		.role = cyg ? ROLE_ENTER : ROLE_STUBBED,
		.flags = flags,
		.opens_host = !call.inlined,
		.place = call.copy,
		.function = call.function,
		.host = call.host,
		.caller_host = call.caller & HOST_MASK,
		.caller = call.caller,
	});
	call.id = machine_emit(2 * call.site, cyg ? stack_pointer(&call) : call.slot);
	machine.facts.items[call.id] = (struct fact){ .parent = parent };
	machine.stack->calls[++machine.stack->depth] = call;
	machine.entries++;
}

void machine_enter(uint32_t slot, ftr_address caller, uint8_t flags, uint64_t parent)
{
	uint32_t function = 1 + random_below(FUNCTIONS);

	enter(
		(struct call){
			.function = function, .host = function, .slot = slot, .caller = caller },
		flags, parent);
}

static void call_function(void)
{
	machine_enter(stack_pointer(machine_top()) - 1,
		      (machine_top()->copy | random_below(2)) << HOST_BITS | machine_top()->host, 0,
		      machine_top()->id);
}

uint64_t machine_emit_library(enum library_function function, bool is_exit)
{
	uint32_t site = site_number((struct call_site){
		.role = ROLE_STUBBED,
		.is_library_call = true,
		.place = 1U << function,
		.function = function,
		.caller_host = machine_top()->host,
		.caller = (machine_top()->copy | 1U << function) << HOST_BITS | machine_top()->host,
	});
	uint64_t time = machine_emit(2 * site + is_exit, stack_pointer(machine_top()) - 1);

	machine.facts.items[time] = (struct fact){ .parent = machine_top()->id };
	machine.entries += !is_exit;
	return time;
}

static void call_library(void)
{
	uint64_t id = machine_emit_library(PUTS, false);

	machine.facts.items[id].end = machine_emit_library(PUTS, true);
}

/* To a higher number only, so that no function is twice in one machine frame. */
static void call_within_frame(bool inlined)
{
	struct call call = *machine_top();

	if (call.function == FUNCTIONS)
		return;
	call.function += 1 + random_below(FUNCTIONS - call.function);
	call.host = inlined ? call.host : call.function;
	call.inlined = inlined;
	call.tail = !inlined;
	enter(call, inlined ? 0 : FTR_SITE_TAIL, machine_top()->id);
}

static void leave(void)
{
	struct call call = *machine_top();
	uint64_t time;

	if (machine.habits & CYG) {
		bool jumps = !call.inlined && machine.habits & TAIL_CALLS && call.function % 2;
		uint32_t site = site_number((struct call_site){
			.role = ROLE_LEAVE,
			.flags = jumps ? FTR_SITE_TAIL : 0,
			.function = call.function,
			.caller = jumps ? call.caller : 0,
		});

		time = machine_emit(2 * site + 1, jumps ? call.slot + 1 : stack_pointer(&call));
	} else {
		size_t first = machine.stack->depth;

		while (machine.stack->calls[first].tail)
			first--;
		time = machine_emit(2 * machine.stack->calls[first].site + 1, call.slot);
	}
	do {
		call = machine.stack->calls[machine.stack->depth--];
		machine.facts.items[call.id].end = time;
	} while (call.tail);
}

/* A function that calls setjmp is never inlined, and makes no tail calls. */
static void jump(void)
{
	size_t depth = 1 + random_below((uint32_t)machine.stack->depth);
	const struct call *calls = machine.stack->calls;

	if (depth == machine.stack->depth || calls[depth + 1].inlined || calls[depth + 1].tail)
		return;
	if (machine.habits & LIBRARY_CALLS)
		machine_emit_library(LONGJMP, false);
	machine.stack->depth = depth;
	if (machine.habits & LIBRARY_CALLS)
		machine_emit_library(SETJMP, true);
	call_function();
}

static void interrupt(void)
{
	bool alternate = one_in(2) && height(HOME_STACK, machine_top()->slot) >= 0;

	machine_enter(alternate ? ALTERNATE_STACK :
				  stack_pointer(machine_top()) - STACK_BYTES(3000),
		      RESTORER, FTR_SITE_SIGNAL, machine_top()->id);
}

/* Each stack makes a call or returns before the next switch, as it would with a hooked yield. */
static void switch_stacks(void)
{
	uint32_t next = random_below(1 + FIBERS);

	machine.stack = &machine.stacks[next];
	if (!machine.stack->depth)
		machine_enter(FIBER_STACKS + (FIBERS / 2 - next) * FIBER_STACK_SIZE, FIBER_BASE,
			      machine.habits & TRAMPOLINE ? 0 : FTR_SITE_UNCALLED,
			      machine.stacks[0].calls[machine.stacks[0].depth].id);
	else if (machine.stack->depth >= DEEPEST || (machine.stack->depth > 2 && one_in(2)))
		leave();
	else
		call_function();
}

static bool sometimes(enum habit habit, uint32_t odds)
{
	return machine.habits & habit && one_in(odds);
}

void machine_run(void)
{
	machine_enter(HOME_STACK, 0, 0, NO_CALL);
	for (int step = 0; step < STEPS; step++) {
		size_t depth = machine.stack->depth;

		if (sometimes(SWITCHES, 10))
			switch_stacks();
		else if (depth >= DEEPEST || (depth > 1 && random_below(DEEPEST) < depth))
			leave();
		else if (sometimes(JUMPS, 20))
			jump();
		else if (sometimes(SIGNALS, 20))
			interrupt();
		else if (sometimes(LIBRARY_CALLS, 4))
			call_library();
		else if (sometimes(INLINING, 4))
			call_within_frame(true);
		else if (depth > 1 && !(machine.habits & CYG) && sometimes(TAIL_CALLS, 4))
			call_within_frame(false);
		else
			call_function();
	}
}
