/* Files that are needed for a while, or that take another's name once they are whole. */
#pragma once

/* "$TMPDIR/ftr-PURPOSE-XXXXXX", for mkdtemp and its like. The caller frees it. */
char *temporary_template(const char *purpose);

/* Makes an empty, private file from that, and returns its path, which the caller frees; or fails.
 */
char *temporary_create(const char *purpose);
