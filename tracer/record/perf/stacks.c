#include "record/perf/stacks.h"

#include "base/text.h"
#include "trace/samples.h"

#define CUT_NAME "[stack cut]"
/* Each new stack adds records, which the recorder keeps. Past so many, samples get no more. */
#define MAX_ADDRESSES 2000000

struct unwinding {
	struct resolver *resolver;
	const struct task *task;
	struct code_space *space;
	const struct stack_copy *copy;
	uint64_t places[MAX_SAMPLE_FRAMES]; /* innermost first */
	size_t count;
};

static struct code_place place_of(const struct unwinding *unwinding, uint64_t address)
{
	return resolver_locate(unwinding->resolver, unwinding->space, address);
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	const struct unwinding *unwinding = context;
	const struct stack_copy *copy = unwinding->copy;
	const uint64_t offset = address - copy->registers[WALK_STACK_POINTER];
	const size_t size = cursor_left(&copy->bytes);

	if (offset > size || size - offset < sizeof(*word))
		/* The real return address of a stub lies in the runtime, and never changes. */
		return place_of(unwinding, address).is_stub &&
		       proc_read_memory(unwinding->task->tid, address, word, sizeof(*word)) ==
			       sizeof(*word);
	memcpy(word, copy->bytes.at + offset, sizeof(*word));
	return true;
}

static struct located_code locate(void *context, uint64_t address)
{
	return place_of(context, address).code;
}

static bool is_in(const struct unwinding *unwinding, size_t frame, const char *file)
{
	return text_starts_with(text_basename(place_of(unwinding, unwinding->places[frame]).path),
				file);
}

/* The outermost frame is an entry point. So stacks begin at main, as those of traced calls do. */
static void drop_start(struct unwinding *unwinding)
{
	size_t count = unwinding->count - 1;

	while (count && is_in(unwinding, count - 1, "libc.so"))
		count--;
	unwinding->count = count ?: unwinding->count;
}

/* Returns false if the stack is cut. */
static bool unwind(struct unwinding *unwinding)
{
	struct stack_walk walk = { read_word, locate, unwinding, .known = unwinding->copy->known };
	enum walk_step step = walk.known ? WALK_STEPPED : WALK_LOST;

	memcpy(walk.registers, unwinding->copy->registers, sizeof(walk.registers));
	for (size_t steps = 0; step == WALK_STEPPED && steps < MAX_SAMPLE_FRAMES - 2; steps++) {
		const uint64_t address = stack_walk_place(&walk);
		const struct code_place place = place_of(unwinding, address);

		/* In a thread that is not traced, a stub is left over from an earlier attach. */
		if (place.is_stub ? unwinding->task->is_claimed : !place.path)
			return place.is_stub;
		if (!resolver_is_tracers(unwinding->resolver, unwinding->space, address))
			unwinding->places[unwinding->count++] = address;
		step = stack_walk_next(&walk);
	}
	if (!unwinding->count)
		return false;

	/* The loader's entry point has no unwind table. */
	const bool is_whole = step == WALK_ENDED ||
			      (step == WALK_LOST && is_in(unwinding, unwinding->count - 1, "ld-") &&
			       !stack_walk_has_rules(&walk));

	if (is_whole)
		drop_start(unwinding);
	return is_whole;
}

uint32_t stack_callers(struct resolver *resolver, const struct task *task,
		       const struct perf_record *sample, bool counts_own)
{
	struct code_space *space = &task->image->space;
	struct unwinding unwinding = { resolver, task, space, .copy = &sample->sample.stack };

	/* The kernel is taking an ended thread apart, or the time is the tracer's. */
	if (!sample->sample.address || resolver_is_tracers(resolver, space, sample->sample.address))
		return 0;

	const bool is_whole =
		resolver->symbolizer->addresses.count < MAX_ADDRESSES && unwind(&unwinding);
	uint32_t caller = is_whole ? 0 : resolver_made_up(resolver, CUT_NAME, ADDRESS_IS_CUT, 0);

	while (unwinding.count > !counts_own)
		caller = resolver_caller(resolver, space, sample,
					 unwinding.places[--unwinding.count], caller);
	return caller;
}
