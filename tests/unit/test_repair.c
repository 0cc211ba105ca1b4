/* Stack repair against the model machine. */
#include <sys/param.h>

#include "model_machine.h"
#include "unit.h"

static void describe(void *argument, uint32_t index, struct call_site *site)
{
	if (index < machine.sites.count)
		*site = machine.sites.items[index];
}

static void collect(struct stage *stage, struct event *events, size_t count,
		    struct cursor *annotations)
{
	for (size_t i = 0; i < count; i++)
		vector_push(&machine.output, events[i]);
}

/* Returns how many events made no sense. */
static uint64_t run_repair(void)
{
	struct site_table table = { .describe = describe };
	struct repair repair = { .context.table = &table };
	struct suspended suspended = { 0 };
	struct stage sink = { .take = collect };
	struct shadow shadow;
	size_t count = machine.events.count;

	machine_emit(0, 0);
	shadow_init(&shadow, &repair.context, &suspended);
	shadow.out.stage.next = &sink;
	for (size_t at = 0, part; at < count; at += part) {
		part = 1 + random_below(2 * EVENT_BATCH);
		part = MIN(part, count - at);
		assert_int_equal(repair_feed(&repair, &shadow, machine.events.items + at, part),
				 part);
	}
	shadow_unwind(&shadow);
	emitter_flush(&shadow.out);
	shadow_deinit(&shadow);
	suspended_deinit(&suspended);
	repair_deinit(&repair);
	site_table_deinit(&table);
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

	vector_grow(&stack, 1);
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
		machine_run();
		assert_int_equal(run_repair(), 0);
		assert_between(check_balance(&calls), 1, 3 * DEEPEST);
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

	assert_between(score.wrong_parents, 0, score.calls / 1000);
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
	machine_enter(HOME_STACK, 0, 0, NO_CALL);
	machine_emit_library(SWAPCONTEXT, false);
	machine.stack = &machine.stacks[1];
	machine_enter(FIBER_STACKS, FIBER_BASE, FTR_SITE_UNCALLED, NO_CALL);
	machine_emit_library(SWAPCONTEXT, false);
	machine.stack = &machine.stacks[0];
	machine_emit_library(SWAPCONTEXT, true);
	machine_emit_library(SWAPCONTEXT, false);
	machine.stack = &machine.stacks[1];
	machine_top()->slot -= FIBER_STACK_SIZE;
	machine_emit_library(SWAPCONTEXT, true);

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

			machine_emit(tag, one_in(50) ? (uint32_t)random_bits() :
						       stride * random_below(8));
			if (!role || role == (tag % 2 ? ROLE_ENTER : ROLE_LEAVE))
				nonsense++;
			else
				machine.entries += tag % 2 == 0;
		}
		assert_int_equal(run_repair(), nonsense);
		check_balance(&calls);
		assert_between(calls, mixed ? 0 : machine.entries, machine.entries);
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
