#include "threads.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

#include "api.h"

#define EXPORT __attribute__((visibility("default")))

/* Other libraries' constructors may call the wrappers before this library's has run. */
#define NEXT(name)                                                                  \
	({                                                                          \
		static __typeof__(name) *known;                                     \
		__typeof__(name) *next = __atomic_load_n(&known, __ATOMIC_RELAXED); \
                                                                                    \
		if (__builtin_expect(!next, 0)) {                                   \
			next = dlsym(RTLD_NEXT, #name);                             \
			__atomic_store_n(&known, next, __ATOMIC_RELAXED);           \
		}                                                                   \
		next;                                                               \
	})

/*
 * Each take of the GIL locks this mutex once, and so does each drop. The GIL's holder writes this.
 */
static pthread_mutex_t *gil_mutex;
static pthread_key_t state_key;
static void (*adopt_thread)(void);

static THREAD_LOCAL struct {
	bool is_learning; /* the next mutex to be locked is the GIL's */
	bool holds_gil;
	bool is_new; /* the state has yet to be adopted */
	struct thread_state *state;
} thread;

void threads_watch(void (*adopt)(void))
{
	if (gil_mutex)
		return;
	adopt_thread = adopt;
	thread.state = py.PyGILState_GetThisThreadState();
	for (state_key = 0; state_key < PTHREAD_KEYS_MAX; state_key++)
		if (pthread_getspecific(state_key) == thread.state)
			break;
	thread.is_new = false;
	thread.is_learning = true;
	py.PyEval_RestoreThread(py.PyEval_SaveThread());
	thread.is_learning = false;
	thread.holds_gil = true;
}

void threads_unwatch(void)
{
	__atomic_store_n(&gil_mutex, NULL, __ATOMIC_RELAXED);
}

void threads_note_gil_held(void)
{
	thread.holds_gil = true;
}

EXPORT int pthread_setspecific(pthread_key_t key, const void *value)
{
	int error = NEXT(pthread_setspecific)(key, value);

	if (!__atomic_load_n(&gil_mutex, __ATOMIC_ACQUIRE))
		return error;
	if (value == thread.state) {
		/* After a fork, the state is put under a new key. */
		if (value && pthread_getspecific(state_key) != value)
			state_key = key;
	} else if (key == state_key) {
		thread.state = (struct thread_state *)value;
		thread.is_new = value;
	}
	return error;
}

static void before_take_or_drop(void)
{
	if (thread.is_new && !thread.holds_gil) {
		thread.is_new = false;
		mute_begin();
		py.PyEval_AcquireThread(thread.state);
		adopt_thread();
		py.PyEval_ReleaseThread(thread.state);
		mute_end();
	}
	thread.holds_gil = !thread.holds_gil;
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	if (__builtin_expect(thread.is_learning, 0)) {
		thread.is_learning = false;
		__atomic_store_n(&gil_mutex, mutex, __ATOMIC_RELEASE);
	} else if (mutex == __atomic_load_n(&gil_mutex, __ATOMIC_RELAXED)) {
		before_take_or_drop();
	}
	return NEXT(pthread_mutex_lock)(mutex);
}
