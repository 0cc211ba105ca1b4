/* Making pages of the runtime's zero-filled section into code. Safe in hooks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fills whole pages with pieces of code, each written for its address. False if that is refused. */
bool code_install(uint8_t *pages, size_t size, size_t piece,
		  void (*write)(uint8_t *code, uintptr_t address));
