/* One line on a terminal that tells what a run is doing, once it has lasted a second. */
#pragma once

/* Does nothing unless standard error is a terminal. A child process does not inherit the display. */
void start_progress();

[[gnu::format(printf, 1, 2)]] void set_progress(const char *format, ...);

/* Call before printing. The line comes back after the next set_progress. */
void hide_progress();
