/* Keeps the loaded files' plans applied as files come and go. Not for hooks. */
#pragma once

/* Does nothing if no file has come or gone, or if the recorder makes no plans. */
void plans_update(void);
