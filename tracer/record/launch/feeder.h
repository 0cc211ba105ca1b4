/*
 * The process that writes one run's standard input: first what earlier runs have read, and then the
 * source itself. It takes from the source exactly what the program reads, and keeps that too.
 */
#pragma once

struct feeder_files {
	int source; /* a pipe or a stream socket */
	int spool; /* a file with all that has been taken from the source; or -1 */
	int sink; /* the pipe that the program reads */
	int stop; /* a pipe that is closed when the run is over */
};

/*
 * Closes all other descriptors, and needs all signals blocked. Returns 0, or the errno with which
 * the spool could not be written.
 */
int feeder_run(struct feeder_files files);
