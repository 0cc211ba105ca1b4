/* Runs a seccomp filter as the kernel would. Safe in hooks, and on any instructions. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the filter's action. One that the kernel would refuse gives SECCOMP_RET_KILL_THREAD. */
uint32_t seccomp_filter_run(const struct sock_filter *code, size_t length,
			    const struct seccomp_data *call);
