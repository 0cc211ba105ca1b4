#include "record/perf/sample_queue.h"

#include <sys/param.h>

#include "base/jobs.h"
#include "base/units.h"

#define PUMP_NS (3 * NS_PER_MS)
/* When this much waits, the recorder is behind, and further samples lose their stacks. */
#define MAX_WAITING_STACKS (32 << 20)
/* Beyond this they stay in the rings, and the kernel counts what it drops. */
#define MAX_WAITING (256 << 20)

struct trailer {
	uint32_t pid, tid;
	uint64_t time, id;
};

struct filling {
	struct sample_queue *queue;
	uint64_t until;
};

/* A sample ends with room for a stack, and with how much of that room the kernel has filled. */
static size_t useful_size(const struct sample_queue *queue, struct cursor body)
{
	const size_t size = cursor_left(&body), room = queue->rings->stack_size;
	uint64_t filled;

	if (!room || size < room + sizeof(struct sample_body) + sizeof(filled))
		return size;
	memcpy(&filled, body.end - sizeof(filled), sizeof(filled));
	return size - sizeof(filled) - room +
	       (queue->waiting.bodies.count < MAX_WAITING_STACKS ? MIN(filled, room) : 0);
}

static void add(struct record_batch *batch, struct queued_record record, const uint8_t *body)
{
	record.offset = batch->bodies.count;
	vector_push(&batch->records, record);
	put_bytes(&batch->bodies, body, record.size);
}

static bool copy_record(void *context, struct perf_event_header header, struct cursor body)
{
	const struct filling *filling = context;
	struct sample_queue *queue = filling->queue;
	const bool is_sample = header.type == PERF_RECORD_SAMPLE;
	const size_t size = cursor_left(&body);
	uint64_t time;

	if (size < (is_sample ? sizeof(struct sample_body) : sizeof(struct trailer)))
		return true;
	memcpy(&time,
	       is_sample ? body.at + offsetof(struct sample_body, time) :
			   body.end - sizeof(struct trailer) + offsetof(struct trailer, time),
	       sizeof(time));
	time += (uint64_t)queue->rings->clock_offset;
	if (time > filling->until || queue->waiting.bodies.count > MAX_WAITING)
		return false;
	add(&queue->waiting,
	    (struct queued_record){ time, .size = is_sample ? useful_size(queue, body) : size,
				    header },
	    body.at);
	return true;
}

static void empty_rings(struct sample_queue *queue, uint64_t until)
{
	vector_each(ring, &queue->rings->all)
		ring_take(queue->rings, ring, copy_record, &(struct filling){ queue, until });
}

static void *pump(void *argument)
{
	struct sample_queue *queue = argument;

	pthread_mutex_lock(&queue->lock);
	while (queue->is_pumping) {
		empty_rings(queue, UINT64_MAX);

		const uint64_t next = monotonic_ns() + PUMP_NS;

		pthread_cond_clockwait(&queue->stop, &queue->lock, CLOCK_MONOTONIC,
				       &(struct timespec){ (time_t)(next / NS_PER_SECOND),
							   (long)(next % NS_PER_SECOND) });
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

void sample_queue_start_pump(struct sample_queue *queue)
{
	queue->is_pumping = true;
	if (!start_thread(&queue->pump, pump, queue))
		queue->is_pumping = false;
}

static void batch_deinit(struct record_batch *batch)
{
	vector_deinit(&batch->records);
	vector_deinit(&batch->bodies);
}

void sample_queue_deinit(struct sample_queue *queue)
{
	if (queue->is_pumping) {
		pthread_mutex_lock(&queue->lock);
		queue->is_pumping = false;
		pthread_cond_signal(&queue->stop);
		pthread_mutex_unlock(&queue->lock);
		pthread_join(queue->pump, NULL);
	}
	batch_deinit(&queue->taken);
	batch_deinit(&queue->waiting);
}

static int by_time(const void *left, const void *right)
{
	const struct queued_record *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

void sample_queue_take(struct sample_queue *queue, uint64_t until)
{
	const struct record_batch spare = queue->taken;
	struct record_batch *taken = &queue->taken;
	size_t kept = 0;

	pthread_mutex_lock(&queue->lock);
	empty_rings(queue, until);
	*taken = queue->waiting;
	queue->waiting = spare;
	queue->waiting.records.count = queue->waiting.bodies.count = 0;
	vector_each(record, &taken->records)
		if (record->time <= until)
			taken->records.items[kept++] = *record;
		else
			add(&queue->waiting, *record, taken->bodies.items + record->offset);
	pthread_mutex_unlock(&queue->lock);
	taken->records.count = kept;
	vector_sort(&taken->records, by_time);
}
