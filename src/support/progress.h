/* One line on a terminal that tells what a run is doing, once it has lasted a second. */
#pragma once

/* Does nothing unless standard error is a terminal. A child process does not inherit the display. */
void start_progress(void);

void set_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Call before printing. The line comes back after the next set_progress. */
void hide_progress(void);
