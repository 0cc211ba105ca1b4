#include "record/perf/tasks.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

static void set_name(char name[FTR_THREAD_NAME_SIZE], const char *text)
{
	snprintf(name, FTR_THREAD_NAME_SIZE, "%s", text);
}

static struct image *find_image(const struct tasks *tasks, pid_t pid)
{
	struct image **place = keyed_find(&tasks->images, (uint32_t)pid);

	return place ? *place : NULL;
}

struct task *tasks_find(const struct tasks *tasks, pid_t tid)
{
	struct task **place = keyed_find(&tasks->all, (uint32_t)tid);

	return place ? *place : NULL;
}

static void end_image(struct tasks *tasks, struct image *image, enum ending ending, uint64_t time)
{
	struct process *process = image->process;

	if (process && !image->is_claimed && !process->record.ending && ending) {
		process->record.ending = ending;
		process->record.end = timebase_since_origin(tasks->processes->timebase, time);
	}
	code_space_deinit(&image->space);
	words_destroy(image->command);
	image->command = NULL;
}

static struct image *begin_image(struct tasks *tasks, pid_t pid, pid_t parent, uint64_t time)
{
	struct image *image = find_image(tasks, pid);

	if (!image)
		*keyed_get(&tasks->images, (uint32_t)pid) = image = NEW(struct image);
	end_image(tasks, image, ENDING_EXIT, time);
	*image = (struct image){ pid, parent, image->generation + 1, .start = time };
	return image;
}

void tasks_flush_one(struct tasks *tasks, struct task *task)
{
	sideband_encoder_flush(&task->encoder, tasks->processes->writer, BLOCK_SAMPLES,
			       task->thread);
}

static bool is_current(const struct task *task)
{
	return task->generation == task->image->generation;
}

/* True if the task was the last of its image. */
static bool end_task(struct tasks *tasks, struct task *task)
{
	bool lived = task->lives;

	tasks_flush_one(tasks, task);
	sideband_encoder_deinit(&task->encoder);
	task->lives = false;
	return lived && is_current(task) && !--task->image->tasks;
}

static struct task *begin_task(struct tasks *tasks, struct image *image, pid_t tid,
			       const char *name, uint64_t time)
{
	struct task *task = tasks_find(tasks, tid);
	struct task fresh = { tid, image, image->generation, .start = time, .lives = true };

	set_name(fresh.name, name);
	if (!task)
		*keyed_get(&tasks->all, (uint32_t)tid) = task = NEW(struct task);
	end_task(tasks, task);
	*task = fresh;
	image->tasks++;
	return task;
}

/* Asks /proc about a process that was running already, or whose birth was lost. */
static struct image *image_of(struct tasks *tasks, pid_t pid, pid_t tid, uint64_t time)
{
	struct image *image = find_image(tasks, pid);

	if (!image) {
		AUTO_FREE char *name = proc_name(pid);

		image = begin_image(tasks, pid, proc_status(pid).parent, time);
		set_name(image->name, name);
		resolver_map_from_proc(tasks->resolver, &image->space, tid, 0);
	}
	return image;
}

struct task *tasks_get(struct tasks *tasks, pid_t pid, pid_t tid, uint64_t time)
{
	struct task *task = tasks_find(tasks, tid);

	if (task && task->image->pid == pid && is_current(task))
		return task;

	AUTO_FREE char *name = proc_name(tid);

	return begin_task(tasks, image_of(tasks, pid, tid, time), tid, name, time);
}

/* By now the pid may run another program, or none. */
static void learn_command(struct image *image)
{
	if (image->command)
		return;
	image->command = proc_command(image->pid);

	AUTO_FREE char *name = proc_name(image->pid);

	if (image->command[0] && !strcmp(name, image->name))
		return;
	words_destroy(image->command);
	image->command = words_split(image->name, strlen(image->name) + 1);
}

struct process *tasks_process(struct tasks *tasks, struct image *image)
{
	if (image->process)
		return image->process;
	learn_command(image);
	const struct trace_process record = {
		.pid = (uint32_t)image->pid,
		.parent_pid = (uint32_t)image->parent,
		.module = resolver_executable(tasks->resolver, &image->space),
		.command = image->command,
		.start = timebase_since_origin(tasks->processes->timebase, image->start),
	};

	return image->process = processes_add_from_kernel(tasks->processes, record);
}

void tasks_write_thread(struct tasks *tasks, struct task *task)
{
	struct trace_thread record = { .process = tasks_process(tasks, task->image)->number,
				       .tid = (uint32_t)task->tid,
				       .name = task->name,
				       .start = timebase_since_origin(tasks->processes->timebase,
								      task->start) };

	tasks->unclaimed_threads += !task->thread;
	trace_writer_put(tasks->processes->writer, BLOCK_THREADS, &task->thread, &record);
}

static void take_name(struct tasks *tasks, const struct perf_record *record)
{
	struct task *task = tasks_get(tasks, record->pid, record->tid, record->time);

	set_name(task->name, record->name);
	if (record->pid == record->tid)
		set_name(task->image->name, record->name);
	if (task->thread && !task->is_claimed)
		tasks_write_thread(tasks, task);
}

static void take_exec(struct tasks *tasks, const struct perf_record *record)
{
	struct image *image = find_image(tasks, record->pid);

	if (image)
		end_image(tasks, image, ENDING_EXEC, record->time);
	image = begin_image(tasks, record->pid, image ? image->parent : getpid(), record->time);
	set_name(image->name, record->name);
	begin_task(tasks, image, record->tid, record->name, record->time);
	if (record->pid == tasks->program && tasks->command) {
		image->command = words_copy(tasks->command);
		tasks->command = NULL;
	}
}

static void take_birth(struct tasks *tasks, const struct perf_record *record)
{
	struct task *task = tasks_find(tasks, record->tid);

	if (task && task->is_early && task->lives) {
		task->is_early = false;
		return;
	}

	const struct task *parent =
		tasks_get(tasks, record->parent.pid, record->parent.tid, record->time);
	struct image *image = parent->image;

	if (record->pid != image->pid) {
		image = begin_image(tasks, record->pid, image->pid, record->time);
		set_name(image->name, parent->name);
		code_space_inherit(&image->space, &parent->image->space);
		if (parent->image->command)
			image->command = words_copy(parent->image->command);
	}
	begin_task(tasks, image, record->tid, parent->name, record->time);
}

void tasks_take_record(struct tasks *tasks, const struct perf_record *record)
{
	struct task *task;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		resolver_map(tasks->resolver,
			     &image_of(tasks, record->pid, record->tid, record->time)->space,
			     record->tid, &record->code);
		break;
	case PERF_RECORD_COMM:
		(record->is_exec ? take_exec : take_name)(tasks, record);
		break;
	case PERF_RECORD_FORK:
		take_birth(tasks, record);
		break;
	case PERF_RECORD_EXIT:
		task = tasks_find(tasks, record->tid);
		if (task && end_task(tasks, task))
			end_image(tasks, task->image, ENDING_EXIT, record->time);
		break;
	default:
		break;
	}
}

void tasks_flush(struct tasks *tasks)
{
	vector_each(task, &tasks->all)
		tasks_flush_one(tasks, *task);
}

void tasks_end(struct tasks *tasks)
{
	vector_each(task, &tasks->all) {
		end_task(tasks, *task);
		free(*task);
	}
	vector_each(image, &tasks->images) {
		end_image(tasks, *image, ENDING_UNKNOWN, 0);
		free(*image);
	}
	keyed_deinit(&tasks->all);
	keyed_deinit(&tasks->images);
}

/* The two clocks may disagree by more than a new thread takes to reach its first hook. */
static struct task *claimable_task(struct tasks *tasks, pid_t pid, pid_t tid)
{
	bool is_known = tasks_find(tasks, tid);
	struct task *task = tasks_get(tasks, pid, tid, monotonic_ns());

	task->is_early |= !is_known;
	return task;
}

struct process *tasks_claim_process(struct tasks *tasks, pid_t pid)
{
	struct image *image = find_image(tasks, pid) ?: claimable_task(tasks, pid, pid)->image;

	if (image->is_claimed)
		return NULL;
	image->is_claimed = true;
	return tasks_process(tasks, image);
}

uint32_t tasks_claim_thread(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct task *task = claimable_task(tasks, pid, tid);

	if (task->is_claimed)
		task = begin_task(tasks, task->image, task->tid, task->name, task->start);
	if (task->thread)
		tasks->unclaimed_threads--;
	else
		task->thread = trace_writer_add(tasks->processes->writer, BLOCK_THREADS,
						&(struct trace_thread){ .name = task->name });
	task->is_claimed = true;
	return task->thread;
}

void tasks_note_trampoline_area(struct tasks *tasks, pid_t pid, struct range area)
{
	struct image *image = find_image(tasks, pid);

	if (image)
		ranges_put(&image->space.trampoline_areas, area);
}
