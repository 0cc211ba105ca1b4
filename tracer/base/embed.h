/*
 * Text files that are built into the command. The Makefile rebuilds whatever uses this header when
 * one of them changes.
 */
#pragma once

/* Defines name as the file's text, at file scope. The path is from the top of the source tree. */
#define EMBED(name, path)                                                 \
	__asm__(".pushsection .rodata\n" #name ":\n"                      \
		".incbin \"" path "\"\n"                                  \
		".byte 0\n"                                               \
		".popsection");                                           \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses) */ \
		__attribute__((visibility("hidden")))
