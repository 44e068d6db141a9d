#include "host/layer/ledger_file.h"

#include "host/layer/settings.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GROWTH_BYTES = 16 << 10,
    MAX_NAME_BYTES = 64 << 10,
    /* Kernels' names leave this much for the notes and figures. */
    RESERVED_BYTES = 256 << 10
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of `own` and of the rows' settings */
static struct {
    nsd_ledger *ledger;
    size_t room; /* that can be written without a fault */
    bool mapped;
    char path[PATH_MAX];
    void *names[NSD_ROW_KINDS]; /* trees of the rows' names */
    unsigned commands, notes;
    nsd_ledger_row *others[2];
} own;

/* Serves if nothing can be mapped. */
static union {
    nsd_ledger ledger;
    char room[GROWTH_BYTES];
} spare;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

/* The rows that the child has kept stay writable, but no longer reach the parent's file. */
static void in_child(void)
{
    if (own.mapped)
        (void)mmap(own.ledger, NSD_LEDGER_MAX_BYTES, PROT_READ | PROT_WRITE,
                   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    memset(&own, 0, sizeof own);
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

/* Blocks are allocated before they are touched, or a full disk would end the program by SIGBUS. */
static void *map_file(const char *folder)
{
    snprintf(own.path, sizeof own.path, "%s/%.0f-XXXXXX" NSD_LEDGER_ENDING, folder,
             1e6 * nsd_now());
    const int file = mkostemps(own.path, sizeof NSD_LEDGER_ENDING - 1, O_CLOEXEC);
    void *memory = MAP_FAILED;
    if (file >= 0 && posix_fallocate(file, 0, GROWTH_BYTES) == 0)
        memory = mmap(NULL, NSD_LEDGER_MAX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (file >= 0)
        close(file);
    if (memory == MAP_FAILED)
        *own.path = '\0';
    return memory;
}

/* No descriptor is kept, since the program may close or reuse any. */
static bool make_room(size_t bytes)
{
    if (bytes <= own.room)
        return true;
    const size_t room = nsd_divide_up(bytes, GROWTH_BYTES) * GROWTH_BYTES;
    const int file = room <= NSD_LEDGER_MAX_BYTES ? open(own.path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    if (posix_fallocate(file, 0, (off_t)room) == 0)
        own.room = room;
    close(file);
    return own.room == room;
}

static nsd_ledger_row *append(nsd_row_kind kind, const char *name, const char *detail, double value)
{
    const size_t used = own.ledger->bytes, name_bytes = strlen(name) + 1;
    const size_t bytes =
        8 * nsd_divide_up(sizeof(nsd_ledger_row) + name_bytes + strlen(detail) + 1, 8);
    if (!make_room(used + bytes))
        return NULL;
    nsd_ledger_row *row = (nsd_ledger_row *)((char *)own.ledger + used);
    *row = (nsd_ledger_row){.bytes = (uint32_t)bytes, .kind = kind, .value = value};
    memcpy(row + 1, name, name_bytes);
    memcpy((char *)(row + 1) + name_bytes, detail, strlen(detail) + 1);
    own.ledger->bytes = (uint32_t)(used + bytes);
    return row;
}

static void open_ledger(void)
{
    const char *folder = getenv(NSD_LEDGER_FOLDER_VARIABLE);
    void *memory = folder && *folder ? map_file(folder) : MAP_FAILED;
    own.room = memory == MAP_FAILED ? NSD_LEDGER_MAX_BYTES : GROWTH_BYTES;
    if (memory == MAP_FAILED)
        memory = mmap(NULL, NSD_LEDGER_MAX_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    own.mapped = memory != MAP_FAILED;
    own.ledger = own.mapped ? memory : &spare.ledger;
    own.room = own.mapped ? own.room : sizeof spare;
    *own.ledger = (nsd_ledger){.magic = NSD_LEDGER_MAGIC,
                               .version = NSD_LEDGER_VERSION,
                               .bytes = sizeof *own.ledger,
                               .process = getpid(),
                               .rank = nsd_layer_rank(),
                               .loaded = nsd_now()};
    own.others[NSD_ROW_KERNEL] = append(NSD_ROW_KERNEL, "(other kernels)", "", 0);
    own.others[NSD_ROW_TRANSFER] = append(NSD_ROW_TRANSFER, "(other transfers)", "", 0);
    append(NSD_ROW_FACT, "program", program_invocation_short_name, 0);
}

static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
    if (!own.ledger)
        open_ledger();
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static nsd_ledger_row *find(nsd_row_kind kind, const char *name)
{
    nsd_ledger_row **after = tfind(name, &own.names[kind], compare_names);
    return after ? *after - 1 : NULL;
}

/* A row that the tree has no memory for is made again later, and the summary joins the two. */
static nsd_ledger_row *add_named(nsd_row_kind kind, const char *name)
{
    nsd_ledger_row *row = append(kind, name, "", 0);
    if (row)
        tsearch(nsd_ledger_row_name(row), &own.names[kind], compare_names);
    return row;
}

nsd_ledger_row *nsd_ledger_row_for(const char *name, bool is_kernel)
{
    const nsd_row_kind kind = is_kernel ? NSD_ROW_KERNEL : NSD_ROW_TRANSFER;
    enter();
    nsd_ledger_row *row = find(kind, name);
    if (!row && own.commands < NSD_LEDGER_MAX_COMMANDS && strlen(name) < MAX_NAME_BYTES &&
        own.ledger->bytes < NSD_LEDGER_MAX_BYTES - RESERVED_BYTES) {
        row = add_named(kind, name);
        own.commands++;
    }
    row = row ? row : own.others[kind];
    pthread_mutex_unlock(&lock);
    return row;
}

static void increase(_Atomic uint64_t *total, uint64_t amount)
{
    if (amount)
        atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

void nsd_ledger_add(nsd_ledger_row *row, bool timed, int64_t nanoseconds, uint64_t bytes)
{
    timed &= nanoseconds >= 0;
    increase(timed ? &row->timed : &row->untimed, 1);
    increase(&row->timed_nanoseconds, timed ? (uint64_t)nanoseconds : 0);
    increase(&row->bytes_moved, bytes);
}

void nsd_ledger_skip(nsd_ledger_row *row, uint64_t bytes)
{
    increase(&row->skipped, 1);
    increase(&row->bytes_moved, bytes);
}

void nsd_ledger_add_sample(nsd_ledger_row *row, int64_t nanoseconds, uint64_t bytes)
{
    increase(nanoseconds >= 0 ? &row->sampled : &row->untimed, 1);
    increase(&row->sampled_nanoseconds, nanoseconds >= 0 ? (uint64_t)nanoseconds : 0);
    increase(&row->bytes_moved, bytes);
}

void nsd_ledger_set_setting(nsd_ledger_row *row, const char *setting)
{
    const size_t length = strnlen(setting, sizeof row->setting - 1);
    pthread_mutex_lock(&lock);
    if (row != own.others[NSD_ROW_KERNEL]) {
        memcpy(row->setting, setting, length);
        row->setting[length] = '\0';
    }
    pthread_mutex_unlock(&lock);
}

void nsd_ledger_note(const char *format, ...)
{
    char note[NSD_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    enter();
    if (own.notes <= NSD_LEDGER_MAX_NOTES && !find(NSD_ROW_NOTE, note))
        add_named(NSD_ROW_NOTE,
                  own.notes++ < NSD_LEDGER_MAX_NOTES ? note : "Further notes are left out.");
    pthread_mutex_unlock(&lock);
}

nsd_ledger *nsd_ledger_get(void)
{
    enter();
    nsd_ledger *ledger = own.ledger;
    pthread_mutex_unlock(&lock);
    return ledger;
}

const char *nsd_ledger_path(void)
{
    nsd_ledger_get();
    return *own.path ? own.path : NULL;
}

void nsd_ledger_set_fact(const char *name, const char *value)
{
    enter();
    append(NSD_ROW_FACT, name, value, 0);
    pthread_mutex_unlock(&lock);
}

void nsd_ledger_set_figure(const nsd_figure *figure)
{
    enter();
    append(NSD_ROW_FIGURE, figure->name, figure->source ? figure->source : figure->reason,
           figure->value);
    pthread_mutex_unlock(&lock);
}
