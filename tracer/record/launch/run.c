#include "record/launch/run.h"

#include <ftr/counter.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

static char *cpu_name(void)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], maker[16] = "", part[16], *name = NULL;

	while (file && !name && fgets(line, sizeof(line), file)) {
		sscanf(line, "model name : %m[^\n]", &name);
		/* Arm64 has only numbers. */
		sscanf(line, "CPU implementer : %15s", maker);
		if (sscanf(line, "CPU part : %15s", part) == 1)
			name = text_format("implementer %s, part %s", maker, part);
	}
	if (file)
		fclose(file);
	return name;
}

void run_write_record(const struct run *run)
{
	const struct timebase *timebase = run->parts.timebase;
	const struct processes *processes = run->parts.processes;
	struct trace_run record = run->record;
	AUTO_FREE char *directory = getcwd(NULL, 0), *cpu = NULL;
	struct utsname system = { 0 };
	struct timespec wall;

	uname(&system);
	cpu = cpu_name();
	clock_gettime(CLOCK_REALTIME, &wall);

	uint64_t wall_ns = (uint64_t)wall.tv_sec * NS_PER_SECOND + (uint64_t)wall.tv_nsec;

	record.wall_start = wall_ns - (monotonic_ns() - timebase->origin);
	record.monotonic_start = timebase->origin;
	record.is_origin = true;
	record.version = FTR_VERSION;
	record.directory = record.directory ?: directory;
	record.host = system.nodename;
	record.kernel = system.release;
	record.architecture = system.machine;
	record.cpu = cpu;
	record.cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	record.memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	record.clock = timebase->clock == FTR_CLOCK_COUNTER ? FTR_COUNTER_CLOCKSOURCE : "mono";
	trace_writer_replace(processes->writer, BLOCK_RUNS, processes->run, &record);
	/* A trace that is read at once then has its command. */
	trace_writer_flush(processes->writer);
}

void run_deinit(struct run *run)
{
	free(run->record.waits_remark);
	free(run->record.directory);
}
