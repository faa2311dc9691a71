/* Measures what a probe of each source costs, so that reports can subtract it. */
#ifndef COLLECTOR_RUNTIME_CALIBRATE_H
#define COLLECTOR_RUNTIME_CALIBRATE_H

#pragma GCC visibility push(hidden)

/* Paused. Sends the results to the monitor. */
void vsperf_calibrate(void);

#pragma GCC visibility pop

#endif
