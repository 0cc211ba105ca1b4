/*
 * Gets into each new thread before its first Python call, whether Python or C code started it.
 * Before 3.12 no interface does that, so two functions of libc are wrapped: pthread_setspecific
 * shows a thread being given its state, and pthread_mutex_lock shows it about to take the GIL. Only
 * then is the GIL taken on its behalf, so no deadlock is possible that was not before.
 */
#pragma once

#pragma GCC visibility push(hidden)

/* This needs the GIL. From now on each new thread calls adopt, with the GIL and its own state. */
void threads_watch(void (*adopt)(void));
void threads_unwatch(void);

/* Corrects the record of whether this thread holds the GIL, which a fork upsets. */
void threads_note_gil_held(void);

#pragma GCC visibility pop
