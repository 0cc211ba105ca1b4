/*
 * A switch of greenlets shows at the next Python call or return. But gevent's hub waits in compiled
 * code, and that time would go to the greenlet that ran last. So greenlet is asked to tell of each
 * switch at once.
 */
#pragma once

#pragma GCC visibility push(hidden)

/* Call this when the thread may have switched stacks. It needs the GIL, and a muted thread. */
void greenlets_watch(void);

#pragma GCC visibility pop
