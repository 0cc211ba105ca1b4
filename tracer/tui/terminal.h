/* The screen and the keyboard. The terminal is restored at exit, and by any signal that ends us. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A press is one of these, or a byte. */
enum {
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_NOTHING, /* but the screen may have another size */
	PRESS_HANG_UP,
};

#define PRESS_CONTROL(letter) ((letter) - 'a' + 1)

/* A style is a set of these. It has one colour at most. */
enum {
	INK_PLAIN = 0,
	INK_BOLD = 1 << 0,
	INK_FAINT = 1 << 1,
	INK_REVERSE = 1 << 2,
	INK_UNDERLINE = 1 << 3,
	INK_RED = 1 << 4,
	INK_YELLOW = 3 << 4,
	INK_CYAN = 6 << 4,
	INK_COLORS = 7 << 4,
};

/* Fails unless there is a terminal that will do. Changes nothing on it. */
bool terminal_check(void);
bool terminal_open(bool may_color);
void terminal_close(void);

size_t terminal_width(void);
size_t terminal_height(void);
bool terminal_has_unicode(void);

/* Drawing shows only after terminal_show. */
void terminal_erase(void);
void terminal_put(size_t row, size_t column, wchar_t character, unsigned ink);
void terminal_show(void);

/* The next terminal_show sends everything, in case another program has written there. */
void terminal_forget(void);

/* terminal_press waits for half a second at most. This sets a shorter limit. */
void terminal_limit_wait(uint64_t ns);
int terminal_press(void);
