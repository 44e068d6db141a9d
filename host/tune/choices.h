/* The file of saved choices. If it cannot be used, the selector measures again. */
#ifndef NSD_TUNE_CHOICES_H
#define NSD_TUNE_CHOICES_H

#include <nearside/select.h>

#define NSD_CHOICES_FILE "choices-1.txt"

enum {
    NSD_MAX_NAME_LENGTH = 255
};

/* A hash of all that a choice depends on. */
typedef struct {
    uint64_t words[2];
} nsd_tune_hash;

/* Hashes the device, its driver, the number of ranks and `source`, which may be NULL. */
nsd_status nsd_tune_hash_begin(const nsd_device *device, const nsd_comm *comm, const char *source,
                               nsd_tune_hash *hash);
void nsd_tune_hash_add(nsd_tune_hash *hash, const char *text);

/* Identifies one choice among named candidates. Rank 0 reads and writes the file for all ranks. */
typedef struct {
    nsd_tune_hash hash;
    const nsd_comm *comm;
    const char *const *names;
    unsigned count;
} nsd_tune_key;

typedef struct {
    unsigned candidate; /* the key's `count` if none is remembered */
    double seconds;
} nsd_tune_entry;

/* Collective. */
nsd_status nsd_recall(const nsd_tune_key *key, nsd_tune_entry *entry);
void nsd_remember(const nsd_tune_key *key, nsd_tune_entry entry);

/* The same for a choice that is not among fixed candidates, and has no other ranks. Its text has at
 * most NSD_MAX_NAME_LENGTH characters and no newline, and is empty if none is remembered. */
typedef struct {
    char text[NSD_MAX_NAME_LENGTH + 1];
    double seconds;
} nsd_tune_record;

void nsd_recall_record(const nsd_tune_hash *hash, nsd_tune_record *record);
void nsd_remember_record(const nsd_tune_hash *hash, const nsd_tune_record *record);

#endif
