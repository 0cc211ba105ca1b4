#include "first_arguments.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "sites.h"

struct begun_frame {
	const struct frame *frame;
	const struct object *code;
	uint32_t session;
	long offset; /* of its first instruction; only for a frame that can be suspended */
	size_t size;
	char texts[];
};

/* A frame whose end was not reported stays until its address is used again. */
static void *begun_frames;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int by_frame(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct begun_frame *)left)->frame;
	const uintptr_t b = (uintptr_t)((const struct begun_frame *)right)->frame;

	return (a > b) - (a < b);
}

/* This needs the lock. */
static struct begun_frame *find(const struct open_call *call)
{
	struct begun_frame **node =
		tfind(&(struct begun_frame){ .frame = call->frame }, &begun_frames, by_frame);

	return node ? *node : NULL;
}

static void replace(const struct open_call *call, struct begun_frame *new)
{
	pthread_mutex_lock(&lock);

	struct begun_frame *old = find(call);

	if (old)
		tdelete(old, &begun_frames, by_frame);
	if (new && !tsearch(new, &begun_frames, by_frame))
		free(new);
	pthread_mutex_unlock(&lock);
	free(old);
}

static long offset_of(const struct open_call *call, long otherwise)
{
	if (!(call->traits & (CALL_GENERATOR | CALL_COROUTINE)))
		return otherwise;

	TRACER_WORK;

	return frame_offset(call->frame);
}

struct value_texts first_arguments_take(const struct open_call *call)
{
	const struct value_texts values = values_of_arguments(call->code);
	struct begun_frame *begun = values.size ? malloc(sizeof(*begun) + values.size) : NULL;

	if (begun) {
		*begun = (struct begun_frame){ call->frame, call->code, stack.session,
					       offset_of(call, 0), values.size };
		memcpy(begun->texts, values.bytes, values.size);
	}
	replace(call, begun);
	return values;
}

/* An exception can enter a frame that has not begun, at the address of one that has died unseen. */
struct value_texts first_arguments_again(const struct open_call *call)
{
	const long offset = offset_of(call, 1);
	struct value_texts values = { 0 };

	pthread_mutex_lock(&lock);

	const struct begun_frame *begun = find(call);

	if (begun && begun->code == call->code && begun->session == stack.session &&
	    offset > begun->offset && (values.bytes = malloc(begun->size))) {
		values.size = begun->size;
		memcpy(values.bytes, begun->texts, values.size);
	}
	pthread_mutex_unlock(&lock);
	return values.size ? values : values_unknown(call->code);
}

void first_arguments_forget(const struct open_call *call)
{
	replace(call, NULL);
}
