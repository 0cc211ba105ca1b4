#include "record/pipeline/pipeline.h"

#include <assert.h>
#include <sys/param.h>

static void convert_times(struct stage *stage, struct event *events, size_t count,
			  struct cursor *annotations)
{
	struct pipeline *pipeline = STAGE_OWNER(stage, struct pipeline, clock);

	if (!pipeline->thread.ops->admit_batch(&pipeline->thread))
		return;
	timebase_convert(pipeline->shared->timebase, events, count, &pipeline->latest);
	stage_pass_on(stage, events, count, annotations);
}

static void filter_events(struct stage *stage, struct event *events, size_t count,
			  struct cursor *annotations)
{
	struct pipeline *pipeline = STAGE_OWNER(stage, struct pipeline, filtering);
	struct actions *actions = pipeline->shared->actions;
	struct event_batch *batch = pipeline->shadow.out.batch;

	assert(events == batch->events);
	/* A time filter must judge the durations that a reader would. */
	if (actions->setup.time || actions->setup.actions & ACTION_TIME)
		for (size_t i = 0; i < count; i++)
			events[i].time &= -(1ULL << TRACE_TIME_SHIFT);
	actions_take_toggles(actions, pipeline->shared->timebase);
	filter_feed(&pipeline->filter, events, count, *annotations);
	for (const uint64_t latest = count ? events[count - 1].time : 0;;) {
		count = filter_take(&pipeline->filter, events, &batch->annotations);
		if (filter_dropped(&pipeline->filter) != pipeline->dropped)
			pipeline->accounting.last_drop = latest;
		pipeline->dropped = filter_dropped(&pipeline->filter);
		if (!count)
			break;
		*annotations = cursor_over(batch->annotations.items, batch->annotations.count);
		stage_pass_on(stage, events, count, annotations);
	}
}

static void write_events(struct stage *stage, struct event *events, size_t count,
			 struct cursor *annotations)
{
	struct output_thread *thread = &STAGE_OWNER(stage, struct pipeline, writing)->thread;

	thread->ops->write_events(thread, events, count, annotations);
}

static struct stage *append(struct stage *last, struct stage *stage, stage_function *take)
{
	stage->take = take;
	return last->next = stage;
}

static void connect_stages(struct pipeline *pipeline)
{
	/* The first stage is stack repair, which the decoder feeds. */
	struct stage *last = &pipeline->shadow.out.stage;

	if (pipeline->shared->actions->captures)
		last = append(last, &pipeline->shadow.arguments.stage, open_arguments_take);
	last = append(last, &pipeline->interleaver.out.stage, interleaver_take);
	last = append(last, &pipeline->enable.out.stage, enable_filter_take);
	if (pipeline->shared->budget->share > 0)
		last = append(last, &pipeline->meter.stage, meter_take);
	last = append(last, &pipeline->tally.stage, tally_take);
	last = append(last, &pipeline->clock, convert_times);
	last = append(last, &pipeline->accounting.counting, accounting_count_hooks);
	if (pipeline->shared->actions->filters) {
		last = append(last, &pipeline->filtering, filter_events);
		last = append(last, &pipeline->accounting.restoring, accounting_add_pauses);
	}
	if (pipeline->shared->actions->untimes)
		last = append(last, &pipeline->untiming.stage, untimer_take);
	append(last, &pipeline->writing, write_events);
}

bool pipelines_can_run_together(const struct pipeline_shared *shared)
{
	return shared->budget->share <= 0 && !shared->tally.is_on &&
	       !(shared->actions->setup.actions & ACTIONS_TOGGLE);
}

void pipeline_move(struct pipeline *pipeline, struct shadow_context *context)
{
	assert(!context->batch.count);
	pipeline->shadow.context = context;
	pipeline->shadow.out.batch = pipeline->interleaver.out.batch = pipeline->enable.out.batch =
		&context->batch;
}

void pipeline_init(struct pipeline *pipeline, struct pipeline_shared *shared,
		   struct shadow_context *context, struct process *process,
		   const struct ftr_chunk *first, uint32_t number)
{
	struct actions *actions = shared->actions;

	*pipeline = (struct pipeline){
		.shared = shared,
		.interleaver.shadow = &pipeline->shadow,
		.enable = { .calls = &pipeline->interleaver, shared->toggles, actions },
		.meter.budget = shared->budget,
		.tally.tally = &shared->tally,
		.accounting = { .costs = shared->costs,
				.actions = actions,
				.untimer = &shared->untimer },
		.untiming.untimer = &shared->untimer,
		.thread = { shared->output, process, &pipeline->filter, number,
			    .record = { .process = process->number,
					.tid = (uint32_t)first->tid,
					.start = timebase_ns(shared->timebase, first->taken_at) } },
	};
	shadow_init(&pipeline->shadow, context, process->suspended);
	process->suspended->threads++;
	pipeline_move(pipeline, context);
	if (actions->filters)
		filter_init(&pipeline->filter, &actions->setup, first->stream,
			    actions->rules->depth ?: UINT32_MAX, true);
	pipeline->filter.keeps_tracer_work = true;
	connect_stages(pipeline);
	output_begin_thread(&pipeline->thread);
	enable_filter_start(&pipeline->enable, first->taken_at);
}

void pipeline_inherit(struct pipeline *pipeline, const struct fork_point *parent)
{
	AUTO_FREE synthetic_stack frames = { 0 };
	uint32_t stand_in = 0;

	vector_each(frame, &parent->synthetic) {
		if (frame->is_region) {
			vector_push(&frames, *frame);
		} else if (!stand_in && !frame->is_left) {
			stand_in = actions_forked_child_site(pipeline->shared->actions);
			vector_push(&frames,
				    (struct synthetic_frame){ stand_in, .host = frame->host });
		}
	}
	pipeline->shadow.out.time = parent->stack.out.time;
	enable_filter_start(&pipeline->enable, parent->stack.out.time);
	interleaver_inherit(&pipeline->interleaver, &parent->stack, &frames);
}

void pipeline_resume(struct pipeline *pipeline, uint32_t index, uint32_t position, uint64_t time)
{
	const struct call_site *site = site_table_find(&pipeline->shared->table, 2 * index);

	if (!site)
		return;
	pipeline->shadow.out.time = time;
	shadow_push(
		&pipeline->shadow,
		(struct frame){ (uint64_t)position << 32 | KEY_FRAME | site->place, .site = index },
		EVENT_RESUMED);
	emitter_flush(&pipeline->shadow.out);
}

void pipeline_insert(struct pipeline *pipeline, struct event event, const byte_buffer *items)
{
	struct emitter *out = &pipeline->shadow.out;
	const bool is_annotated = items && items->count;

	enable_filter_expect(&pipeline->enable, &event);
	if (event.flags & EVENT_PAUSE)
		pipeline->accounting.pauses_ns += event.paused;
	out->time = event.time;
	emit(out, event.site, event.flags | (is_annotated ? EVENT_ANNOTATED : 0));
	if (is_annotated)
		put_counted(&out->batch->annotations, items->items, items->count);
	emitter_flush(out);
}

void pipeline_describe(struct pipeline *pipeline)
{
	pipeline->thread.record.tracer_time = accounting_tracer_time(&pipeline->accounting);
	meter_describe(&pipeline->meter, &pipeline->thread.record);
}

void pipeline_finish(struct pipeline *pipeline, uint64_t time, bool shows_stack)
{
	struct trace_thread *record = &pipeline->thread.record;
	uint64_t sites[LAST_STACK_FRAMES];

	enable_filter_finish(&pipeline->enable, time);
	if (shows_stack)
		record->open_calls =
			interleaver_stack(&pipeline->interleaver, sites, COUNT_OF(sites));
	pipeline->shadow.out.time = time;
	interleaver_unwind(&pipeline->interleaver);
	emitter_flush(&pipeline->shadow.out);
	record->last_stack =
		(struct number_list){ sites, MIN(record->open_calls, COUNT_OF(sites)) };
	pipeline_describe(pipeline);
	output_end_thread(&pipeline->thread);
	record->last_stack = (struct number_list){ 0 };

	if (pipeline->filter.unjudged_site)
		pipeline->shared->actions->unjudged_site = pipeline->filter.unjudged_site;
	filter_deinit(&pipeline->filter);
	accounting_deinit(&pipeline->accounting);
	untimer_thread_deinit(&pipeline->untiming);
	tally_thread_stop(&pipeline->tally);
	keyed_deinit(&pipeline->coroutines.known);
	interleaver_deinit(&pipeline->interleaver);
	shadow_deinit(&pipeline->shadow);
}
