/* What can be told of a program or a library without running it. */
#ifndef NSD_CLI_PROGRAM_FILE_H
#define NSD_CLI_PROGRAM_FILE_H

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char path[PATH_MAX];        /* empty if it is not found */
    bool is_dynamic, is_static; /* neither for a script */
    bool changes_user;          /* by its setuid or setgid bit */
} program_file;

/* Looks for `name` as execvp() does. */
void program_file_find(const char *name, program_file *program);

/* Whether the program, or a library that it links, links `library`. */
bool program_file_links(const program_file *program, const char *library);

/* The real path of the file that the program would get for `library`, in the present environment.
 * For a program that is not dynamic, the one that a shell would get. */
bool program_file_resolve(const program_file *program, const char *library, char path[PATH_MAX]);

/* Whether the file holds `word`. False if it cannot be read. */
bool file_holds(const char *path, const char *word);

#endif
