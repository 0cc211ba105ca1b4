/*
 * Keeps the loaded files' plans applied as files come and go. Not for hooks.
 *
 * The runtime exports __gmon_start__, which each file's _init calls after relocation and before any
 * constructor. So no other thread runs the code that a plan changes. The work is done under
 * dl_iterate_phdr's lock, and a fork waits for it.
 */
#pragma once

/* Takes in the files that are loaded. In a pending session, this only fills their journals. */
void plans_start(void);

/* These follow the recorder's making those changes, and its taking all changes back. */
void plans_settle(void);
void plans_retire(void);

/* Does nothing if no file has been loaded or unloaded, or if the recorder makes no plans. */
void plans_update(void);

/* This thread is about to call dlopen with these flags. */
void plans_expect_load(int flags);

/*
 * Updates after a dlopen, for a library that was linked without the usual start-up files, and so
 * did not call __gmon_start__.
 */
void plans_catch_up(void);
