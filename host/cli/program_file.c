#include "host/cli/program_file.h"

#include "host/runtime/files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool search_path(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return nsd_join_path(path, *name == '/' ? "" : "./", name) && is_executable(path);
    for (const char *folder = getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin"; folder;) {
        const int length = (int)strcspn(folder, ":");
        if (snprintf(path, PATH_MAX, "%.*s%s/%s", length, folder, length ? "" : ".", name) <
                PATH_MAX &&
            is_executable(path))
            return true;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return false;
}

/* A dynamic program names its interpreter. */
static void read_linkage(int file, program_file *program)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (nsd_read_at(file, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return;
    for (size_t i = 0; i < header.e_phnum; i++)
        program->is_dynamic |= nsd_read_at(file, header.e_phoff + i * sizeof segment, &segment,
                                           sizeof segment) == sizeof segment &&
                               segment.p_type == PT_INTERP;
    program->is_static = !program->is_dynamic;
}

void program_file_find(const char *name, program_file *program)
{
    *program = (program_file){0};
    struct stat about;
    if (!search_path(name, program->path) || stat(program->path, &about) != 0) {
        *program->path = '\0';
        return;
    }
    program->changes_user = (about.st_mode & S_ISUID && about.st_uid != getuid()) ||
                            (about.st_mode & S_ISGID && about.st_gid != getgid());
    const int file = open(program->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    read_linkage(file, program);
    close(file);
}

/* Its lines are "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)" for a name with a slash. */
static bool find_in_listing(FILE *listing, const char *library, char path[PATH_MAX])
{
    const size_t length = strlen(library);
    char line[2 * PATH_MAX];
    bool found = false;
    while (fgets(line, sizeof line, listing)) {
        char *address = strstr(line, " (0x");
        if (found || !address || strncmp(line + 1, library, length) != 0 || line[1 + length] != ' ')
            continue;
        *address = '\0';
        const char *arrow = strstr(line, " => ");
        found = realpath(arrow ? arrow + strlen(" => ") : line + 1, path) != NULL;
    }
    return found;
}

/* Asks the dynamic linker, as ldd does. That runs none of the program's code. */
static bool ask_linker(const char *program, const char *preload, const char *library,
                       char path[PATH_MAX])
{
    Dl_info linker;
    int ends[2];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
    if (!dladdr((void *)getauxval(AT_BASE), &linker) || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const char *words[] = {linker.dli_fname, "--list", "--preload", preload, program, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    const int error = posix_spawn(&child, *words, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    const bool found = listing && find_in_listing(listing, library, path);
    if (listing)
        fclose(listing);
    else
        close(ends[0]);
    if (!error)
        waitpid(child, NULL, 0);
    return found;
}

bool program_file_links(const program_file *program, const char *library)
{
    char path[PATH_MAX];
    return program->is_dynamic && ask_linker(program->path, "", library, path);
}

bool program_file_resolve(const program_file *program, const char *library, char path[PATH_MAX])
{
    if (strchr(library, '/'))
        return realpath(library, path) != NULL;
    return ask_linker(program->is_dynamic ? program->path : "/bin/sh", library, library, path);
}

bool file_holds(const char *path, const char *word)
{
    char *data;
    size_t bytes;
    if (nsd_read_file(path, 64 << 20, &data, &bytes) != NSD_OK)
        return false;
    const bool found = memmem(data, bytes, word, strlen(word)) != NULL;
    free(data);
    return found;
}
