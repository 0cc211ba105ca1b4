#include "record/pipeline/interleaver.h"

#include "unit.h"

#define SEEDS 200
#define STEPS 3000

/* Machine calls have the first two sites, and synthetic calls the rest. */
enum {
	SITE_WORK = 1,
	SITE_MACHINERY,
	FIRST_SYNTHETIC,
	SITES = 8
};

struct run {
	struct site_table table;
	struct shadow_context context;
	struct shadow shadow;
	struct interleaver interleaver;
	struct stage sink;
	uint64_t calls[SITES];
	VECTOR(struct event) output;
	VECTOR(uint32_t) expected; /* entries' sites, and 0 for exits, without the machinery */
};

static void collect(struct stage *stage, struct event *events, size_t count,
		    struct cursor *annotations)
{
	for (size_t i = 0; i < count; i++)
		vector_push(&STAGE_OWNER(stage, struct run, sink)->output, events[i]);
}

static void run_init(struct run *run, uint64_t seed)
{
	random_seed(seed);
	*run = (struct run){ .context.table = &run->table, .sink.take = collect };
	shadow_init(&run->shadow, &run->context, NULL);
	run->interleaver.shadow = &run->shadow;
	run->interleaver.out =
		(struct emitter){ { interleaver_take, &run->sink }, .batch = &run->context.batch };
	run->shadow.out.stage.next = &run->interleaver.out.stage;
	for (uint32_t site = 0; site < FIRST_SYNTHETIC; site++)
		vector_push(&run->table.sites, (struct call_site){ .output = site });
}

static void run_deinit(struct run *run)
{
	vector_deinit(&run->table.sites);
	vector_deinit(&run->output);
	vector_deinit(&run->expected);
	shadow_deinit(&run->shadow);
	interleaver_deinit(&run->interleaver);
}

static void step(struct run *run, uint32_t site, bool enters)
{
	run->shadow.out.time += random_below(3);
	run->calls[site] += enters;
	if (site >= FIRST_SYNTHETIC)
		interleaver_add(&run->interleaver, enters ? SYNTHETIC_ENTER : SYNTHETIC_LEAVE,
				site);
	else if (enters)
		shadow_push(&run->shadow, (struct frame){ KEY_FRAME, .site = site }, 0);
	else
		shadow_pop(&run->shadow, 0);
	if (one_in(20))
		emit(&run->shadow.out, random_below(2), EVENT_PAUSE);
	if (one_in(200))
		emitter_flush(&run->shadow.out);
}

/* From inside some frames, each of which may make another call before it returns. */
static void announce(struct run *run, uint32_t site, bool enters)
{
	uint32_t frames = random_below(4);

	for (uint32_t i = 0; i < frames; i++)
		step(run, SITE_MACHINERY, true);
	step(run, site, enters);
	while (frames--) {
		if (one_in(2)) {
			step(run, SITE_MACHINERY, true);
			step(run, SITE_MACHINERY, false);
		}
		step(run, SITE_MACHINERY, false);
	}
}

/* Checks what holds for any input, and leaves only the calls that are not the machinery's. */
static void finish(struct run *run)
{
	AUTO_FREE VECTOR(uint32_t) open = { 0 };
	uint64_t time = 0;
	size_t kept = 0;

	interleaver_unwind(&run->interleaver);
	emitter_flush(&run->shadow.out);
	vector_reserve(&open, run->output.count + 1);
	vector_each(event, &run->output) {
		assert_true(event->time >= time);
		time = event->time;
		if (event->flags & EVENT_PAUSE)
			continue;
		assert_true(event->site || open.count);
		if (event->site)
			vector_push(&open, event->site);
		run->calls[event->site] -= event->site && !(event->flags & EVENT_RESUMED);
		if ((event->site ?: open.items[--open.count]) != SITE_MACHINERY)
			run->output.items[kept++] = *event;
	}
	run->output.count = kept;
	assert_int_equal(open.count, 0);
	for (int site = 0; site < SITES; site++)
		assert_int_equal(run->calls[site], 0);
}

static void an_interpreter_gives_its_true_tree(void **state)
{
	for (int seed = 1; seed <= SEEDS; seed++) {
		AUTO_FREE VECTOR(uint32_t) open = { 0 };
		struct run run;

		run_init(&run, (uint64_t)seed);
		for (int i = 0; i < STEPS || open.count; i++) {
			bool enters = !open.count || (i < STEPS && one_in(2));
			uint32_t site =
				!enters ? open.items[--open.count] :
				one_in((uint32_t)seed) ?
					  FIRST_SYNTHETIC + random_below(SITES - FIRST_SYNTHETIC) :
					  SITE_WORK;

			if (enters)
				vector_push(&open, site);
			vector_push(&run.expected, enters ? site : 0);
			(site == SITE_WORK ? step : announce)(&run, site, enters);
		}
		finish(&run);
		assert_int_equal(run.output.count, run.expected.count);
		for (size_t i = 0; i < run.output.count; i++)
			assert_int_equal(run.output.items[i].plain_site, run.expected.items[i]);
		run_deinit(&run);
	}
}

static void any_sequence_gives_balanced_calls_and_exact_counts(void **state)
{
	for (int seed = 1; seed <= SEEDS; seed++) {
		struct run run;

		run_init(&run, (uint64_t)seed);
		for (int i = 0; i < STEPS; i++) {
			if (one_in((uint32_t)seed % 16 + 2))
				step(&run, FIRST_SYNTHETIC + random_below(SITES - FIRST_SYNTHETIC),
				     !one_in((uint32_t)seed % 5 + 2));
			else if (shadow_top(&run.shadow) && one_in(30))
				shadow_pop(&run.shadow,
					   EVENT_INFERRED | (one_in(2) ? EVENT_SUSPENDED : 0));
			else
				step(&run, SITE_WORK, !shadow_top(&run.shadow) || one_in(2));
			if (one_in(500))
				interleaver_settle(&run.interleaver);
		}
		finish(&run);
		run_deinit(&run);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interpreter_gives_its_true_tree),
		cmocka_unit_test(any_sequence_gives_balanced_calls_and_exact_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
