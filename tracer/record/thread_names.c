#include "record/thread_names.h"

#include "record/processes.h"

struct thread_name {
	uint64_t set_at; /* ticks */
	char text[FTR_THREAD_NAME_SIZE];
};

void thread_names_deinit(struct thread_names *names)
{
	map_deinit(&names->numbers);
	vector_deinit(&names->all);
}

void process_name_thread(struct process *process, pid_t tid, const char *name, uint64_t ticks)
{
	if (!map_get(&process->thread_names.numbers, (uint32_t)tid)) {
		vector_push(&process->thread_names.all, (struct thread_name){ 0 });
		map_put(&process->thread_names.numbers, (uint32_t)tid,
			(uint32_t)process->thread_names.all.count);
	}

	struct thread_name *entry =
		&process->thread_names.all
			 .items[map_get(&process->thread_names.numbers, (uint32_t)tid) - 1];

	if (ticks >= entry->set_at) {
		*entry = (struct thread_name){ .set_at = ticks };
		memcpy(entry->text, name, strnlen(name, sizeof(entry->text) - 1));
	}
}

const char *process_thread_name(const struct process *process, pid_t tid)
{
	uint32_t number = map_get(&process->thread_names.numbers, (uint32_t)tid);

	return number ? process->thread_names.all.items[number - 1].text : "";
}
