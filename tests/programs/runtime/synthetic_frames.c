/* A toy interpreter, which announces its calls from inside hooked functions as CPython does. */
#include <dlfcn.h>
#include <ftr/synthetic.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNHOOKED __attribute__((no_instrument_function))

static __typeof__(ftr_synthetic_site) *make_site;
static void (*enter)(uint32_t site), (*leave)(uint32_t site), (*warn)(const char *text);
static void (*mute)(bool muted);

static void tidy(void)
{
}

static int work(int number)
{
	return number + 1;
}

static void handler(int number)
{
}

/* As a library does that watches for an interpreter's threads. The runtime calls it too. */
UNHOOKED int pthread_setspecific(pthread_key_t key, const void *value)
{
	int (*next)(pthread_key_t, const void *) = dlsym(RTLD_NEXT, "pthread_setspecific");

	work(0);
	return next(key, value);
}

static void announce(void (*what)(uint32_t), char letter)
{
	char name[] = { letter, '\0' };

	what(make_site(&(struct ftr_synthetic_function){ letter == 'm' ? "a.method" : name,
							 letter == 'b' ? "/lib/b.py" : "/app/a.py",
							 .line = (uint32_t)letter }));
	tidy();
}

static void trace_call(char letter)
{
	announce(enter, letter);
	tidy();
}

static void trace_return(char letter)
{
	tidy();
	announce(leave, letter);
}

UNHOOKED static void exhaust_names(void)
{
	static char name[4000];

	memset(name, 'x', sizeof(name) - 1);
	for (uint32_t line = 1;
	     make_site(&(struct ftr_synthetic_function){ name, name, .line = line }); line++)
		;
	enter(0);
	leave(0);
}

/* A small letter enters a call, and its capital leaves it. Brackets run in a new frame. */
/* NOLINTNEXTLINE(misc-no-recursion): as an interpreter does */
static void *eval(void *script)
{
	char *at = script;
	pthread_t thread;

	for (; *at && *at != ')'; at++) {
		if (*at >= 'a' && *at <= 'z') {
			trace_call(*at);
		} else if (*at >= 'A' && *at <= 'Z') {
			trace_return((char)(*at - 'A' + 'a'));
		} else if (*at == '.') {
			work(7);
		} else if (*at == '(') {
			at = eval(at + 1);
		} else if (*at == '[') {
			pthread_create(&thread, NULL, eval, at + 1);
			pthread_join(thread, (void **)&at);
		} else if (*at == ']') {
			pthread_exit(at + 1);
		} else if (*at == '&' && fork()) {
			wait(NULL);
		} else if (*at == '!') {
			raise(SIGKILL);
		} else if (*at == '$') {
			_exit(0);
		} else if (*at == '?') {
			warn("mind\nthis");
		} else if (*at == '#') {
			exhaust_names();
		} else if (*at == '<' || *at == '>') {
			mute(*at == '<');
		} else if (*at == '^') {
			raise(SIGUSR1);
		}
	}
	return at;
}

int main(int argc, char **argv)
{
	make_site = dlsym(RTLD_DEFAULT, "ftr_synthetic_site");
	enter = dlsym(RTLD_DEFAULT, "ftr_synthetic_enter");
	leave = dlsym(RTLD_DEFAULT, "ftr_synthetic_leave");
	warn = dlsym(RTLD_DEFAULT, "ftr_synthetic_warn");
	mute = dlsym(RTLD_DEFAULT, "ftr_synthetic_mute");
	signal(SIGUSR1, handler);
	eval(argv[1]);
	return 0;
}
