/* The process's temporary files and folders, so that a signal handler can remove them. */
#ifndef NSD_RUNTIME_TEMPORARIES_H
#define NSD_RUNTIME_TEMPORARIES_H

#include <stdbool.h>

/* Adds a path to the list, or takes it off. If the list is full, the path is not added. */
void nsd_temporary_note(const char *path);
void nsd_temporary_forget(const char *path);

/* Removes a file, or a folder with the files in it, and forgets it. */
void nsd_temporary_remove(const char *path);

/* For a process that is about to end; safe in a signal handler. Tells whether it removed any. */
bool nsd_temporaries_remove_all(void);

#endif
