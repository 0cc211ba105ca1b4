/* Pointers to variables, in this file and in others. ADDRESS stands for any address. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "traced.h"

#ifdef PLUGIN
int plugin_total;

TRACED int *t_plugin(void)
{
	USE(0);
	return &plugin_total;
}
#else
static pthread_mutex_t db_lock = PTHREAD_MUTEX_INITIALIZER;
long table[4096];

struct holder {
	long *inner, *other;
};

TRACED void *t_pointer(int before, void *pointer, int after)
{
	USE(before + after);
	return pointer;
}

TRACED void t_holder(struct holder holder)
{
	USE(holder);
}

int main(int count, char **words)
{
	long local;

	/* The first call from each place takes the slow path, and the second the quick one. */
	for (int i = 0; i < HIDE(2); i++) {
		pthread_mutex_lock(&db_lock);
		pthread_mutex_unlock(&db_lock);
		USE(t_pointer(1, &table[1000 * i], 2));
		USE(t_pointer(3, i ? &local : malloc(1), 4));
	}
	t_holder((struct holder){ table + 1, NULL });
	fflush(stdout);
	USE(((int *(*)(void))dlsym(dlopen(words[1], RTLD_NOW), "t_plugin"))());
}
#endif
