/* Files that are needed only for a while, or that are renamed once they are complete. */
#pragma once

/* "$TMPDIR/ftr-PURPOSE-XXXXXX", for mkdtemp and its like. The caller frees it. */
char *temporary_template(const char *purpose);

/*
 * Makes an empty, private file from that template, and returns its path, which the caller frees; or
 * fails.
 */
char *temporary_create(const char *purpose);
