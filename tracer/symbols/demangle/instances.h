/*
 * Tells the instances of a C++ template or a generic Rust function apart in few words. Of their
 * arguments, only those that differ are given, and only in as much detail as that takes:
 * "_, vector" stands for any first argument, and a second that is some std::vector.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* In a label, this goes before such a text. */
#define INSTANCE_WORD "with "

/* A new string that is the same for the copies of one instance, and empty if the symbol is none. */
char *instance_arguments(const char *symbol);

/*
 * Replaces each of the strings from instance_arguments with its short text. That is empty if it
 * would be long, or if all are alike.
 */
void shorten_instances(char **arguments, size_t count);

/* Whether a short text describes the symbol. */
bool is_instance_with(const char *symbol, const char *text);
