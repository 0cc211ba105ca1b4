/*
 * Stack repair against a model machine, which runs random programs, gives the events that their
 * hooks would, and knows each call's true parent. An event's time is its serial number.
 */
#include <sys/param.h>

#include "record/repair.h"

#include "unit.h"

#define FUNCTIONS 8
#define STEPS 3000
#define DEEPEST 24
#define FIBERS 6
#define NO_CALL 0

#define HOME_STACK 0x100000U
#define ALTERNATE_STACK (HOME_STACK + STACK_BYTES(64 << 10))
#define FIBER_STACKS 0x20U /* so that positions wrap round */
#define FIBER_STACK_SIZE STACK_BYTES(16 << 10)

enum habit {
	CYG = 1 << 0, /* the hook style; else returns go through stubs */
	INLINING = 1 << 1,
	TAIL_CALLS = 1 << 2,
	JUMPS = 1 << 3,
	SIGNALS = 1 << 4,
	SWITCHES = 1 << 5,
	TRAMPOLINE = 1 << 6, /* fibers begin with an ordinary call */
	LIBRARY_CALLS = 1 << 7, /* setjmp and longjmp among them */
};

struct call {
	uint64_t id; /* the time of its entry */
	uint32_t function, host;
	uint32_t copy; /* a bit for the function, and for each that it is inlined in */
	uint32_t slot; /* the position of the host's return address */
	uint32_t site;
	ftr_address caller;
	bool inlined, tail;
};

struct stack {
	struct call calls[DEEPEST + 2];
	size_t depth;
};

struct fact {
	uint64_t parent; /* of the call that began at this time */
	uint64_t end; /* when it returned, if it did */
};

static struct machine {
	unsigned habits;
	uint32_t frame_sizes[FUNCTIONS + 1];
	VECTOR(struct call_site) sites;
	struct map site_numbers;
	VECTOR(struct ftr_event) events;
	VECTOR(struct fact) facts; /* by time */
	struct stack stacks[1 + FIBERS], *stack;
	size_t entries;
	VECTOR(struct event) output;
} machine;

static void machine_reset(unsigned habits)
{
	free(machine.sites.items);
	free(machine.events.items);
	free(machine.facts.items);
	free(machine.output.items);
	map_deinit(&machine.site_numbers);
	machine = (struct machine){ .habits = habits, .stack = machine.stacks };
	vector_cover(&machine.sites, 1);
	vector_cover(&machine.facts, 4 * STEPS);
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

static uint64_t emit(uint32_t tag, uint32_t position)
{
	struct ftr_event event = { machine.events.count + 1, tag, position };

	vector_push(&machine.events, event);
	return event.time;
}

static struct call *top(void)
{
	return &machine.stack->calls[machine.stack->depth];
}

static uint32_t stack_pointer(const struct call *call)
{
	return call->slot - machine.frame_sizes[call->host];
}

/* A return address lies in one copy of a function, and its low bits are the host. */
enum {
	HOST_BITS = 4,
	HOST_MASK = (1 << HOST_BITS) - 1,
	RESTORER = FUNCTIONS + 1,
	FIBER_BASE,
};

enum library_function {
	PUTS = FUNCTIONS + 1,
	SETJMP,
	LONGJMP,
	SWAPCONTEXT,
};

static void enter(struct call call, uint8_t flags, uint64_t parent)
{
	bool cyg = machine.habits & CYG;

	call.copy = 1U << call.function | (call.inlined ? top()->copy : 0);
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
	call.id = emit(2 * call.site, cyg ? stack_pointer(&call) : call.slot);
	machine.facts.items[call.id] = (struct fact){ .parent = parent };
	machine.stack->calls[++machine.stack->depth] = call;
	machine.entries++;
}

static void enter_function(uint32_t slot, ftr_address caller, uint8_t flags, uint64_t parent)
{
	uint32_t function = 1 + random_below(FUNCTIONS);

	enter(
		(struct call){
			.function = function, .host = function, .slot = slot, .caller = caller },
		flags, parent);
}

static void call_function(void)
{
	enter_function(stack_pointer(top()) - 1,
		       (top()->copy | random_below(2)) << HOST_BITS | top()->host, 0, top()->id);
}

/* The entry or the exit of a library call that the top makes. */
static uint64_t emit_library(enum library_function function, bool is_exit)
{
	uint32_t site = site_number((struct call_site){
		.role = ROLE_STUBBED,
		.is_library_call = true,
		.place = 1U << function,
		.function = function,
		.caller_host = top()->host,
		.caller = (top()->copy | 1U << function) << HOST_BITS | top()->host,
	});
	uint64_t time = emit(2 * site + is_exit, stack_pointer(top()) - 1);

	machine.facts.items[time] = (struct fact){ .parent = top()->id };
	machine.entries += !is_exit;
	return time;
}

static void call_library(void)
{
	uint64_t id = emit_library(PUTS, false);

	machine.facts.items[id].end = emit_library(PUTS, true);
}

/* To a higher number only, so that no function is twice in one machine frame. */
static void call_within_frame(bool inlined)
{
	struct call call = *top();

	if (call.function == FUNCTIONS)
		return;
	call.function += 1 + random_below(FUNCTIONS - call.function);
	call.host = inlined ? call.host : call.function;
	call.inlined = inlined;
	call.tail = !inlined;
	enter(call, inlined ? 0 : FTR_SITE_TAIL, top()->id);
}

static void leave(void)
{
	struct call call = *top();
	uint64_t time;

	if (machine.habits & CYG) {
		bool jumps = !call.inlined && machine.habits & TAIL_CALLS && call.function % 2;
		uint32_t site = site_number((struct call_site){
			.role = ROLE_LEAVE,
			.flags = jumps ? FTR_SITE_TAIL : 0,
			.function = call.function,
			.caller = jumps ? call.caller : 0,
		});

		time = emit(2 * site + 1, jumps ? call.slot + 1 : stack_pointer(&call));
	} else {
		size_t first = machine.stack->depth;

		while (machine.stack->calls[first].tail)
			first--;
		time = emit(2 * machine.stack->calls[first].site + 1, call.slot);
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
		emit_library(LONGJMP, false);
	machine.stack->depth = depth;
	if (machine.habits & LIBRARY_CALLS)
		emit_library(SETJMP, true);
	call_function();
}

static void interrupt(void)
{
	bool alternate = one_in(2) && height(HOME_STACK, top()->slot) >= 0;

	enter_function(alternate ? ALTERNATE_STACK : stack_pointer(top()) - STACK_BYTES(3000),
		       RESTORER, FTR_SITE_SIGNAL, top()->id);
}

/* Each stack makes a call or returns before the next switch, as it would with a hooked yield. */
static void switch_stacks(void)
{
	uint32_t next = random_below(1 + FIBERS);

	machine.stack = &machine.stacks[next];
	if (!machine.stack->depth)
		enter_function(FIBER_STACKS + (FIBERS / 2 - next) * FIBER_STACK_SIZE, FIBER_BASE,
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

static void run_program(void)
{
	enter_function(HOME_STACK, 0, 0, NO_CALL);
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

static void describe(void *argument, uint32_t index, struct call_site *site)
{
	if (index < machine.sites.count)
		*site = machine.sites.items[index];
}

static void collect(void *argument, struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(&machine.output, events[i]);
}

/* Returns how many events made no sense. */
static uint64_t run_repair(void)
{
	struct repair repair = { .describe = describe };
	struct suspended suspended = { 0 };
	struct shadow shadow = { .context = &repair.context,
				 .suspended = &suspended,
				 .sink = collect };
	size_t count = machine.events.count;

	emit(0, 0);
	shadow_init(&shadow);
	for (size_t at = 0, part; at < count; at += part) {
		part = 1 + random_below(2 * EVENT_BATCH);
		part = MIN(part, count - at);
		assert_int_equal(repair_feed(&repair, &shadow, machine.events.items + at, part),
				 part);
	}
	shadow_unwind(&shadow);
	shadow_flush(&shadow);
	shadow_deinit(&shadow);
	suspended_deinit(&suspended);
	repair_deinit(&repair);
	return repair.nonsense;
}

static uint32_t site_entered_at(uint64_t time)
{
	return time ? machine.events.items[time - 1].tag / 2 : 0;
}

/* Returns the greatest depth. */
static size_t check_balance(size_t *calls)
{
	size_t depth = 0, deepest = 0;
	uint64_t last_call = 0;

	*calls = 0;
	vector_each(event, &machine.output) {
		assert_true(event->site || depth);
		depth += event->site ? 1 : -1;
		deepest = MAX(deepest, depth);
		if (event->site && !(event->flags & EVENT_RESUMED)) {
			assert_true(event->time > last_call);
			assert_int_equal(event->site, site_entered_at(event->time));
			last_call = event->time;
			++*calls;
		}
	}
	assert_int_equal(depth, 0);
	return deepest;
}

struct score {
	size_t calls, wrong_parents, wrong_ends;
};

static void compare_with_facts(struct score *score)
{
	AUTO_FREE VECTOR(struct event) stack = { 0 };

	vector_cover(&stack, 1);
	vector_each(event, &machine.output) {
		struct event open = vector_last(&stack);
		bool resumed = open.flags & EVENT_RESUMED;

		if (!event->site) {
			stack.count--;
			if (!resumed && !(event->flags & EVENT_SUSPENDED))
				score->wrong_ends += machine.facts.items[open.time].end !=
						     (event->flags ? 0 : event->time);
			continue;
		}
		if (!(event->flags & EVENT_RESUMED) ||
		    machine.sites.items[event->site].function == SETJMP) {
			uint64_t parent = machine.facts.items[event->time].parent;

			score->calls++;
			score->wrong_parents += resumed ? open.site != site_entered_at(parent) :
							  open.time != parent;
		}
		vector_push(&stack, *event);
	}
}

static struct score score_of(unsigned habits)
{
	struct score score = { 0 };

	for (int seed = 0; seed < 30; seed++) {
		size_t calls;

		random_seed(seed);
		machine_reset(habits);
		run_program();
		assert_int_equal(run_repair(), 0);
		assert_in_range(check_balance(&calls), 1, 3 * DEEPEST);
		assert_int_equal(calls, machine.entries);
		compare_with_facts(&score);
	}
	print_message("habits %#x: of %zu calls, %zu have a wrong parent and %zu a wrong end\n",
		      habits, score.calls, score.wrong_parents, score.wrong_ends);
	return score;
}

static void check_exact(unsigned habits)
{
	struct score score = score_of(habits);

	assert_int_equal(score.wrong_parents + score.wrong_ends, 0);
}

static void calls_and_tail_calls(void **state)
{
	check_exact(0);
	check_exact(TAIL_CALLS);
	check_exact(CYG | INLINING | TAIL_CALLS);
}

static void signals(void **state)
{
	check_exact(SIGNALS | TAIL_CALLS);
	check_exact(CYG | SIGNALS | INLINING | TAIL_CALLS);
}

static void jumps(void **state)
{
	check_exact(JUMPS | TAIL_CALLS);
	check_exact(JUMPS | TAIL_CALLS | SIGNALS);
}

/* A __cyg hook's position depends on the callee, so a dead namesake can look alive. */
static void jumps_with_cyg_hooks(void **state)
{
	struct score score = score_of(CYG | JUMPS | INLINING | TAIL_CALLS | SIGNALS);

	assert_in_range(score.wrong_parents, 0, score.calls / 1000);
}

static void fibers(void **state)
{
	check_exact(SWITCHES | TAIL_CALLS);
	check_exact(SWITCHES | TRAMPOLINE);
	check_exact(SWITCHES | JUMPS);
	check_exact(CYG | SWITCHES | INLINING | TAIL_CALLS);
	check_exact(CYG | SWITCHES | TRAMPOLINE);
}

static void library_calls(void **state)
{
	check_exact(LIBRARY_CALLS | JUMPS | TAIL_CALLS | SIGNALS);
	check_exact(LIBRARY_CALLS | SWITCHES | JUMPS);
	check_exact(LIBRARY_CALLS | CYG | JUMPS | INLINING | TAIL_CALLS | SIGNALS);
	check_exact(LIBRARY_CALLS | CYG | SWITCHES | INLINING | TAIL_CALLS);
}

static void fiber_from_another_thread_is_not_taken_for_its_neighbour(void **state)
{
	size_t calls, resumed = 0;

	machine_reset(0);
	enter_function(HOME_STACK, 0, 0, NO_CALL);
	emit_library(SWAPCONTEXT, false);
	machine.stack = &machine.stacks[1];
	enter_function(FIBER_STACKS, FIBER_BASE, FTR_SITE_UNCALLED, NO_CALL);
	emit_library(SWAPCONTEXT, false);
	machine.stack = &machine.stacks[0];
	emit_library(SWAPCONTEXT, true);
	emit_library(SWAPCONTEXT, false);
	machine.stack = &machine.stacks[1];
	top()->slot -= FIBER_STACK_SIZE;
	emit_library(SWAPCONTEXT, true);

	assert_int_equal(run_repair(), 0);
	check_balance(&calls);
	vector_each(event, &machine.output)
		resumed += event->site && event->flags & EVENT_RESUMED;
	assert_int_equal(resumed, 1);
}

static void all_at_once_stays_bounded(void **state)
{
	score_of(SWITCHES | JUMPS | SIGNALS | TAIL_CALLS);
	score_of(CYG | SWITCHES | TRAMPOLINE | JUMPS | SIGNALS | INLINING | TAIL_CALLS);
	score_of(LIBRARY_CALLS | SWITCHES | JUMPS | SIGNALS | TAIL_CALLS);
}

/* With one role for entries, since a function's second hook is rightly not counted. */
static void add_garbage_sites(uint32_t count, bool mixed)
{
	uint8_t usual = one_in(2) ? ROLE_ENTER : ROLE_STUBBED;

	while (machine.sites.count <= count) {
		struct call_site site = {
			.role = mixed	  ? random_below(4) :
				one_in(3) ? ROLE_LEAVE :
					    usual,
			.flags = one_in(3) ? random_below(16) : 0,
			.opens_host = one_in(2),
			.is_library_call = one_in(3),
			.place = 1 + random_below(count),
			.function = 1 + random_below(4),
			.output = (uint32_t)machine.sites.count,
			.host = random_below(4),
			.caller_host = random_below(4),
			.caller = random_below(3),
		};

		vector_push(&machine.sites, site);
	}
}

static void garbage(void **state)
{
	for (int seed = 0; seed < 200; seed++) {
		random_seed(seed);
		machine_reset(0);

		uint32_t sites = 2 + random_below(30), stride = 1U << random_below(31);
		size_t calls, nonsense = 0;
		bool mixed = seed % 2;

		add_garbage_sites(sites, mixed);
		for (int i = 0; i < 1000; i++) {
			uint32_t tag = 1 + random_below(2 * sites + 4);
			int role = tag / 2 <= sites ? machine.sites.items[tag / 2].role : 0;

			emit(tag, one_in(50) ? (uint32_t)random_bits() : stride * random_below(8));
			if (!role || role == (tag % 2 ? ROLE_ENTER : ROLE_LEAVE))
				nonsense++;
			else
				machine.entries += tag % 2 == 0;
		}
		assert_int_equal(run_repair(), nonsense);
		check_balance(&calls);
		assert_in_range(calls, mixed ? 0 : machine.entries, machine.entries);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_and_tail_calls),
		cmocka_unit_test(signals),
		cmocka_unit_test(jumps),
		cmocka_unit_test(jumps_with_cyg_hooks),
		cmocka_unit_test(fibers),
		cmocka_unit_test(library_calls),
		cmocka_unit_test(fiber_from_another_thread_is_not_taken_for_its_neighbour),
		cmocka_unit_test(all_at_once_stays_bounded),
		cmocka_unit_test(garbage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
