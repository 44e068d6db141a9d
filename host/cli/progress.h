/* One line on a terminal that says what a slow command is doing. */
#ifndef NSD_CLI_PROGRESS_H
#define NSD_CLI_PROGRESS_H

/* Starts the clock and lets this process show progress, if standard error is a terminal. */
void cli_progress_enable(void);

/* Says what is going on, and how much of it is done (negative if unknown). The line appears once
 * the command is two seconds old, also while the caller is blocked. For the main thread only. */
void cli_progress(const char *what, double fraction);

/* The same, as a callback. */
void cli_progress_callback(void *unused, const char *what, double fraction);

/* Clears the line until the next cli_progress(). Call it before printing; cli_prints_text(),
 * cli_note() and table_print() do. */
void cli_progress_end(void);

#endif
